//! From a table to a model: hold rows out, fit the encoders, train, score, and finish.

use crate::column::Values;
use crate::encoder::{Encoder, KEPT_CATEGORIES};
use crate::evaluate::significant;
use crate::model::{Answer, Design};
use crate::recipe::{self, Examples, History};
use crate::target::Outputs;
use crate::thresholds::most_cuts;
use crate::{Model, Table, Task, limits};
use std::fmt;
use std::path::Path;
use tealight_core::internal::{check, ensure};
use tealight_core::{Device, Result, Tensor, data};
use tealight_plot::{Curves, Figure};

const LEAST_ROWS: usize = 10;
const HELD_OUT: f64 = 0.15;

/// What to train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Learner {
    /// The mean of a few small networks.
    #[default]
    Mlp,
    /// An averaged perceptron, which only classifies.
    Perceptron,
}

/// An epoch that has just ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Which network, counted from 1.
    pub network: usize,
    /// How many will be trained.
    pub networks: usize,
    /// Counted from 1.
    pub epoch: usize,
    /// On the held-out rows. For a perceptron it is the share that it gets wrong.
    pub validation_loss: f32,
}

/// A model and how it did. It prints as its score beside the baseline's.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its accuracy or RMSE on the held-out rows, which also chose when to stop. Networks go on
    /// to learn from those rows once this is taken.
    pub score: f64,
    /// The same for always answering the commonest class, or the mean.
    pub baseline: f64,
    /// How many rows were held out.
    pub validation_rows: usize,
    /// Lines to show the user.
    pub notices: Vec<String>,
    histories: Vec<History>,
}

impl Table {
    /// Trains a model. The split and the weights follow `manual_seed`.
    pub fn train(&self, learner: Learner, mut on_epoch: impl FnMut(Progress)) -> Result<Trained> {
        let is_mlp = learner == Learner::Mlp;
        ensure!(
            is_mlp || self.task() == Task::Classify,
            "a perceptron only classifies, but {:?} holds numbers to regress; pass --model mlp or --task classify",
            self.target.name
        );
        let (training, validation) = self.split()?;
        let cuts = if is_mlp { most_cuts(self.inputs.len()) } else { 0 };
        let fit = |(column, values): &(usize, Values)| {
            (*column, Encoder::fit(values, &training, &self.target, cuts))
        };
        let rows = training.len() + validation.len();
        let design = Design {
            columns: self.names.clone(),
            numbered: self.numbered,
            target: self.target_position,
            inputs: self.inputs.iter().map(fit).collect(),
            outputs: self.target.outputs(&training),
            probabilities: is_mlp && self.task() == Task::Classify,
            hidden: if is_mlp { recipe::HIDDEN.to_vec() } else { Vec::new() },
            networks: if is_mlp { recipe::networks(rows) } else { 1 },
        };
        let width = design.width();
        ensure!(
            width <= limits::INPUTS && rows * width <= check::MAX_ELEMENTS,
            "{} encodes to {rows} rows of {width} inputs, past the limit of {} inputs or {} numbers; leave columns out with --ignore, or train on a sample",
            self.name,
            limits::INPUTS,
            check::MAX_ELEMENTS
        );
        let all = self.examples(&design, &[&training[..], &validation].concat())?;
        let examples = all.split_at(training.len())?;
        let (mut networks, mut histories) = (Vec::new(), Vec::new());
        for network in 1..=design.networks {
            let report = |epoch, validation_loss| {
                on_epoch(Progress { network, networks: design.networks, epoch, validation_loss })
            };
            let (net, history) = match learner {
                Learner::Mlp => recipe::network(&design, &examples, report)?,
                Learner::Perceptron => recipe::perceptron(&design, &examples, report)?,
            };
            networks.push(net);
            histories.push(history);
        }
        let mut model = Model::new(design, networks.iter().map(|net| net.tied()).collect())?;
        let answers = model.answer(&examples[1].x.flatten_all()?.to_vec1()?)?;
        let answers = answers.into_iter().map(|answer| match answer.0 {
            Answer::Class { place, .. } => place as f64,
            Answer::Number(number) => number,
        });
        if is_mlp {
            networks.iter().try_for_each(|net| recipe::finish(&model.design, net, &all))?;
            model = Model::new(model.design, networks)?;
        }
        let mut notices = self.crowded_columns();
        notices.extend(self.copies_notice(&training, &validation));
        Ok(Trained {
            score: self.score(&validation, answers),
            baseline: self
                .score(&validation, std::iter::repeat(self.trivial_answer(&model, &training))),
            validation_rows: validation.len(),
            notices,
            model,
            histories,
        })
    }

    /// The training rows and the validation rows.
    fn split(&self) -> Result<(Vec<usize>, Vec<usize>)> {
        let (rows, classes) = (self.target.known_rows(), self.target.classes.len());
        ensure!(
            rows.len() >= LEAST_ROWS,
            "{} has too few rows: {} with a target, where training needs at least {LEAST_ROWS}; add more",
            self.name,
            rows.len()
        );
        ensure!(
            classes * 3 <= rows.len() * 2,
            "{} has too few rows for its classes: {} rows and {classes} classes; check that --target names the right column",
            self.name,
            rows.len()
        );
        let strata: Vec<_> = rows
            .iter()
            .map(|&row| if classes > 0 { self.target.rows[row] as u64 } else { 0 })
            .collect();
        let (training, validation) = data::split_rows(&strata, HELD_OUT)?;
        // In the file's order, which is the quickest to encode. Each epoch shuffles them.
        let chosen = |mut places: Vec<u32>| {
            places.sort_unstable();
            places.into_iter().map(|place| rows[place as usize]).collect()
        };
        Ok((chosen(training), chosen(validation)))
    }

    fn examples(&self, design: &Design, rows: &[usize]) -> Result<Examples> {
        let mut x = vec![0.; rows.len() * design.width()];
        for (&row, inputs) in rows.iter().zip(x.chunks_mut(design.width())) {
            for ((encoder, inputs), (_, values)) in design.shares(inputs).zip(&self.inputs) {
                encoder.encode(values, row, inputs);
            }
        }
        let targets = rows.iter().map(|&row| self.target.rows[row]);
        let y = match design.outputs {
            Outputs::Classes(_) => {
                Tensor::from_iter(targets.map(|class| class as u32), &Device::Cpu)?
            }
            Outputs::Number { mean, deviation, .. } => {
                let scaled =
                    targets.map(|target| ((target - mean) / deviation).clamp(-1e9, 1e9) as f32);
                Tensor::from_iter(scaled, &Device::Cpu)?.unsqueeze(1)?
            }
        };
        Ok(Examples { x: Tensor::from_vec(x, (rows.len(), design.width()), &Device::Cpu)?, y })
    }

    fn score(&self, rows: &[usize], answers: impl Iterator<Item = f64>) -> f64 {
        let errors = rows.iter().zip(answers).map(|(&row, answer)| self.target.rows[row] - answer);
        match self.task() {
            Task::Classify => {
                errors.filter(|&error| error == 0.).count() as f64 / rows.len() as f64
            }
            Task::Regress => {
                (errors.map(|error| error * error).sum::<f64>() / rows.len() as f64).sqrt()
            }
        }
    }

    fn trivial_answer(&self, model: &Model, rows: &[usize]) -> f64 {
        if let Outputs::Number { mean, .. } = model.design.outputs {
            return mean;
        }
        let mut counts = vec![0usize; self.target.classes.len()];
        rows.iter().for_each(|&row| counts[self.target.rows[row] as usize] += 1);
        (0..counts.len()).max_by_key(|&class| counts[class]).unwrap_or(0) as f64
    }

    fn crowded_columns(&self) -> Vec<String> {
        let crowded = |values: &Values| matches!(values, Values::Categories { keys, .. } if keys.len() > KEPT_CATEGORIES);
        let columns = self.inputs.iter().filter(|(_, values)| crowded(values));
        columns
            .map(|(column, _)| {
                format!(
                    "kept the {KEPT_CATEGORIES} commonest categories of {:?}",
                    self.names[*column]
                )
            })
            .collect()
    }
}

impl Trained {
    /// Draws each network's training and validation loss by epoch, as an SVG file.
    pub fn plot(&self, path: impl AsRef<Path>) -> Result<()> {
        let loss = if self.model.design.hidden.is_empty() { "share wrong" } else { "loss" };
        let panel = |figure: Figure, (number, history): (usize, &History)| {
            let curves = Curves::new(&format!("Network {number}"), "epoch", loss);
            figure.panel(
                curves
                    .curve("training", history.training.clone())
                    .curve("validation", history.validation.clone()),
            )
        };
        (1..).zip(&self.histories).fold(Figure::new(self.histories.len().min(3)), panel).save(path)
    }
}

impl fmt::Display for Trained {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { score, baseline, validation_rows: rows, .. } = *self;
        match self.model.task() {
            Task::Classify => {
                write!(
                    f,
                    "validation accuracy {score:.4} on {rows} rows (baseline {baseline:.4}: always the commonest class)"
                )
            }
            Task::Regress => {
                let [score, baseline] = [score, baseline].map(significant);
                write!(
                    f,
                    "validation RMSE {score} on {rows} rows (baseline {baseline}: always the mean)"
                )
            }
        }
    }
}
