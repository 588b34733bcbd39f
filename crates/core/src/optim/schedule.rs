//! Learning rates that change as training goes on.

use super::Optimizer;
use crate::Result;
use crate::internal::{bail, check, ensure};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// Sets an optimizer's learning rates, as the schedulers in `torch.optim.lr_scheduler` do.
///
/// A schedule starts from the rates that the optimizer has when it is made, so to follow a warm-up
/// with another schedule, make the second when the first is over.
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
    pub(crate) state: State,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    curve: Curve,
    /// Each group's learning rate at the start.
    base: Vec<f64>,
    steps: u64,
    /// The lowest metric so far, and how many steps have failed to beat it.
    best: Option<f64>,
    stalled: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Curve {
    StepDecay { step_size: u64, gamma: f64 },
    Cosine { steps: u64, min_lr: f64 },
    LinearWarmup { start_factor: f64, steps: u64 },
    OneCycle { max_lr: f64, steps: u64 },
    OnPlateau { factor: f64, patience: u64 },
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

    fn start(opt: &mut dyn Optimizer, curve: Curve) -> Result<Self> {
        let base = opt.engine().groups.iter().map(|group| group.lr).collect();
        let state = State { curve, base, steps: 0, best: None, stalled: 0 };
        state.apply(opt, false)?;
        Ok(Self { state })
    }

    /// Moves on by one step, after the optimizer's.
    pub fn step(&mut self, opt: &mut dyn Optimizer) -> Result<()> {
        if let Curve::OnPlateau { .. } = self.state.curve {
            bail!("a schedule on a plateau needs a metric; call step_on(&mut opt, loss)")
        }
        self.step_on(opt, 0.)
    }

    /// Moves on by one step, given a metric for which lower is better. Only
    /// [`on_plateau`](Self::on_plateau) looks at it.
    pub fn step_on(&mut self, opt: &mut dyn Optimizer, metric: f64) -> Result<()> {
        let mut next = State { steps: self.state.steps.saturating_add(1), ..self.state.clone() };
        let cut = match next.curve {
            Curve::StepDecay { step_size, .. } => next.steps.is_multiple_of(step_size),
            Curve::OnPlateau { patience, .. } => next.has_stalled(metric, patience),
            Curve::OneCycle { steps, .. } if next.steps > steps => {
                bail!(
                    "the cycle of {steps} steps is over; give one_cycle the whole run's number of steps"
                )
            }
            _ => false,
        };
        next.apply(opt, cut)?;
        self.state = next;
        Ok(())
    }

    pub(crate) fn accepts(&self, saved: &State) -> Result<()> {
        let (own, curve) = (self.state.curve, saved.curve);
        ensure!(
            own == curve,
            "it has the schedule {curve:?}, but this one is {own:?}; make the same one"
        );
        ensure!(
            saved.base.len() == self.state.base.len(),
            "its schedule is for another number of groups"
        );
        saved
            .base
            .iter()
            .try_for_each(|&lr| check::non_negative("the schedule's learning rate", lr))
    }
}

impl State {
    fn has_stalled(&mut self, metric: f64, patience: u64) -> bool {
        if metric.is_finite() && self.best.is_none_or(|best| metric < best * (1. - 1e-4)) {
            (self.best, self.stalled) = (Some(metric), 0);
        } else {
            self.stalled = self.stalled.saturating_add(1);
        }
        let stalled = self.stalled > patience;
        self.stalled = if stalled { 0 } else { self.stalled };
        stalled
    }

    /// Sets the rates for this step. `cut` says that a schedule which moves in jumps is due one.
    fn apply(&self, opt: &mut dyn Optimizer, cut: bool) -> Result<()> {
        let groups = &mut opt.engine_mut().groups;
        let (made_for, given) = (self.base.len(), groups.len());
        ensure!(
            made_for == given,
            "the schedule is for {made_for} groups, but the optimizer has {given}"
        );
        let t = self.steps as f64;
        for (group, &base) in groups.iter_mut().zip(&self.base) {
            group.lr = match self.curve {
                Curve::StepDecay { gamma, .. } if cut => group.lr * gamma,
                Curve::OnPlateau { factor, .. } if cut && group.lr * (1. - factor) > 1e-8 => {
                    group.lr * factor
                }
                Curve::StepDecay { .. } | Curve::OnPlateau { .. } => group.lr,
                Curve::Cosine { steps, min_lr } => ease(base, min_lr, t / steps as f64),
                Curve::LinearWarmup { steps, .. } if self.steps > steps => group.lr,
                Curve::LinearWarmup { start_factor, steps } => {
                    base * (start_factor + (1. - start_factor) * t / steps as f64)
                }
                Curve::OneCycle { max_lr, steps } => {
                    let (peak, end, first) =
                        (0.3 * steps as f64 - 1., steps as f64 - 1., max_lr / 25.);
                    let (lr, momentum) = match t <= peak {
                        true => (ease(first, max_lr, t / peak), ease(0.95, 0.85, t / peak)),
                        false => {
                            let progress = (t - peak) / (end - peak);
                            (ease(max_lr, first / 1e4, progress), ease(0.85, 0.95, progress))
                        }
                    };
                    group.set(|name| matches!(name, "momentum" | "beta1").then_some(momentum));
                    lr
                }
            };
        }
        Ok(())
    }
}

/// Half a cosine wave, as `progress` goes from 0 to 1.
fn ease(from: f64, to: f64, progress: f64) -> f64 {
    to + (from - to) * (1. + (PI * progress).cos()) / 2.
}
