//! Learning rates that change as training goes on.

use super::curve::Curve;
use super::stage::{Factor, Setting, Stage};
use super::{Optimizer, set_lrs};
use crate::Result;
use crate::internal::{check, ensure};
use std::sync::Arc;

/// Changes an optimizer's learning rates, as the schedulers in `torch.optim.lr_scheduler` do.
///
/// A step builds on the rates that it finds. So several schedules on one optimizer multiply, and a
/// rate that is set by hand carries on from there. [`chain`](Self::chain) and [`then`](Self::then)
/// join schedules into one, which [`Resume`](crate::checkpoint::Resume) can save.
///
/// ```
/// # use tealight_core::{Module, nn, optim::{self, Optimizer}};
/// let mut opt = optim::Sgd::new(nn::Linear::new(2, 1)?.parameters(), 1.)?;
/// let mut schedule = optim::Scheduler::step_decay(&mut opt, 1, 0.5)?;
/// schedule.step(&mut opt)?;
/// assert_eq!(opt.lr(), 0.5);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scheduler {
    /// At least one. At each step they act in order.
    pub(crate) stages: Vec<Stage>,
}

/// What an optimizer remembers so that schedules which are made together share their base rates,
/// though making a warm-up lowers the rates at once. PyTorch calls the base `initial_lr`.
#[derive(Default)]
pub struct Origin {
    base: Vec<f64>,
    /// The rates as the newest schedule left them. Once they change, a new schedule has a new base.
    left: Vec<f64>,
}

impl Scheduler {
    /// `StepLR`: multiplies the rate by `gamma` every `step_size` steps.
    pub fn step_decay(opt: &mut dyn Optimizer, step_size: usize, gamma: f64) -> Result<Self> {
        check::positive("step_size", step_size)?;
        check::non_negative("gamma", gamma)?;
        Self::start(opt, Curve::StepDecay { step_size: step_size as u64, gamma })
    }

    /// `CosineAnnealingLR`: half a cosine wave down to `min_lr`, over `steps` steps.
    pub fn cosine(opt: &mut dyn Optimizer, steps: usize, min_lr: f64) -> Result<Self> {
        check::positive("the number of steps", steps)?;
        check::non_negative("min_lr", min_lr)?;
        Self::start(opt, Curve::Cosine { steps: steps as u64, min_lr })
    }

    /// `LinearLR`: a straight line from `start_factor` times the rate up to the rate, over `steps` steps.
    pub fn linear_warmup(opt: &mut dyn Optimizer, start_factor: f64, steps: usize) -> Result<Self> {
        check::positive("the number of steps", steps)?;
        check::fraction("start_factor", start_factor)?;
        Self::start(opt, Curve::LinearWarmup { start_factor, steps: steps as u64 })
    }

    /// `OneCycleLR` with its defaults: up from `max_lr / 25` for 30% of the steps, then down to
    /// almost nothing, while the momentum, or Adam's β₁, goes from 0.95 to 0.85 and back.
    /// Like PyTorch's, it sets the rate outright, whatever the rate was.
    pub fn one_cycle(opt: &mut dyn Optimizer, max_lr: f64, steps: usize) -> Result<Self> {
        check::positive("the number of steps", steps)?;
        check::non_negative("max_lr", max_lr)?;
        Self::start(opt, Curve::OneCycle { max_lr, steps: steps as u64 })
    }

    /// `ReduceLROnPlateau`: multiplies the rate by `factor` when the metric given to
    /// [`step_on`](Self::step_on) has not fallen for more than `patience` steps.
    pub fn on_plateau(opt: &mut dyn Optimizer, factor: f64, patience: usize) -> Result<Self> {
        check::fraction("factor", factor)?;
        Self::start(opt, Curve::OnPlateau { factor, patience: patience as u64 })
    }

    /// `LambdaLR`: the rate that the optimizer has now, times `factor` of the step, counted from 0.
    /// Like PyTorch's, it sets the rate outright. `factor` may be asked about a step more than once.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, optim::{self, Optimizer, Scheduler}};
    /// let mut opt = optim::Sgd::new(nn::Linear::new(2, 1)?.parameters(), 1.)?;
    /// let mut schedule = Scheduler::from_fn(&mut opt, |step| 1. / (step + 1) as f64)?;
    /// (0..3).try_for_each(|_| schedule.step(&mut opt))?;
    /// assert_eq!(opt.lr(), 0.25);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn from_fn(
        opt: &mut dyn Optimizer,
        factor: impl Fn(usize) -> f64 + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start_with(opt, Curve::FromFn, Some(Factor(Arc::new(factor))))
    }

    fn start(opt: &mut dyn Optimizer, curve: Curve) -> Result<Self> {
        Self::start_with(opt, curve, None)
    }

    fn start_with(opt: &mut dyn Optimizer, curve: Curve, factor: Option<Factor>) -> Result<Self> {
        let lrs = opt.lrs();
        let base = match curve {
            Curve::OneCycle { max_lr, .. } => vec![max_lr / 25.; lrs.len()],
            _ if opt.origin().left == lrs => opt.origin().base.clone(),
            _ => lrs.clone(),
        };
        let mut schedule = Self { stages: vec![Stage::new(curve, factor, base.clone())] };
        schedule.apply(opt, lrs, 0.)?;
        *opt.origin() = Origin { base, left: opt.lrs() };
        Ok(schedule)
    }

    /// `ChainedScheduler`: both schedules at every step, this one first.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, optim::{self, Optimizer, Scheduler}};
    /// let mut opt = optim::Sgd::new(nn::Linear::new(2, 1)?.parameters(), 1.)?;
    /// let warmup = Scheduler::linear_warmup(&mut opt, 0.5, 1)?;
    /// let mut schedule = warmup.chain(Scheduler::step_decay(&mut opt, 1, 0.25)?);
    /// schedule.step(&mut opt)?;
    /// assert_eq!(opt.lr(), 0.25);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    #[must_use]
    pub fn chain(mut self, other: Self) -> Self {
        self.stages.extend(other.stages);
        self
    }

    /// `SequentialLR`: this schedule until step `milestone`, where `next` begins from the rates that
    /// the optimizer had before either. Milestones count from the first step, however many there are.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, optim::{self, Optimizer, Scheduler}};
    /// let mut opt = optim::Sgd::new(nn::Linear::new(2, 1)?.parameters(), 1.)?;
    /// let warmup = Scheduler::linear_warmup(&mut opt, 0.01, 5)?;
    /// let cosine = Scheduler::cosine(&mut opt, 95, 0.)?;
    /// let mut schedule = warmup.then(5, cosine, &mut opt)?;
    /// (0..5).try_for_each(|_| schedule.step(&mut opt))?;
    /// assert_eq!(opt.lr(), 1.);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn then(
        mut self,
        milestone: usize,
        mut next: Self,
        opt: &mut dyn Optimizer,
    ) -> Result<Self> {
        ensure!(
            self.stages.iter().chain(&next.stages).all(|stage| stage.steps == 0),
            "a schedule has already taken steps; join schedules with then before the first"
        );
        let base = opt.origin().base.clone();
        ensure!(!base.is_empty(), "the schedules were made for another optimizer; pass that one");
        let at = milestone as u64;
        for Stage { turn, .. } in &mut self.stages {
            let earlier = turn.from;
            ensure!(earlier < at, "the milestone is {at}; it must come after step {earlier}");
            turn.until = Some(turn.until.map_or(at, |until| until.min(at)));
        }
        for Stage { turn, .. } in &mut next.stages {
            turn.from = turn.from.saturating_add(at);
            turn.until = turn.until.map(|until| until.saturating_add(at));
        }
        next.stages[0].turn.afresh = true;
        // Making `next` may have changed the rates before its turn.
        let mut schedule = self.chain(next);
        schedule.apply(opt, base, 0.)?;
        opt.origin().left = opt.lrs();
        Ok(schedule)
    }

    /// Moves on by one step, after the optimizer's.
    pub fn step(&mut self, opt: &mut dyn Optimizer) -> Result<()> {
        ensure!(
            !self.stages.iter().any(|stage| matches!(stage.curve, Curve::OnPlateau { .. })),
            "a schedule on a plateau needs a metric; call step_on(&mut opt, loss)"
        );
        self.step_on(opt, 0.)
    }

    /// Moves on by one step, given a metric for which lower is better. Only
    /// [`on_plateau`](Self::on_plateau) looks at it.
    pub fn step_on(&mut self, opt: &mut dyn Optimizer, metric: f64) -> Result<()> {
        let (mut next, lrs) = (self.advanced(), opt.lrs());
        next.apply(opt, lrs, metric)?;
        *self = next;
        Ok(())
    }

    /// Fails if the next step would, whatever its metric.
    pub(crate) fn check_next(&self, opt: &dyn Optimizer) -> Result<()> {
        self.advanced().setting(opt.lrs(), 0.).map(drop)
    }

    fn advanced(&self) -> Self {
        let mut next = self.clone();
        next.stages.iter_mut().for_each(|stage| stage.steps = stage.steps.saturating_add(1));
        next
    }

    fn setting(&mut self, lrs: Vec<f64>, metric: f64) -> Result<Setting> {
        let mut setting = Setting { lrs, momentum: None };
        self.stages.iter_mut().try_for_each(|stage| stage.apply(&mut setting, metric))?;
        setting.lrs.iter().try_for_each(|&lr| check::non_negative("the learning rate", lr))?;
        Ok(setting)
    }

    /// Passes `lrs` through the stages and on to the optimizer, which an error leaves as it was.
    fn apply(&mut self, opt: &mut dyn Optimizer, lrs: Vec<f64>, metric: f64) -> Result<()> {
        let setting = self.setting(lrs, metric)?;
        set_lrs(opt.engine_mut(), &setting.lrs)?;
        if let Some(momentum) = setting.momentum {
            for group in &mut opt.engine_mut().groups {
                group.set(|name| matches!(name, "momentum" | "beta1").then_some(momentum));
            }
        }
        Ok(())
    }

    /// Goes to where the stages were saved, which it [`accepts`](Self::accepts).
    pub(crate) fn seek(&mut self, saved: Vec<Stage>) {
        for (own, mut saved) in self.stages.iter_mut().zip(saved) {
            saved.factor = own.factor.take();
            *own = saved;
        }
    }

    pub(crate) fn accepts(&self, saved: &[Stage]) -> Result<()> {
        let design = |stages: &[Stage]| -> Vec<_> {
            stages.iter().map(|stage| (stage.curve, stage.turn)).collect()
        };
        let (own, theirs) = (design(&self.stages), design(saved));
        ensure!(
            own == theirs,
            "it has the schedule {theirs:?}, but this one is {own:?}; make the same one"
        );
        ensure!(
            self.stages.iter().zip(saved).all(|(own, saved)| own.base.len() == saved.base.len()),
            "its schedule is for another number of groups"
        );
        let mut rates = saved.iter().flat_map(|stage| &stage.base);
        rates.try_for_each(|&lr| check::non_negative("the schedule's learning rate", lr))
    }
}
