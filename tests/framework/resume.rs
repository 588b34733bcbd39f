use crate::{fails, numbers, weights};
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

#[test]
fn joined_schedules_resume_at_any_step_with_the_same_bits() -> Result<()> {
    let net = nn::Linear::new(1, 1)?;
    let new = |milestone| -> Result<_> {
        let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
        let schedule = Scheduler::linear_warmup(&mut opt, 0.01, 5)?
            .then(milestone, Scheduler::cosine(&mut opt, 15, 1e-3)?, &mut opt)?
            .chain(Scheduler::on_plateau(&mut opt, 0.5, 2)?);
        Ok((opt, schedule))
    };
    let (mut opt, mut schedule) = new(5)?;
    let (mut files, mut rates) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        files.push(Resume::new(&net, &mut opt).scheduler(&mut schedule).to_bytes()?);
        schedule.step_on(&mut opt, 1.)?;
        rates.push(opt.lr());
    }
    for (stop, file) in files.iter().enumerate() {
        let (mut opt, mut schedule) = new(5)?;
        Resume::new(&net, &mut opt).scheduler(&mut schedule).load_bytes(file)?;
        for &rate in &rates[stop..] {
            schedule.step_on(&mut opt, 1.)?;
            assert_eq!(opt.lr(), rate);
        }
    }
    let (mut opt, mut other) = new(6)?;
    fails(Resume::new(&net, &mut opt).scheduler(&mut other).load_bytes(&files[0]), &["same one"]);
    fails(other.step(&mut opt), &["step_on"]);
    fails(other.then(9, schedule, &mut opt), &["already taken steps"]);
    fails(new(0), &["milestone is 0"]);
    Ok(())
}

#[test]
fn a_warm_up_can_start_from_zero_and_bad_rates_change_nothing() -> Result<()> {
    let mut opt = optim::Sgd::new(nn::Linear::new(1, 1)?.parameters(), 8.)?;
    let mut schedule = Scheduler::linear_warmup(&mut opt, 0., 4)?;
    for expected in [0., 2., 4., 6., 8., 8.] {
        assert_eq!(opt.lr(), expected);
        schedule.step(&mut opt)?;
    }
    fails(opt.set_group_lr(1, 0.1), &["no group 1"]);
    fails(opt.set_group_lr(0, f64::NAN), &["NaN"]);
    fails(opt.scale_lr(-1.), &["-1"]);
    fails(opt.scale_lr(1e38), &["learning rate"]);
    assert_eq!(opt.lrs(), [8.]);
    Ok(())
}

#[test]
fn a_save_in_the_middle_of_batches_keeps_the_rest_of_the_epoch() -> Result<()> {
    let rest = |run: &mut Run| -> Vec<_> {
        run.loader.batches().map(|batch| numbers(&batch.unwrap().0)).collect()
    };
    let (mut unbroken, mut stopped) = (Run::new(1, 16)?, Run::new(1, 16)?);
    let (first, second) = (rest(&mut unbroken), rest(&mut unbroken));
    assert_eq!(stopped.loader.batches().take(2).count(), 2);
    let file = stopped.state().to_bytes()?;

    let mut resumed = Run::new(99, 16)?;
    resumed.loader.batches().next();
    resumed.state().load_bytes(&file)?;
    for run in [&mut stopped, &mut resumed] {
        assert_eq!(rest(run), first[2..]);
        assert_eq!(rest(run), second);
    }
    Ok(())
}

/// Six steps in a row end as six do that each begin with a new model and optimizer, and a file.
fn resumes<O: Optimizer>(
    new: impl Fn(Vec<Parameter>) -> Result<O>,
    step: impl Fn(&mut O, &dyn Fn() -> Result<Tensor>) -> Result<()>,
) -> Result<()> {
    manual_seed(0);
    let (x, y) = toy::moons(30, 0.2)?;
    let train = |steps: usize, file: Option<Vec<u8>>| {
        manual_seed(u64::from(file.is_some()));
        let net = tealight::mlp::Mlp::new(&[2, 5, 1], nn::Activation::Tanh)?;
        let mut opt = new(net.parameters())?;
        file.iter().try_for_each(|file| Resume::new(&net, &mut opt).load_bytes(file))?;
        (0..steps).try_for_each(|_| step(&mut opt, &|| F::mse_loss(&net.forward(&x)?, &y)))?;
        Resume::new(&net, &mut opt).to_bytes()
    };
    let broken = (0..6).try_fold(train(0, None)?, |file, _| train(1, Some(file)))?;
    assert!(broken == train(6, None)? && broken != train(5, None)?);
    Ok(())
}

#[test]
fn adadelta_amsgrad_and_lbfgs_resume_with_the_same_bits() -> Result<()> {
    resumes(|p| optim::Adadelta::new(p, 1.), |opt, loss| opt.step(&loss()?.backward()?))?;
    let amsgrad = |p| Ok(optim::Adam::new(p, 0.1)?.betas(0.9, 0.5).amsgrad(true));
    resumes(amsgrad, |opt, loss| opt.step(&loss()?.backward()?))?;
    for wolfe in [false, true] {
        let lbfgs =
            |p| Ok(optim::Lbfgs::new(p, 0.5)?.max_iter(3).history_size(4).strong_wolfe(wolfe));
        resumes(lbfgs, |opt, loss| opt.step(loss).map(drop))?;
    }
    Ok(())
}
