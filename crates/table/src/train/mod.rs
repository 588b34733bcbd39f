//! From a table to a model: deal the folds, choose the settings, blend, and score.

mod blend;
mod dataset;
pub(crate) mod evidence;
mod folds;
mod importance;
pub(crate) mod model;
mod pool;
mod ranges;
mod recipe;
mod scores;
mod search;
mod stopping;
mod thresholds;

pub use search::Progress;

use crate::columns::splits::{Groups, Times};
use crate::columns::values::Values;
use crate::columns::{Table, Task};
use crate::read::cell::excerpt;
use blend::pool;
use dataset::Dataset;
use evidence::Evidence;
use folds::Folds;
use importance::{importances, strengths};
use model::Model;
use model::design::Design;
use model::validation::{Measure, Validation};
use pool::Pool;
use recipe::Kind;
use scores::{Mix, Scores};
use search::Search;
use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use stopping::History;
use tealight_core::Result;
use tealight_core::internal::{ensure, error, list};
use tealight_plot::{Curves, Figure};

/// What to train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Learner {
    /// The mean of a few small networks, blended with a linear model as far as that helps.
    #[default]
    Mlp,
    /// An averaged perceptron, which only classifies.
    Perceptron,
}

/// A model and how it did. It prints as the model's [`Validation`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its accuracy or RMSE, from rows that were held out. [`Model::validation`] has the other scores.
    pub score: f64,
    /// The same for always answering the commonest class, or the mean.
    pub baseline: f64,
    /// How many rows were scored.
    pub validation_rows: usize,
    /// Lines to show the user.
    pub notices: Vec<String>,
    pub(crate) evidence: Evidence,
    histories: Vec<History>,
}

impl Table {
    /// Trains a model. The folds and the weights follow `manual_seed`.
    pub fn train(&self, learner: Learner, mut on_epoch: impl FnMut(Progress)) -> Result<Trained> {
        let (is_mlp, classifies) = (learner == Learner::Mlp, self.task() == Task::Classify);
        ensure!(
            is_mlp || classifies,
            "a perceptron only classifies, but {:?} holds numbers to regress; pass --model mlp or --task classify",
            self.target.name
        );
        let folds = Folds::new(self)?;
        let data = Dataset::new(self, is_mlp && classifies);
        let mut search = Search::new(&data, &folds.folds, &mut on_epoch);
        let linear = is_mlp.then(|| search.linear()).transpose()?;
        let main = match &linear {
            Some(linear) => search.networks(linear.fitted[0].setting.logarithm)?,
            None => search.plain(Kind::Perceptron)?,
        };
        let answer = data.trivial_answer(&data.rows);
        let trivial = Pool::new(&data, &folds, |fold| answer.repeat(folds.folds[fold].held.len()));
        let mut families: Vec<_> = [main].into_iter().chain(linear).collect();
        let mut shares = blend::shares(&data, &folds, &families);
        let trust =
            blend::trust(&data, &pool(&data, &folds, &blend::of(&shares, &families)), &trivial);
        if trust < 1. {
            shares = shares.iter().map(|share| share * trust).chain([1. - trust]).collect();
            families.push(search.plain(Kind::Constant)?);
        }
        let (blend, mix) =
            (blend::of(&shares, &families), Mix { families: &families, shares: &shares });

        let crossed = Scores::new(&data, &folds, mix, trivial);
        let strengths = strengths(&data, &folds);
        let importances = importances(&data, &folds, &blend, &strengths)?;
        // A forecast's model is made like any other. Only its score comes from other folds.
        let latest =
            self.splits.times.as_ref().map(|times| self.latest(&folds, times)).transpose()?;
        let forecast =
            latest.as_ref().map(|folds| Scores::shifted(&data, folds, mix)).transpose()?;
        let scores = forecast.as_ref().unwrap_or(&crossed);
        let named =
            |&(input, rise): &(usize, f64)| (self.names[self.inputs[input].0].clone(), rise);
        let validation = Validation {
            recipe: blend::describe(&blend),
            method: self.method(),
            rows: scores.own.rows.len(),
            positive: self.target.positive.map(|class| self.target.classes[class].clone()),
            measures: scores.measures(),
            importances: importances.iter().map(named).collect(),
            shifts: scores.shifts(&data, &folds, mix)?,
        };
        let mut notices = self.crowded_columns(&data);
        notices.extend(folds.notice.clone().into_iter().chain(self.giveaways(&strengths)));
        notices.extend((!scores.own.beats(&scores.trivial)).then(|| {
            "the model is not clearly better than the baseline: these rows show little link between the columns and the target".into()
        }));
        let evidence = Evidence::new(&data, &scores.own, &importances);
        let inputs = Vec::from_iter(importances.iter().map(|&(input, _)| input));
        let spread = (!classifies)
            .then(|| ranges::spread(&data, &crossed.own, &scores.own, &inputs))
            .flatten();
        let Some(Measure { value: score, baseline, .. }) = validation.measures.last().cloned()
        else {
            unreachable!()
        };

        let histories =
            families[0].fitted.iter_mut().map(|one| std::mem::take(&mut one.history)).collect();
        let (mut members, mut networks) = (Vec::new(), Vec::new());
        for (share, family) in shares.into_iter().zip(families).filter(|(share, _)| *share > 0.) {
            for mut one in family.fitted {
                one.plan.weight = share;
                members.push(one.plan);
                networks.push(one.weights);
            }
        }
        let (validation_rows, baseline) = (validation.rows, baseline.unwrap_or(score));
        let design = Design {
            columns: self.names.clone(),
            numbered: self.numbered,
            aliases: self.aliases.clone(),
            reading: self.notation.clone(),
            target: self.target_position,
            inputs: data.encoders,
            outputs: data.outputs,
            probabilities: data.probabilities,
            positive: self.target.positive,
            members,
            validation: Some(validation),
            spread,
        };
        let model = Model::new(design, networks);
        Ok(Trained { model, score, baseline, validation_rows, notices, evidence, histories })
    }

    fn latest(&self, folds: &Folds, times: &Times) -> Result<Folds> {
        let groups = self.splits.groups.as_ref();
        folds.shifted(self, Some(times), groups, if groups.is_some() { 2 } else { 4 }).ok_or_else(
            || {
                error!(
                    "{:?} has too few different times for some rows to be latest; leave --time out",
                    times.0
                )
            },
        )
    }

    fn method(&self) -> String {
        match (&self.splits.times, &self.splits.groups) {
            (None, None) => "cross-validation".into(),
            (None, Some(Groups(name, _))) => {
                format!("cross-validation over the groups in {name:?}")
            }
            (Some(Times(name, _)), groups) => format!(
                "the rows that are latest in {name:?}, with a like model that had seen only earlier ones{}",
                groups
                    .as_ref()
                    .map_or(String::new(), |groups| format!(" of other groups in {:?}", groups.0))
            ),
        }
    }

    fn crowded_columns(&self, data: &Dataset) -> Vec<String> {
        let crowded =
            self.inputs.iter().zip(&data.encoders).filter_map(|((at, values), (_, encoder))| {
                let Values::Categories(all) = values else { return None };
                let (kept, name) = (encoder.width(), excerpt(&self.names[*at]));
                let count =
                    data.rows.iter().map(|&row| all.rows[row]).collect::<HashSet<_>>().len();
                (kept < count).then(|| {
                    format!("kept the {kept} commonest of the {count} categories of {name:?}")
                })
            });
        crowded.collect()
    }

    fn giveaways(&self, strengths: &[f64]) -> Option<String> {
        // A number is often all but a multiple of another for honest reasons.
        let least = if self.task() == Task::Classify { 0.95 } else { 0.99 };
        let columns = self.inputs.iter().zip(strengths).filter(|(_, strength)| **strength >= least);
        let names: Vec<_> = columns.map(|((column, _), _)| excerpt(&self.names[*column])).collect();
        (self.inputs.len() > 1 && !names.is_empty()).then(|| {
            let (each, first) = (if names.len() > 1 { "each of " } else { "" }, names[0]);
            format!("{each}{} alone gives the target away; if it is not known before the target is, it is a leak, so pass --ignore {first:?}", list(&names))
        })
    }
}

impl Trained {
    /// Draws each network's training and validation loss by epoch, as an SVG file.
    pub fn plot(&self, path: impl AsRef<Path>) -> Result<()> {
        let counts_mistakes =
            self.model.task() == Task::Classify && !self.model.design.probabilities;
        let loss = if counts_mistakes { "share wrong" } else { "loss" };
        let panel = |figure: Figure, (number, history): (usize, &History)| {
            let curves = Curves::new(&format!("Network {number}"), "epoch", loss);
            figure.panel(
                curves
                    .curve("training", history.training.clone())
                    .curve("validation", history.validation.clone()),
            )
        };
        (1..)
            .zip(&self.histories)
            .fold(Figure::new(self.histories.len().div_ceil(2)), panel)
            .save(path)
    }
}

impl fmt::Display for Trained {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.model.validation().map_or(Ok(()), |validation| validation.fmt(f))
    }
}
