//! One curve of a schedule, and how far along it a run is. Resume files hold these.

use super::curve::Curve;
use crate::Result;
use crate::internal::{bail, ensure};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub(super) curve: Curve,
    /// The closure of [`Curve::FromFn`], which no file can hold.
    #[serde(skip)]
    pub(super) factor: Option<Factor>,
    #[serde(default)]
    pub(super) turn: Turn,
    /// Each group's learning rate before the schedule.
    pub(super) base: Vec<f64>,
    /// The schedule's steps, whether or not it was this stage's turn.
    pub(super) steps: u64,
    /// The lowest metric so far, and how many steps have failed to beat it.
    best: Option<f64>,
    stalled: u64,
}

#[derive(Clone)]
pub(super) struct Factor(pub Arc<dyn Fn(usize) -> f64 + Send + Sync>);

impl fmt::Debug for Factor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a closure")
    }
}

/// The steps at which a stage acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Turn {
    pub from: u64,
    pub until: Option<u64>,
    /// It begins from its base rates, and not from those that it finds.
    pub afresh: bool,
}

/// What a step of a schedule gives the optimizer.
pub(super) struct Setting {
    pub lrs: Vec<f64>,
    pub momentum: Option<f64>,
}

impl Stage {
    pub(super) fn new(curve: Curve, factor: Option<Factor>, base: Vec<f64>) -> Self {
        Self { curve, factor, turn: Turn::default(), base, steps: 0, best: None, stalled: 0 }
    }

    /// Makes this stage's change for the step that it is at, if it is its turn.
    pub(super) fn apply(&mut self, setting: &mut Setting, metric: f64) -> Result<()> {
        let (made_for, given) = (self.base.len(), setting.lrs.len());
        ensure!(
            made_for == given,
            "the schedule is for {made_for} groups, but the optimizer has {given}"
        );
        let Turn { from, until, afresh } = self.turn;
        if self.steps < from || until.is_some_and(|until| self.steps >= until) {
            return Ok(());
        }
        let t = self.steps - from;
        if let Some(Factor(factor)) = &self.factor {
            let factor = factor(t as usize);
            ensure!(
                factor.is_finite() && factor >= 0.,
                "the schedule's closure gave {factor} for step {t}; it must be finite and not negative"
            );
            setting.lrs = self.base.iter().map(|base| base * factor).collect();
            return Ok(());
        }
        let stalled = match self.curve {
            Curve::OnPlateau { patience, .. } if t > 0 => self.has_stalled(metric, patience),
            Curve::OneCycle { steps, .. } if t > steps => bail!(
                "the cycle of {steps} steps is over; give one_cycle the whole run's number of steps"
            ),
            _ => false,
        };
        for (lr, &base) in setting.lrs.iter_mut().zip(&self.base) {
            let before = if afresh && t == 0 { base } else { *lr };
            *lr = self.curve.rate(t, before, base, stalled);
        }
        setting.momentum = self.curve.momentum(t).or(setting.momentum);
        Ok(())
    }

    fn has_stalled(&mut self, metric: f64, patience: u64) -> bool {
        // The margin lies below the best metric, whatever its sign.
        let beats = |best: f64| metric < best * (1. - 1e-4f64.copysign(best));
        if metric.is_finite() && self.best.is_none_or(beats) {
            (self.best, self.stalled) = (Some(metric), 0);
        } else {
            self.stalled = self.stalled.saturating_add(1);
        }
        let stalled = self.stalled > patience;
        self.stalled = if stalled { 0 } else { self.stalled };
        stalled
    }
}
