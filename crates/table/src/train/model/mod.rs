//! A trained model, and its answers.

pub(crate) mod cycles;
pub(crate) mod design;
pub(crate) mod encoder;
pub(crate) mod measures;
pub(crate) mod network;
pub(crate) mod outputs;
mod prediction;
pub(crate) mod spread;
pub(crate) mod validation;

pub(crate) use prediction::Answer;
pub use prediction::Prediction;

use crate::columns::Task;
use crate::columns::target::find_class;
use crate::read::cell::{Scale, excerpt};
use design::{Design, KIND};
use encoder::Value;
use network::{Weights, highest};
use outputs::Outputs;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use tealight_core::internal::{Checkpoint, bail, check, ensure};
use tealight_core::{Module, Result, StateDict, nn::Activation};
use tealight_mlp::Mlp;
use validation::Validation;

/// Encoders and networks that predict from raw cells. Any number of threads can share one.
///
/// It prints as what it predicts, from what, and how well it validated.
#[derive(Debug)]
pub struct Model {
    pub(crate) design: Design,
    /// One for each of the design's members.
    networks: Vec<Weights>,
    classes: Arc<[String]>,
    threshold: Option<f32>,
    /// The share of rows whose truth a range should hold.
    pub(crate) range: Option<f64>,
}

impl Model {
    pub(crate) fn new(design: Design, networks: Vec<Weights>) -> Self {
        let classes = if let Outputs::Classes(classes) = &design.outputs {
            classes[..].into()
        } else {
            [].into()
        };
        Self { design, networks, classes, threshold: None, range: None }
    }

    /// Writes one safetensors file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut tensors = StateDict::new();
        for (index, network) in self.networks.iter().enumerate() {
            let own = network.net.state_dict()?.into_iter();
            tensors.extend(own.map(|(key, tensor)| (format!("{index}.{key}"), tensor)));
        }
        Checkpoint::write(path.as_ref(), KIND, &tensors, &self.design)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Checkpoint::open(path.as_ref(), |file| {
            let design = Design::read(&file)?;
            let nets =
                design.members.iter().map(|plan| Mlp::new(&design.widths(plan), Activation::Relu));
            let nets = nets.collect::<Result<Vec<_>>>()?;
            nets.load_state_dict(&file.tensors)?;
            Ok(Self::new(design, nets.into_iter().map(Weights::new).collect::<Result<_>>()?))
        })
    }

    /// Makes `class` the one of two that precision, recall and a [`threshold`](Self::threshold) are about.
    pub fn positive(mut self, class: &str) -> Result<Self> {
        self.check_two_classes("a positive class")?;
        self.design.positive = Some(find_class(excerpt(self.target()), &self.classes, class)?);
        Ok(self)
    }

    /// Answers the [positive class](Self::positive_class) wherever its probability is at least this.
    ///
    /// A lower threshold finds more of that class, and raises more false alarms. It is not saved.
    pub fn threshold(mut self, probability: f64) -> Result<Self> {
        self.check_two_classes("a threshold")?;
        ensure!(
            self.design.probabilities,
            "a perceptron gives no probability to put a threshold on; train with --model mlp"
        );
        check::fraction("the threshold", probability)?;
        self.threshold = Some(probability as f32);
        Ok(self)
    }

    /// Gives each number a [range](Prediction::range) that holds the truth for this `share` of new rows.
    ///
    /// It comes from the errors on held-out rows, and is wider where they were larger. It is not saved.
    pub fn range(mut self, share: f64) -> Result<Self> {
        let name = excerpt(self.target());
        ensure!(
            self.task() == Task::Regress,
            "a range is for a number, but {name:?} is a class, whose probabilities tell how sure it is; leave --range out"
        );
        ensure!(
            share > 0. && share < 1.,
            "the range is {share}, but it must be a share between 0 and 1, such as 0.9"
        );
        let Some(spread) = &self.design.spread else {
            bail!(
                "the model was saved without its held-out errors, which a range is made from; train it again"
            )
        };
        let most = (spread.most_share() * 1e3 + 1e-6).floor() / 1e3;
        ensure!(
            share <= most,
            "the model keeps too few held-out errors for a range of {share}; ask for {most} or less"
        );
        self.range = Some(share);
        Ok(self)
    }

    fn check_two_classes(&self, what: &str) -> Result<()> {
        let (name, count) = (excerpt(self.target()), self.classes.len());
        let kind = if count == 0 { "a number".into() } else { format!("one of {count} classes") };
        ensure!(count == 2, "{what} needs two classes, but {name:?} is {kind}; leave it out");
        Ok(())
    }

    /// The class that is looked for, if there are two.
    pub fn positive_class(&self) -> Option<&str> {
        self.design.positive.map(|place| self.classes[place].as_str())
    }

    /// How it did in training, on rows that it had not seen. A file of format version 1 does not say.
    pub fn validation(&self) -> Option<&Validation> {
        self.design.validation.as_ref()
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

    /// The weighted mean of the networks' answers. Each row has a value for each input column.
    pub(crate) fn answer(&self, rows: &[Vec<Value>]) -> Result<Vec<Prediction>> {
        let Design { inputs, outputs, members, probabilities, .. } = &self.design;
        let total: f32 = members.iter().map(|plan| plan.weight).sum();
        let mut means = vec![0.; rows.len() * outputs.count()];
        for (plan, network) in members.iter().zip(&self.networks) {
            let x = plan.encode(inputs, rows.len(), |row, column| &rows[row][column]);
            let mut answers = network.outputs(&x)?;
            plan.finish(&mut answers, outputs, *probabilities);
            means
                .iter_mut()
                .zip(answers)
                .for_each(|(mean, answer)| *mean += answer * plan.weight / total);
        }
        check::finite("the model's output", &means, outputs.count(), 0)?;
        Ok(means
            .chunks(outputs.count())
            .zip(rows)
            .map(|(means, row)| self.prediction(means, row))
            .collect())
    }

    fn prediction(&self, means: &[f32], row: &[Value]) -> Prediction {
        Prediction(match self.design.outputs {
            Outputs::Number { mean, deviation, ref form, floor } => {
                // Further digits would be the noise of f32, and a clock shows fewer still.
                let is_duration = form.scale != Scale::Number;
                let digits = if is_duration { 2. } else { 6. };
                let decimals = (digits - deviation.log10().floor()).max(0.) as usize;
                let number = |output: f64| {
                    let value = (mean + deviation * output).max(floor.unwrap_or(f64::MIN));
                    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.
                };
                let output = self.design.outputs.bounded(means[0]);
                let spread = self.design.spread.as_ref().zip(self.range);
                let range =
                    spread.map(|(spread, share)| spread.range(share, output, row).map(number));
                let value = number(means[0].into());
                Answer::Number {
                    value,
                    range: range.map(|[low, high]| [low.min(value), high.max(value)]),
                    is_duration,
                }
            }
            Outputs::Classes(_) => Answer::Class {
                place: match self.threshold.zip(self.design.positive) {
                    Some((threshold, positive)) if means[positive] >= threshold => positive,
                    Some((_, positive)) => 1 - positive,
                    None => highest(means),
                },
                classes: self.classes.clone(),
                probabilities: if self.design.probabilities { means.to_vec() } else { Vec::new() },
            },
        })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "predicts {:?}", excerpt(self.target()))?;
        if self.task() == Task::Classify {
            write!(f, " as one of {:?}", self.classes)?;
        }
        write!(f, "\nfrom {:?}", self.inputs().collect::<Vec<_>>())?;
        if !self.design.reading.missing.is_empty() {
            write!(f, "\ntaking {:?} for missing", self.design.reading.missing)?;
        }
        match self.validation() {
            Some(validation) => write!(f, "\n{validation}"),
            None => write!(f, "\nwith {} network(s)", self.networks.len()),
        }
    }
}
