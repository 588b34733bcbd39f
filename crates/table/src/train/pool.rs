//! The answers for rows that their networks had not seen, and what they say of the saved model.

use super::dataset::Dataset;
use super::folds::Folds;
use super::model::measures::{Ranking, log_odds};
use super::model::network::highest;
use super::model::outputs::Outputs;

/// A score and its standard error.
pub(crate) type Estimate = (f64, f64);

pub(crate) struct Pool<'a> {
    data: &'a Dataset<'a>,
    folds: &'a Folds,
    /// The rows that were held out.
    pub rows: Vec<usize>,
    /// For each, the mean answer of the networks that it was held out from.
    answers: Vec<f32>,
    /// For each, the loss that the mean of all the networks is expected to have.
    losses: Vec<f64>,
}

impl<'a> Pool<'a> {
    /// `answers` gives those of a fold's network for its held-out rows.
    pub fn new(data: &'a Dataset, folds: &'a Folds, answers: impl Fn(usize) -> Vec<f32>) -> Self {
        let (all, width) = (folds.units.len(), data.outputs.count());
        // The part of an answer that its loss depends on.
        let part = |row: usize| if width == 1 { 0 } else { data.target(row) as usize };
        let (mut sums, mut counts, mut squares) =
            (vec![0.; all * width], vec![0.; all], vec![0.; all]);
        for (index, fold) in folds.folds.iter().enumerate() {
            for (answer, &row) in answers(index).chunks(width).zip(&fold.held) {
                sums[row * width..]
                    .iter_mut()
                    .zip(answer)
                    .for_each(|(sum, one)| *sum += f64::from(*one));
                counts[row] += 1.;
                squares[row] += f64::from(answer[part(row)]).powi(2);
            }
        }
        let rows: Vec<_> = (0..all).filter(|&row| counts[row] > 0.).collect();
        let mean = |row: usize, at: usize| sums[row * width + at] / counts[row];
        let answers: Vec<_> = rows
            .iter()
            .flat_map(|&row| (0..width).map(move |at| data.outputs.bounded(mean(row, at) as f32)))
            .collect();
        // The mean of k networks has 1/k of their variance, and the loss rises with that by half its
        // second derivative: exactly so for a squared error.
        let (mut losses, mut gains) = (Vec::new(), Vec::new());
        for (answer, &row) in answers.chunks(width).zip(&rows) {
            let (count, own) = (counts[row], mean(row, part(row)));
            let variance = (squares[row] - count * own * own).max(0.) / (count - 1.);
            let curvature = match (width, data.probabilities) {
                (1, _) => f64::from(answer[0] == own as f32),
                (_, true) => 0.5 / own.max(1e-15).powi(2),
                (_, false) => 0.,
            };
            losses.push(data.loss(answer, data.target(row)));
            gains.push(curvature * variance * (1. / count - 1. / folds.members as f64).max(0.));
        }
        // On a handful of rows the gain can come out larger than any averaging could make it.
        let most = (1. - 2. / folds.members as f64) * losses.iter().sum::<f64>();
        let trust = (most / gains.iter().sum::<f64>()).min(1.);
        losses.iter_mut().zip(gains).for_each(|(loss, gain)| *loss -= trust * gain);
        Self { data, folds, rows, answers, losses }
    }

    /// Each row with its answer.
    pub fn answers(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.rows.iter().copied().zip(self.answers.chunks(self.data.outputs.count()))
    }

    pub fn total_loss(&self) -> f64 {
        self.losses.iter().sum()
    }

    /// The mean loss of a row.
    pub fn loss(&self) -> Option<Estimate> {
        self.mean(self.rows.iter().copied().zip(self.losses.iter().copied()))
    }

    /// The mean of a value for some rows. Rows of one unit err together, so they count as one.
    fn mean(&self, values: impl Iterator<Item = (usize, f64)>) -> Option<Estimate> {
        let mut units = vec![(0., 0.); self.folds.units.len()];
        for (row, value) in values {
            let unit = &mut units[self.folds.units[row]];
            *unit = (unit.0 + value, unit.1 + 1.);
        }
        units.retain(|unit| unit.1 > 0.);
        let (total, rows) =
            units.iter().fold((0., 0.), |sum, unit| (sum.0 + unit.0, sum.1 + unit.1));
        let (mean, count): (f64, _) = (total / rows, units.len() as f64);
        let scatter: f64 = units.iter().map(|(sum, rows)| (sum - mean * rows).powi(2)).sum();
        (rows > 0.).then(|| (mean, (scatter * count / (count - 1.).max(1.)).sqrt() / rows))
    }

    /// The share of right answers among the rows of which `counts(actual, predicted)` holds.
    fn share_right(&self, counts: impl Fn(usize, usize) -> bool) -> Option<Estimate> {
        let pairs = self
            .answers()
            .map(|(row, answer)| (row, self.data.target(row) as usize, highest(answer)));
        let counted = pairs.filter(|&(_, actual, predicted)| counts(actual, predicted));
        self.mean(counted.map(|(row, actual, predicted)| (row, f64::from(actual == predicted))))
    }

    /// Whether its loss is below the `other`'s by more than twice the standard error of the difference.
    pub fn beats(&self, other: &Self) -> bool {
        let gains = other.losses.iter().zip(&self.losses).map(|(other, own)| other - own);
        self.mean(self.rows.iter().copied().zip(gains))
            .is_some_and(|(gain, error)| gain > 2. * error)
    }

    fn auc(&self, positive: usize) -> Option<Estimate> {
        // A network that lacks a row of one class leans to the other, which would rank that row backwards.
        let mut leanings = vec![(0., 0.); self.folds.units.len()];
        for fold in &self.folds.folds {
            let own = log_odds(&self.data.trivial_answer(&fold.training), positive);
            fold.held
                .iter()
                .for_each(|&row| leanings[row] = (leanings[row].0 + own, leanings[row].1 + 1.));
        }
        let mut ranking = Ranking::default();
        for (row, answer) in self.answers() {
            let (sum, count) = leanings[row];
            ranking.add(
                log_odds(answer, positive) - sum / count,
                self.data.target(row) as usize == positive,
            );
        }
        // DeLong's error takes each row for a unit.
        let units = self.rows.iter().filter(|&&row| self.folds.units[row] == row).count().max(1);
        let spread = (self.rows.len() as f64 / units as f64).sqrt();
        ranking.auc().map(|(auc, error)| (auc, error * spread))
    }

    /// The measures that suit the task, by name. The last is the headline.
    pub fn measures(&self) -> Vec<(&'static str, Option<Estimate>)> {
        let loss = self.loss();
        if let Outputs::Number { deviation, .. } = self.data.outputs {
            let root = |(mean, error): Estimate| {
                let root = mean.max(1e-30).sqrt();
                (deviation * root, deviation * error / (2. * root))
            };
            return vec![("RMSE", loss.map(root))];
        }
        let (probabilities, mut measures) = (self.data.probabilities, Vec::new());
        measures.extend(probabilities.then_some(("log loss", loss)));
        if let Some(positive) = self.data.table.target.positive {
            measures.extend(probabilities.then(|| ("AUC", self.auc(positive))));
            measures.push(("precision", self.share_right(|_, predicted| predicted == positive)));
            measures.push(("recall", self.share_right(|actual, _| actual == positive)));
        }
        measures.push(("accuracy", self.share_right(|_, _| true)));
        measures
    }
}
