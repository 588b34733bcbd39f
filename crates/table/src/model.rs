//! A trained model, and its file.

use crate::cell::excerpt;
use crate::encoder::Encoder;
use crate::limits;
use crate::target::{Outputs, Task};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use tealight_core::internal::{Checkpoint, check, ensure};
use tealight_core::{Module, Result, nn::Activation};
use tealight_mlp::{Mlp, Predictor};

const KIND: &str = "table model";

/// Everything about a model but its weights: the details in its file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    /// All the training file's columns, and whether their names are only positions.
    pub columns: Vec<String>,
    pub numbered: bool,
    /// Positions in `columns`.
    pub target: usize,
    pub inputs: Vec<(usize, Encoder)>,
    pub outputs: Outputs,
    /// Whether a softmax of the outputs means anything. A perceptron's does not.
    pub probabilities: bool,
    pub hidden: Vec<usize>,
    pub networks: usize,
}

impl Design {
    pub fn width(&self) -> usize {
        self.inputs.iter().map(|(_, encoder)| encoder.width()).sum()
    }

    pub fn widths(&self) -> Vec<usize> {
        [&[self.width()], &self.hidden[..], &[self.outputs.count()]].concat()
    }

    /// Each encoder with its share of a row of inputs.
    pub fn shares<'a>(
        &self,
        mut row: &'a mut [f32],
    ) -> impl Iterator<Item = (&Encoder, &'a mut [f32])> {
        self.inputs.iter().map(move |(_, encoder)| {
            (encoder, row.split_off_mut(..encoder.width()).unwrap_or_default())
        })
    }

    /// Checked before any network is built, so that a file cannot claim more memory than its own size.
    fn check(&self, file: &Checkpoint) -> Result<()> {
        let size = |pair: &[usize]| (pair[0] as f64 + 1.) * pair[1] as f64;
        let claimed = self.networks as f64 * self.widths().windows(2).map(size).sum::<f64>();
        let held: usize = file.tensors.values().map(|tensor| tensor.elem_count()).sum();
        let tensors = self.networks.saturating_mul(2 * self.hidden.len() + 2);
        let sound = (claimed, tensors) == (held as f64, file.tensors.len())
            && self.networks > 0
            && self.width() <= limits::INPUTS
            && self.target < self.columns.len()
            && self.inputs.is_sorted_by(|a, b| a.0 < b.0)
            && self
                .inputs
                .iter()
                .all(|(column, encoder)| *column < self.columns.len() && encoder.is_sound())
            && !matches!(self.outputs, Outputs::Number { deviation, .. } if deviation <= 0.);
        ensure!(
            sound,
            "its description does not fit its tensors, so it is damaged; save or copy it again"
        );
        file.tensors
            .iter()
            .try_for_each(|(name, tensor)| check::finite_tensor(&format!("{name:?}"), tensor))
    }
}

/// Encoders and networks that predict from raw cells. Any number of threads can share one.
#[derive(Debug)]
pub struct Model {
    pub(crate) design: Design,
    networks: Vec<Mlp>,
    predictors: Vec<Predictor>,
    classes: Arc<[String]>,
}

impl Model {
    pub(crate) fn new(design: Design, networks: Vec<Mlp>) -> Result<Self> {
        let predictors = networks.iter().map(Mlp::predictor).collect::<Result<_>>()?;
        let classes = if let Outputs::Classes(classes) = &design.outputs {
            classes[..].into()
        } else {
            [].into()
        };
        Ok(Self { design, networks, predictors, classes })
    }

    /// Writes one safetensors file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Checkpoint::write(path.as_ref(), KIND, &self.networks.state_dict()?, &self.design)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Checkpoint::open(path.as_ref(), |file| {
            let design: Design = file.details(KIND)?;
            design.check(&file)?;
            let networks =
                (0..design.networks).map(|_| Mlp::new(&design.widths(), Activation::Relu));
            let networks = networks.collect::<Result<Vec<_>>>()?;
            networks.load_state_dict(&file.tensors)?;
            Self::new(design, networks)
        })
    }

    /// What kind of answer it gives.
    pub fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regress } else { Task::Classify }
    }

    /// The classes, in the order of [`Prediction::probabilities`]. There are none for regression.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The names of the columns that it predicts from.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.design.inputs.iter().map(|(column, _)| self.design.columns[*column].as_str())
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.design.columns[self.design.target]
    }

    /// The mean of the networks' answers for some encoded rows.
    pub(crate) fn answer(&self, x: &[f32]) -> Result<Vec<Prediction>> {
        let count = self.design.outputs.count();
        let mut outputs = vec![0.; x.len() / self.design.width() * count];
        let mut means = outputs.clone();
        for predictor in &self.predictors {
            predictor.predict(x, &mut outputs)?;
            if self.design.probabilities {
                outputs.chunks_mut(count).for_each(softmax);
            }
            means
                .iter_mut()
                .zip(&outputs)
                .for_each(|(mean, output)| *mean += output / self.predictors.len() as f32);
        }
        check::finite("the model's output", &means, count, 0)?;
        Ok(means.chunks(count).map(|means| self.prediction(means)).collect())
    }

    fn prediction(&self, means: &[f32]) -> Prediction {
        Prediction(match self.design.outputs {
            Outputs::Number { mean, deviation, .. } => {
                // Further digits would be the noise of f32.
                let decimals = (6. - deviation.log10().floor()).max(0.) as usize;
                let value = mean + deviation * f64::from(means[0]);
                Answer::Number(format!("{value:.decimals$}").parse().unwrap_or(value) + 0.)
            }
            Outputs::Classes(_) => Answer::Class {
                place: highest(means),
                classes: self.classes.clone(),
                probabilities: if self.design.probabilities { means.to_vec() } else { Vec::new() },
            },
        })
    }
}

pub(crate) fn softmax(logits: &mut [f32]) {
    let top = logits[highest(logits)];
    logits.iter_mut().for_each(|logit| *logit = (*logit - top).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|share| *share /= total);
}

pub(crate) fn highest(scores: &[f32]) -> usize {
    (0..scores.len()).fold(0, |best, place| if scores[place] > scores[best] { place } else { best })
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "predicts {:?}", excerpt(self.target()))?;
        if self.task() == Task::Classify {
            write!(f, " as one of {:?}", self.classes)?;
        }
        write!(f, "\nfrom {:?}", self.inputs().collect::<Vec<_>>())?;
        write!(f, "\nwith {} network(s) of widths {:?}", self.design.networks, self.design.widths())
    }
}

/// A model's answer for one row. It prints as its class or its number.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction(pub(crate) Answer);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Class { place: usize, classes: Arc<[String]>, probabilities: Vec<f32> },
    Number(f64),
}

impl Prediction {
    /// The likeliest class, if the model classifies.
    pub fn class(&self) -> Option<&str> {
        if let Answer::Class { place, classes, .. } = &self.0 {
            Some(&classes[*place])
        } else {
            None
        }
    }

    /// The number, if the model regresses.
    pub fn number(&self) -> Option<f64> {
        if let Answer::Number(number) = self.0 { Some(number) } else { None }
    }

    /// The probability of each of [`Model::classes`]. A perceptron gives none.
    pub fn probabilities(&self) -> &[f32] {
        if let Answer::Class { probabilities, .. } = &self.0 { probabilities } else { &[] }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Answer::Class { place, classes, .. } => {
                f.pad(&tealight_core::internal::printable(&classes[*place]))
            }
            Answer::Number(number) => number.fmt(f),
        }
    }
}
