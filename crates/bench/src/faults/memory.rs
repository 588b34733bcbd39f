//! Memory does not grow over a long run.

use anyhow::{Context, Result, ensure};
use std::sync::mpsc::channel;
use tealight::table::{Columns, Csv, Learner, Table};
use tealight::{mlp::Mlp, prelude::*};

/// Over a million steps, a leak of two bytes a step would show.
const MOST_GROWTH_MIB: f64 = 1.;
const THREADS: usize = 8;

pub fn run(steps: usize) -> Result<()> {
    tealight::manual_seed(0);
    let net = Mlp::new(&[16, 64, 64, 4], nn::Activation::Relu)?;
    let (x, y) = (tealight::randn((32, 16))?, (tealight::rand(32)? * 4.)?.to_dtype(DType::U32)?);
    let mut opt = optim::Adam::new(net.parameters(), 1e-4)?;
    watch("eager steps", steps, |count| {
        (0..count).try_for_each(|_| opt.step(&F::cross_entropy(&net.forward(&x)?, &y)?.backward()?))
    })?;

    let mut step = net.compile(nn::Loss::CrossEntropy)?;
    watch("compiled steps", steps, |count| {
        (0..count).try_for_each(|_| step.run(&x, &y, &mut opt).map(drop))
    })?;

    let text = crate::sample_table(100);
    let table = Table::read(Csv::from_reader(text.as_bytes()), &Columns::predicting("class"))?;
    let model = table.train(Learner::Mlp, |_| {})?.model;
    let predict = |i: usize| {
        let size = i.to_string();
        model.predict_row([("size", &*size), ("day", "2024-03-09"), ("colour", &*size)]).map(drop)
    };
    // The same threads serve the warm-up and the run, since each new one has scratch memory to touch.
    std::thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| {
            let ((ask, counts), (answer, results)) = (channel(), channel());
            scope.spawn(move || {
                counts.iter().try_for_each(|count| answer.send((0..count).try_for_each(predict)))
            });
            (ask, results)
        });
        watch("predictions from eight threads", steps, |count| {
            threads
                .iter()
                .for_each(|(ask, _)| ask.send(count / THREADS).expect("a thread panicked"));
            threads.iter().try_for_each(|(_, results)| results.recv().expect("a thread panicked"))
        })
    })
}

/// Compares the resident memory after a warm-up with that after `steps` more.
fn watch(
    what: &str,
    steps: usize,
    mut work: impl FnMut(usize) -> tealight::Result<()>,
) -> Result<()> {
    let mut after = |count| {
        work(count)?;
        tealight_bench::memory(std::process::id(), "VmRSS").context("cannot read the memory in use")
    };
    let (warm, end) = (after(2_000)?, after(steps)?);
    println!("{steps} {what}: {warm:.1} MiB before, {end:.1} MiB after");
    ensure!(end - warm < MOST_GROWTH_MIB, "the memory grew");
    Ok(())
}
