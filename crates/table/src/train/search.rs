//! Letting the held-out rows choose between a few settings.

use super::dataset::Dataset;
use super::folds::Fold;
use super::recipe::{self, Fitted, Kind, Setting};
use tealight_core::Result;

/// Settings race on as many folds as hold out about this many rows, up to `MOST_RACE_FOLDS`.
const RACE_ROWS: usize = 1_500;
const MOST_RACE_FOLDS: usize = 4;
/// The linear model's first penalty, and the step to the next in either direction.
const PENALTY: f64 = 3.;
const PENALTY_STEP: f64 = 5.;
/// A setting has to take this share off the loss to win, or to be worth mixing in.
const MARGIN: f64 = 1e-3;

/// An epoch that has just ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Which network, counted from 1.
    pub network: usize,
    /// The most that will be trained, with those that only try a setting.
    pub networks: usize,
    /// Counted from 1.
    pub epoch: usize,
    /// On the held-out rows. For a perceptron it is the share that it gets wrong.
    pub validation_loss: f32,
}

/// Models of one kind: one for each fold.
pub(crate) struct Family {
    pub fitted: Vec<Fitted>,
}

/// What a setting made of the first folds.
struct Trial {
    setting: Setting,
    fitted: Vec<Fitted>,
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
        let mut trials = vec![self.trial(linear(PENALTY, false))?];
        let logarithm =
            self.data.is_skewed() && self.challenge(&mut trials, linear(PENALTY, true))?;
        for step in [1. / PENALTY_STEP, PENALTY_STEP] {
            let mut steps = 0;
            while steps < 5
                && self.challenge(&mut trials, linear(PENALTY * step.powi(steps + 1), logarithm))?
            {
                steps += 1;
            }
            if steps > 0 {
                break;
            }
        }
        trials.truncate(1);
        self.complete(trials)
    }

    /// Starts from what suits a noisy table, and changes one thing at a time.
    ///
    /// Networks of different settings err differently, so the folds are shared out among the best
    /// setting and those that improve it when they are averaged with it.
    pub fn networks(&mut self, logarithm: bool) -> Result<Family> {
        let changes = 2 + usize::from(self.data.is_skewed());
        self.planned += changes * self.race;
        let setting = |[dropout, thresholds, logarithm]: [bool; 3]| Setting {
            kind: Kind::Network { dropout, thresholds },
            logarithm,
        };
        let mut choices = [true, true, logarithm];
        let mut trials = vec![self.trial(setting(choices))?];
        let has_thresholds =
            trials[0].fitted.iter().any(|one| !one.plan.thresholds.concat().is_empty());
        for change in 0..changes {
            let mut other = choices;
            other[change] ^= true;
            if change == 1 && !has_thresholds {
                self.planned -= self.race;
            } else if self.challenge(&mut trials, setting(other))? {
                choices = other;
            }
        }
        let best = trials.remove(0);
        trials.retain(|other| self.loss([&best.fitted, &other.fitted]) < best.loss * (1. - MARGIN));
        trials.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        trials.insert(0, best);
        self.complete(trials)
    }

    /// One for each fold, of a kind that has no settings to choose.
    pub fn plain(&mut self, kind: Kind) -> Result<Family> {
        let setting = Setting { kind, logarithm: false };
        self.complete(vec![Trial { setting, fitted: Vec::new(), loss: 0. }])
    }

    /// Adds a trial of this setting, as the first if it is the best, and tells whether it is.
    fn challenge(&mut self, trials: &mut Vec<Trial>, setting: Setting) -> Result<bool> {
        let other = self.trial(setting)?;
        let is_best = other.loss < trials[0].loss * (1. - MARGIN);
        trials.insert(usize::from(!is_best), other);
        Ok(is_best)
    }

    fn trial(&mut self, setting: Setting) -> Result<Trial> {
        let folds = &self.folds[..self.race];
        let fitted =
            folds.iter().map(|fold| self.fit(setting, fold)).collect::<Result<Vec<_>>>()?;
        let loss = self.loss([&fitted, &fitted]);
        Ok(Trial { setting, loss, fitted })
    }

    /// The loss of the mean of two trials' answers.
    fn loss(&self, [first, second]: [&[Fitted]; 2]) -> f64 {
        let loss = |((first, second), fold): ((&Fitted, &Fitted), &Fold)| {
            let means = first.answers.iter().zip(&second.answers).map(|(a, b)| (a + b) / 2.);
            self.data.total_loss(&means.collect::<Vec<_>>(), &fold.held)
        };
        first.iter().zip(second).zip(self.folds).map(loss).sum()
    }

    /// Gives the folds to the settings in turn.
    fn complete(&mut self, trials: Vec<Trial>) -> Result<Family> {
        let mut trials: Vec<_> =
            trials.into_iter().map(|trial| (trial.setting, trial.fitted.into_iter())).collect();
        let (count, mut fitted) = (trials.len(), Vec::new());
        for (index, fold) in self.folds.iter().enumerate() {
            let (setting, done) = &mut trials[index % count];
            let done = done.nth(index.min(count - 1));
            fitted.push(done.map_or_else(|| self.fit(*setting, fold), Ok)?);
        }
        Ok(Family { fitted })
    }

    fn fit(&mut self, setting: Setting, fold: &Fold) -> Result<Fitted> {
        // A linear model is over too soon to be worth reporting.
        self.started += usize::from(!setting.kind.is_straight());
        let (network, networks) = (self.started, self.planned);
        recipe::fit(self.data, setting, fold, None, &mut |epoch, validation_loss| {
            (self.on_epoch)(Progress { network, networks, epoch, validation_loss })
        })
    }
}

impl Family {
    /// The like for other `folds`, with the same settings, and for as many epochs at the same rates.
    /// Nothing is learned from their held-out rows, not even when to stop.
    pub fn again(&self, data: &Dataset, folds: &[Fold]) -> Result<Self> {
        let again = |(fold, one): (&Fold, &Fitted)| {
            let data = data.within(fold.training.clone());
            let blind = Fold { training: fold.training.clone(), ..Fold::default() };
            let mut new =
                recipe::fit(&data, one.setting, &blind, Some(&one.rates), &mut |_, _| {})?;
            new.answers = new.weights.outputs(&data.encode(&new.plan, &fold.held))?;
            new.plan.finish(&mut new.answers, &data.outputs, data.probabilities);
            Ok(new)
        };
        Ok(Self {
            fitted: folds
                .iter()
                .zip(self.fitted.iter().cycle())
                .map(again)
                .collect::<Result<_>>()?,
        })
    }

    /// What it is, in words.
    pub fn describe(&self) -> String {
        let count = self.fitted.len();
        let what = match self.fitted[0].setting.kind {
            Kind::Network { .. } => format!("{count} networks"),
            Kind::Linear { .. } => format!("{count} linear models"),
            Kind::Perceptron => format!("{count} averaged perceptrons"),
            Kind::Constant => "the classes' shares".into(),
        };
        let having = |has: fn(&Fitted) -> bool| self.fitted.iter().filter(|one| has(one)).count();
        let traits = [
            (
                "with dropout",
                having(|one| matches!(one.setting.kind, Kind::Network { dropout: true, .. })),
            ),
            ("with thresholds", having(|one| !one.plan.thresholds.concat().is_empty())),
            ("on the target's logarithm", having(|one| one.setting.logarithm)),
        ];
        let told = |&(name, some): &(&str, usize)| {
            if some == count { name.into() } else { format!("{some} {name}") }
        };
        let traits: Vec<String> = traits.iter().filter(|own| own.1 > 0).map(told).collect();
        if traits.is_empty() { what } else { format!("{what} ({})", traits.join(", ")) }
    }
}
