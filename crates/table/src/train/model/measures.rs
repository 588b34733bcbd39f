//! The formulas that `train` and `evaluate` both score with.

use std::collections::BTreeMap;

/// The log loss of one row. A certainty that is wrong costs much, but not infinitely much.
pub(crate) fn surprise(probability: f32) -> f64 {
    0. - f64::from(probability).max(1e-15).ln()
}

/// The log odds of one of two classes.
pub(crate) fn log_odds(probabilities: &[f32], class: usize) -> f64 {
    let log = |class: usize| f64::from(probabilities[class]).max(1e-45).ln();
    log(class) - log(1 - class)
}

/// `number` to four significant digits, since a target can be in any unit.
pub(crate) fn significant(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}

/// How two classes' rows rank by the probability of the positive one.
///
/// It counts the rows at each of a bounded number of log odds, so any file takes the same memory.
#[derive(Default)]
pub(crate) struct Ranking(BTreeMap<i32, [usize; 2]>);

impl Ranking {
    pub fn add(&mut self, log_odds: f64, is_positive: bool) {
        self.0.entry((log_odds * 4096.).round() as i32).or_default()[usize::from(is_positive)] += 1;
    }

    /// The area under the ROC curve and DeLong's standard error, if there are rows of both classes.
    pub fn auc(&self) -> Option<(f64, f64)> {
        let totals =
            [0, 1].map(|class| self.0.values().map(|counts| counts[class]).sum::<usize>() as f64);
        // For each class, the sums of the share of the other that a row outranks, and of its square.
        let (mut below, mut sums) = ([0.; 2], [[0.; 2]; 2]);
        for counts in self.0.values().map(|counts| counts.map(|count| count as f64)) {
            for (class, sums) in sums.iter_mut().enumerate() {
                let share = (below[1 - class] + counts[1 - class] / 2.) / totals[1 - class];
                *sums = [sums[0] + counts[class] * share, sums[1] + counts[class] * share * share];
            }
            below = [below[0] + counts[0], below[1] + counts[1]];
        }
        let variance = |class: usize| {
            let [mean, square] = sums[class].map(|sum| sum / totals[class]);
            (square - mean * mean).max(0.) / (totals[class] - 1.).max(1.)
        };
        (!totals.contains(&0.))
            .then(|| (sums[1][0] / totals[1], (variance(0) + variance(1)).sqrt()))
    }
}
