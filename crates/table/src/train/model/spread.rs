//! How far from a prediction the truth may lie.

use super::encoder::Value;
use serde::{Deserialize, Serialize};

/// The held-out errors, each as a multiple of the size that is usual for rows like its own.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    /// A row's usual size is the product of the factors of the rules that it meets.
    pub rules: Vec<Rule>,
    /// Sorted, at even steps of probability.
    pub quantiles: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rule {
    /// A place among the inputs, or none for the model's own output.
    pub input: Option<usize>,
    /// The values that meet it, with both ends.
    pub between: [f64; 2],
    pub factor: f64,
}

impl Rule {
    /// The usual size of the error of this `output`, given each input's key.
    pub fn size(rules: &[Self], output: f32, key: impl Fn(usize) -> f64) -> f64 {
        let meets = |rule: &&Self| {
            (rule.between[0]..=rule.between[1]).contains(&rule.input.map_or(output.into(), &key))
        };
        rules.iter().filter(meets).map(|rule| rule.factor).product()
    }
}

impl Spread {
    /// Whether training could have made it, for a model of this many `inputs`.
    pub fn is_sound(&self, inputs: usize) -> bool {
        !self.quantiles.is_empty()
            && self.quantiles.is_sorted()
            && self
                .rules
                .iter()
                .all(|rule| rule.factor > 0. && rule.input.is_none_or(|input| input < inputs))
    }

    /// The largest share of rows that a range can be made to hold.
    pub fn most_share(&self) -> f64 {
        let count = self.quantiles.len() as f64;
        (count - 1.) / (count + 1.)
    }

    /// The outputs between which a row's truth lies with this chance. They never exclude its own `output`.
    pub fn range(&self, share: f64, output: f32, row: &[Value]) -> [f64; 2] {
        let size = Rule::size(&self.rules, output, |input| row[input].key());
        let [low, high] =
            [(1. - share) / 2., (1. + share) / 2.].map(|p| size * quantile(&self.quantiles, p));
        [low.min(0.), high.max(0.)].map(|error| f64::from(output) + error)
    }
}

/// A new value falls below the k-th of n `sorted` ones with the chance k / (n + 1).
pub(crate) fn quantile(sorted: &[f32], chance: f64) -> f64 {
    let place = (chance * (sorted.len() + 1) as f64 - 1.).clamp(0., (sorted.len() - 1) as f64);
    let [below, above] = [place.floor(), place.ceil()].map(|at| f64::from(sorted[at as usize]));
    below + place.fract() * (above - below)
}
