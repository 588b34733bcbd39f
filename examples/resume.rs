//! Stops a run in the middle of an epoch, resumes it from one file, and ends with the same bits.

use tealight::data::{Loader, toy};
use tealight::{checkpoint::Resume, mlp::Mlp, optim::Scheduler, prelude::*};

const STEPS: usize = 200;
const WARMUP: usize = 20;

struct Run {
    net: Mlp,
    opt: optim::AdamW,
    schedule: Scheduler,
    loader: Loader,
}

impl Run {
    fn new(x: &Tensor, y: &Tensor, seed: u64) -> Result<Self> {
        tealight::manual_seed(seed);
        let net = Mlp::new(&[2, 32, 1], nn::Activation::Gelu)?.dropout(0.1)?;
        let mut opt = optim::AdamW::new(net.parameters(), 0.02)?;
        let warmup = Scheduler::linear_warmup(&mut opt, 0.1, WARMUP)?;
        let cosine = Scheduler::cosine(&mut opt, STEPS - WARMUP, 0.)?;
        let schedule = warmup.then(WARMUP, cosine, &mut opt)?;
        Ok(Self { net, opt, schedule, loader: Loader::new(x, y, 32)?.shuffle() })
    }

    fn train(&mut self, steps: usize) -> Result<f32> {
        let mut step = self.net.compile(nn::Loss::BceWithLogits)?;
        (0..steps).try_fold(f32::NAN, |_, _| {
            let (x, y) = self.loader.next_batch()?;
            let loss = step.run(&x, &y, &mut self.opt)?;
            self.schedule.step(&mut self.opt).map(|()| loss)
        })
    }

    fn state(&mut self) -> Resume<'_> {
        Resume::new(&self.net, &mut self.opt).scheduler(&mut self.schedule).loader(&mut self.loader)
    }
}

fn main() -> anyhow::Result<()> {
    tealight::manual_seed(0);
    let (x, y) = toy::moons(500, 0.2)?;
    let unbroken = Run::new(&x, &y, 1)?.train(STEPS)?;
    println!("without a stop, the last loss is {unbroken}");

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.safetensors");
    let mut stopped = Run::new(&x, &y, 1)?;
    stopped.train(75)?;
    stopped.state().save(&path)?;

    // The seed does not matter: the file holds the random state too.
    let mut run = Run::new(&x, &y, 99)?;
    run.state().load(&path)?;
    let resumed = run.train(STEPS - 75)?;
    println!("stopped at step 75 and resumed,  {resumed}");
    anyhow::ensure!(resumed == unbroken, "the runs differ");
    Ok(())
}
