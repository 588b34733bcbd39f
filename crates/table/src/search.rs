//! Letting the held-out rows choose between a few settings.

use crate::Progress;
use crate::dataset::Dataset;
use crate::folds::Fold;
use crate::recipe::{self, Fitted, Kind, Setting};
use tealight_core::Result;

/// Settings race on as many folds as hold out about this many rows, up to `MOST_RACE_FOLDS`.
const RACE_ROWS: usize = 1_500;
const MOST_RACE_FOLDS: usize = 4;
/// The linear model's first penalty, and the step to the next in either direction.
const PENALTY: f64 = 3.;
const PENALTY_STEP: f64 = 5.;

/// A setting, and what it made of the first folds.
pub(crate) struct Family {
    pub setting: Setting,
    pub fitted: Vec<Fitted>,
    loss: f64,
}

pub(crate) struct Search<'a> {
    data: &'a Dataset<'a>,
    folds: &'a [Fold],
    /// How many folds the settings race on.
    race: usize,
    on_epoch: &'a mut dyn FnMut(Progress),
    started: usize,
    planned: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        data: &'a Dataset,
        folds: &'a [Fold],
        on_epoch: &'a mut dyn FnMut(Progress),
    ) -> Self {
        let race = RACE_ROWS.div_ceil(folds[0].held.len()).min(MOST_RACE_FOLDS);
        Self { data, folds, race, on_epoch, started: 0, planned: folds.len() }
    }

    /// Walks to heavier or lighter penalties for as long as that pays.
    pub fn linear(&mut self) -> Result<Family> {
        let linear = |penalty, logarithm| Setting { kind: Kind::Linear { penalty }, logarithm };
        let mut best = self.trial(linear(PENALTY, false))?;
        if self.data.is_skewed() {
            self.challenge(&mut best, linear(PENALTY, true))?;
        }
        let logarithm = best.setting.logarithm;
        for step in [1. / PENALTY_STEP, PENALTY_STEP] {
            let mut steps = 0;
            while steps < 5
                && self.challenge(&mut best, linear(PENALTY * step.powi(steps + 1), logarithm))?
            {
                steps += 1;
            }
            if steps > 0 {
                break;
            }
        }
        self.complete(best)
    }

    /// Starts from what suits a noisy table, and changes one thing at a time.
    pub fn networks(&mut self, logarithm: bool) -> Result<Family> {
        let changes = 2 + usize::from(self.data.is_skewed());
        self.planned += changes * self.race;
        let setting = |[dropout, thresholds, logarithm]: [bool; 3]| Setting {
            kind: Kind::Network { dropout, thresholds },
            logarithm,
        };
        let mut choices = [true, true, logarithm];
        let mut best = self.trial(setting(choices))?;
        for change in 0..changes {
            let mut other = choices;
            other[change] ^= true;
            let has_thresholds = || {
                best.fitted
                    .iter()
                    .any(|one| one.plan.thresholds.iter().any(|cuts| !cuts.is_empty()))
            };
            if change == 1 && !has_thresholds() {
                self.planned -= self.race;
            } else if self.challenge(&mut best, setting(other))? {
                choices = other;
            }
        }
        self.complete(best)
    }

    pub fn perceptrons(&mut self) -> Result<Family> {
        let setting = Setting { kind: Kind::Perceptron, logarithm: false };
        self.complete(Family { setting, fitted: Vec::new(), loss: 0. })
    }

    /// Replaces the `best` if this setting does better, and tells whether it did so clearly.
    fn challenge(&mut self, best: &mut Family, setting: Setting) -> Result<bool> {
        let other = self.trial(setting)?;
        let is_better = other.loss < best.loss * (1. - 1e-3);
        if is_better {
            *best = other;
        }
        Ok(is_better)
    }

    fn trial(&mut self, setting: Setting) -> Result<Family> {
        let folds = &self.folds[..self.race];
        let fitted =
            folds.iter().map(|fold| self.fit(setting, fold)).collect::<Result<Vec<_>>>()?;
        let losses = fitted
            .iter()
            .zip(folds)
            .map(|(one, fold)| self.data.total_loss(&one.answers, &fold.held));
        let loss: f64 = losses.sum();
        Ok(Family { setting, loss, fitted })
    }

    fn complete(&mut self, mut family: Family) -> Result<Family> {
        for fold in &self.folds[family.fitted.len()..] {
            family.fitted.push(self.fit(family.setting, fold)?);
        }
        Ok(family)
    }

    fn fit(&mut self, setting: Setting, fold: &Fold) -> Result<Fitted> {
        // A linear model is over too soon to be worth reporting.
        self.started += usize::from(!matches!(setting.kind, Kind::Linear { .. }));
        let (network, networks) = (self.started, self.planned);
        recipe::fit(self.data, setting, fold, None, &mut |epoch, validation_loss| {
            (self.on_epoch)(Progress { network, networks, epoch, validation_loss })
        })
    }
}

impl Family {
    /// Trains each again on all the rows, for just as many epochs, and at the same rates.
    pub fn refit(&mut self, data: &Dataset) -> Result<()> {
        let all = Fold { training: data.rows.clone(), ..Fold::default() };
        for one in &mut self.fitted {
            let again = recipe::fit(data, self.setting, &all, Some(&one.rates), &mut |_, _| {})?;
            (one.plan, one.weights) = (again.plan, again.weights);
        }
        Ok(())
    }

    /// What it is, in words.
    pub fn describe(&self) -> String {
        let count = self.fitted.len();
        let what = match self.setting.kind {
            Kind::Network { dropout, thresholds } => {
                let extras =
                    ["", " with thresholds", " with dropout", " with dropout and thresholds"];
                format!(
                    "{count} networks{}",
                    extras[2 * usize::from(dropout) + usize::from(thresholds)]
                )
            }
            Kind::Linear { .. } => format!("{count} linear models"),
            Kind::Perceptron => format!("{count} averaged perceptrons"),
        };
        what + if self.setting.logarithm { " on the target's logarithm" } else { "" }
    }
}
