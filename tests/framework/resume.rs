use crate::{fails, weights};
use std::path::PathBuf;
use tealight::data::{Loader, toy};
use tealight::{checkpoint::Resume, manual_seed, optim::Scheduler, prelude::*};

struct Run {
    net: nn::Sequential,
    opt: optim::AdamW,
    schedule: Scheduler,
    loader: Loader,
}

impl Run {
    fn new(seed: u64, batch_size: usize) -> Result<Self> {
        manual_seed(0);
        let (x, y) = toy::moons(70, 0.2)?;
        manual_seed(seed);
        let net = nn::Sequential::new()
            .add(nn::Linear::new(2, 16)?)
            .add(nn::BatchNorm1d::new(16)?)
            .add(nn::Activation::Relu)
            .add(nn::Dropout::new(0.3)?)
            .add(nn::Linear::new(16, 1)?);
        let mut opt = optim::AdamW::new(net.parameters(), 0.01)?;
        let schedule = Scheduler::one_cycle(&mut opt, 0.05, 40)?;
        Ok(Self { net, opt, schedule, loader: Loader::new(&x, &y, batch_size)?.shuffle() })
    }

    fn train(&mut self, steps: usize) -> Result<()> {
        (0..steps).try_for_each(|_| {
            let (x, y) = self.loader.next_batch()?;
            let loss = F::binary_cross_entropy_with_logits(&self.net.forward(&x)?, &y)?;
            self.opt.step(&loss.backward()?)?;
            self.schedule.step(&mut self.opt)
        })
    }

    fn state(&mut self) -> Resume<'_> {
        Resume::new(&self.net, &mut self.opt).scheduler(&mut self.schedule).loader(&mut self.loader)
    }
}

#[test]
fn a_new_process_ends_with_the_same_bits() -> Result<()> {
    // The test starts itself again, with this variable set, to be the new process.
    const FILE: &str = "TEALIGHT_TEST_RESUME";
    if let Some(path) = std::env::var_os(FILE).map(PathBuf::from) {
        let mut run = Run::new(99, 16)?;
        run.state().load(&path)?;
        run.train(23)?;
        return run.state().save(&path);
    }
    let folder = tempfile::tempdir()?;
    let [stopped, unbroken] = [17, 40].map(|steps| {
        let (mut run, path) = (Run::new(1, 16).unwrap(), folder.path().join(steps.to_string()));
        run.train(steps).and_then(|()| run.state().save(&path)).unwrap();
        path
    });
    let mut again = std::process::Command::new(std::env::current_exe()?);
    again.arg("a_new_process_ends_with_the_same_bits").env(FILE, &stopped);
    assert!(again.output()?.status.success());
    assert!(std::fs::read(stopped)? == std::fs::read(unbroken)?);
    Ok(())
}

#[test]
fn another_runs_file_changes_nothing() -> Result<()> {
    let (file, mut saved) = (tempfile::NamedTempFile::new()?, Run::new(1, 16)?);
    saved.train(3)?;
    saved.state().save(&file)?;
    let mut run = Run::new(2, 8)?;
    let before = (weights(&run.net), run.opt.lr());
    fails(run.state().load(&file), &["batches of 16", "batches of 8"]);
    fails(Resume::new(&run.net, &mut run.opt).load(&file), &["scheduler"]);
    fails(run.net.load(&file), &["resume file"]);
    assert_eq!((weights(&run.net), run.opt.lr()), before);
    Ok(())
}
