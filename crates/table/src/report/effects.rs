//! Which way a column moves the prediction.

use crate::train::Trained;
use crate::train::model::encoder::{Encoder, Value};
use crate::train::model::{Answer, Prediction};
use tealight_core::Result;

/// The mean answer for some rows, with one column set to each of a few values in them all.
pub(super) struct Effect<'a> {
    pub column: &'a str,
    /// The class whose probability is shown, if the model classifies.
    pub class: Option<&'a str>,
    pub means: Vec<(&'a str, f64)>,
    is_ordered: bool,
}

/// The number, or a class's probability. A perceptron's is 1 or 0.
fn amount(prediction: &Prediction, class: usize) -> f64 {
    match &prediction.0 {
        Answer::Number { value, .. } => *value,
        Answer::Class { place, probabilities, .. } => {
            probabilities.get(class).map_or(f64::from(*place == class), |&p| p.into())
        }
    }
}

impl Trained {
    pub(super) fn effects(&self) -> Result<Vec<Effect<'_>>> {
        let (design, mut effects) = (&self.model.design, Vec::new());
        for (input, probes) in self.evidence.probes.iter().filter(|(_, probes)| probes.len() > 1) {
            let mut rows = self.evidence.sample.clone();
            let answer = |(_, value): &(String, Value)| {
                rows.iter_mut().for_each(|row| row[*input] = value.clone());
                self.model.answer(&rows)
            };
            let answers = probes.iter().map(answer).collect::<Result<Vec<_>>>()?;
            let (column, encoder) = &design.inputs[*input];
            let effect = |class: usize| {
                let mean = |all: &Vec<Prediction>| {
                    all.iter().map(|one| amount(one, class)).sum::<f64>() / all.len() as f64
                };
                Effect {
                    column: &design.columns[*column],
                    class: self.model.classes().get(class).map(String::as_str),
                    means: probes
                        .iter()
                        .map(|(name, _)| &**name)
                        .zip(answers.iter().map(mean))
                        .collect(),
                    is_ordered: matches!(encoder, Encoder::Quantity(_)),
                }
            };
            // Of several classes, the one that it moves most.
            let classes =
                design.positive.map_or(0..design.outputs.count(), |class| class..class + 1);
            effects.extend(classes.map(effect).max_by(|a, b| a.reach().total_cmp(&b.reach())));
        }
        Ok(effects)
    }
}

impl Effect<'_> {
    /// The values that give the lowest mean and the highest, with those means.
    pub fn ends(&self) -> [(&str, f64); 2] {
        let mut sorted = self.means.clone();
        sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
        [sorted[0], sorted[sorted.len() - 1]]
    }

    pub fn reach(&self) -> f64 {
        let [low, high] = self.ends();
        high.1 - low.1
    }

    /// Its course, in words.
    pub fn course(&self) -> String {
        if !self.is_ordered {
            let [low, high] = self.ends();
            return format!("is highest for {:?} and lowest for {:?}", high.0, low.0);
        }
        // A turn counts once it has gone back by a fifth of the whole reach.
        let (mut turn, mut moves) = (self.means[0].1, Vec::new());
        for &(_, mean) in &self.means {
            let way = if mean > turn { "rises" } else { "falls" };
            if moves.last() == Some(&way) || (mean - turn).abs() > self.reach() / 5. {
                moves.push(way);
                turn = mean;
            }
        }
        moves.dedup();
        match moves.len() {
            0 => "does not move with it".into(),
            1 | 2 => format!("{} as it grows", moves.join(" and then ")),
            _ => "goes up and down as it grows".into(),
        }
    }
}
