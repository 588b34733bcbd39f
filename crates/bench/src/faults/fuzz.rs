//! Mutated input may be refused, but it may not cause a panic or a hang, then or when it is used.

use crate::mutate;
use anyhow::{Result, bail};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use tealight::checkpoint::{Resume, inspect};
use tealight::data::{Loader, toy};
use tealight::table::{Columns, Csv, Learner, Model, Table};
use tealight::{mlp::Mlp, optim::Scheduler, prelude::*};

const HANG: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Target {
    Weights,
    Optimizer,
    Resume,
    TableModel,
    Cells,
}

pub fn run(target: Target, seconds: u64, seed: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, mut rng) = (folder.path().join("input"), ChaCha8Rng::seed_from_u64(seed));
    let mut subject = Subject::new()?;
    let valid = subject.valid_input(target, &path)?;
    // The inputs are tried on another thread, so that this one outlives a panic or a hang.
    let (verdicts, inbox) = mpsc::channel();
    let (start, input) = (Instant::now(), path.clone());
    std::thread::spawn(move || -> Result<()> {
        loop {
            let mut bytes = valid.clone();
            match target {
                Target::Cells => mutate::text(&mut bytes, &mut rng),
                _ => bytes = mutate::safetensors(&bytes, &mut rng)?,
            }
            // Overwriting would make some file systems wait for the disk.
            fs::remove_file(&input).and_then(|()| fs::write(&input, bytes))?;
            verdicts.send(subject.attempt(target, &input, &mut rng).is_ok())?;
        }
    });
    let (mut inputs, mut accepted) = (0, 0);
    while start.elapsed().as_secs() < seconds {
        let Ok(verdict) = inbox.recv_timeout(HANG) else {
            bail!("{target:?} panicked or hung on the input in {:?}", folder.keep())
        };
        (inputs, accepted) = (inputs + 1, accepted + usize::from(verdict));
    }
    println!("{target:?}: {inputs} inputs in {seconds} s, {accepted} accepted, no panic or hang");
    Ok(())
}

/// What the input is loaded into.
struct Subject {
    net: Mlp,
    opt: optim::Adam,
    schedule: Scheduler,
    loader: Loader,
    model: Model,
}

impl Subject {
    fn new() -> Result<Self> {
        tealight::manual_seed(0);
        let (net, (x, y)) = (Mlp::new(&[2, 3, 1], nn::Activation::Relu)?, toy::moons(10, 0.1)?);
        let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
        let text = crate::sample_table(60);
        let table = Table::read(Csv::from_reader(text.as_bytes()), &Columns::predicting("class"))?;
        Ok(Self {
            schedule: Scheduler::one_cycle(&mut opt, 0.1, 1000)?,
            loader: Loader::new(&x, &y, 4)?.shuffle(),
            model: table.train(Learner::Mlp, |_| {})?.model,
            net,
            opt,
        })
    }

    fn state(&mut self) -> Resume<'_> {
        Resume::new(&self.net, &mut self.opt).scheduler(&mut self.schedule).loader(&mut self.loader)
    }

    fn valid_input(&mut self, target: Target, path: &Path) -> Result<Vec<u8>> {
        match target {
            Target::Weights => self.net.save(path)?,
            Target::Optimizer => self.opt.save(path)?,
            Target::Resume => self.state().save(path)?,
            Target::TableModel => self.model.save(path)?,
            Target::Cells => fs::write(path, crate::sample_table(14))?,
        }
        Ok(fs::read(path)?)
    }

    /// Succeeds if the input is accepted. What is accepted is then used, which may fail.
    fn attempt(&mut self, target: Target, path: &Path, rng: &mut ChaCha8Rng) -> Result<()> {
        inspect(path).ok();
        match target {
            Target::Weights => self.net.load(path)?,
            Target::Optimizer => self.opt.load(path)?,
            Target::Resume => self.state().load(path)?,
            Target::TableModel => return serve(&Model::load(path)?, &crate::sample_table(5)),
            Target::Cells => return self.read_table(path, rng),
        }
        let (x, y) = self.loader.next_batch()?;
        self.net.compile(nn::Loss::Mse)?.run(&x, &y, &mut self.opt).ok();
        self.schedule.step(&mut self.opt).ok();
        Ok(())
    }

    fn read_table(&self, path: &Path, rng: &mut ChaCha8Rng) -> Result<()> {
        serve(&self.model, &fs::read(path)?)?;
        let (csv, target) = match rng.random_range(0..4) {
            0 => (Csv::open(path)?.no_header(), "4"),
            1 => (Csv::open(path)?, "size"),
            _ => (Csv::open(path)?, "class"),
        };
        let table = Table::read(csv, &Columns::predicting(target))?;
        table.to_string();
        if rng.random_ratio(1, 20) {
            table.separability(None).map(|verdict| verdict.to_string()).ok();
            table.train(Learner::Perceptron, |_| {}).ok();
        }
        Ok(())
    }
}

fn serve(model: &Model, rows: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    let csv = || Csv::from_reader(rows.as_ref());
    model.to_string();
    model.predict(csv()).and_then(|mut predictions| predictions.write_csv(std::io::sink())).ok();
    model.evaluate(csv()).map(|evaluation| evaluation.to_string()).ok();
    Ok(())
}
