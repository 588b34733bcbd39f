//! Scoring a model on rows whose targets are known.

use crate::columns::doubts;
use crate::columns::target::{BLANK, in_target_units};
use crate::read::Csv;
use crate::read::cell::{self, Form, Scale, Signs, Witness, excerpt};
use crate::train::model::Answer;
use crate::train::model::Model;
use crate::train::model::measures::{Ranking, log_odds, significant, surprise};
use crate::train::model::outputs::Outputs;
use indexmap::IndexSet;
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list, printable};

/// A confusion matrix with more classes than this is not readable in a terminal.
const MOST_SHOWN: usize = 30;

/// How a model did on a file. It prints as a report, and serialises as `evaluate --json` shows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The rows that had a target.
    pub rows: usize,
    /// The scores.
    #[serde(flatten)]
    pub score: Score,
    /// Lines to show the user.
    pub warnings: Vec<String>,
}

/// The measures that suit a model's task.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Score {
    /// For classes.
    #[non_exhaustive]
    Classes {
        /// The share of rows that were right. A label that the model does not know is wrong.
        accuracy: f64,
        /// The mean of −ln(the probability of the right class), if the model gives probabilities.
        log_loss: Option<f64>,
        /// The class that the next three are about, if there are two.
        positive: Option<String>,
        /// The chance that a row of that class gets a higher probability of it than a row of the other.
        auc: Option<f64>,
        /// The share of the rows that were given that class which have it.
        precision: Option<f64>,
        /// The share of the rows that have that class which were given it.
        recall: Option<f64>,
        /// The model's classes.
        classes: Vec<String>,
        /// `confusion[actual][predicted]` counts rows.
        confusion: Vec<Vec<usize>>,
    },
    /// For numbers.
    #[non_exhaustive]
    Numbers {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// The share of the targets' variance that is explained, unless they have none.
        r2: Option<f64>,
    },
}

/// Running sums, so that a file of any length takes the same memory.
#[derive(Default)]
struct Tally {
    rows: usize,
    unlabelled: usize,
    confusion: HashMap<(usize, usize), usize>,
    /// The first few labels that the model does not know.
    strangers: BTreeSet<String>,
    surprise: f64,
    ranking: Ranking,
    squared: f64,
    absolute: f64,
    /// The targets' mean and their summed squared distance from it, by Welford's method.
    mean: f64,
    scatter: f64,
}

impl Model {
    /// Predicts for each row of a file that has the target's column too, and compares.
    pub fn evaluate(&self, csv: Csv) -> Result<Evaluation> {
        let mut stream = self.predict(csv)?;
        let (file, name) = (stream.rows.name.clone(), excerpt(self.target()));
        let Some(target) = stream.target else {
            bail!(
                "{file} has no column {name:?} to compare the predictions with; add it, or use predict"
            )
        };
        let keys: IndexSet<_> = self.classes().iter().map(|class| cell::category(class)).collect();
        let (mut form, mut usual) = (Form::default(), 0.0..0.);
        if let Outputs::Number { form: own, mean, deviation, .. } = &self.design.outputs {
            (form, usual) = (own.clone(), mean - 10. * deviation..mean + 10. * deviation);
            if form.scale == Scale::Number {
                self.adapt(&mut form, &stream.rows, target, Signs::default());
            }
        }
        let (mut tally, mut witness) = (Tally::default(), Witness::default());
        let (mut dash, mut has_zero) = (None, false);
        while let Some((row, prediction)) = stream.next_row() {
            let (answer, rows) = (prediction?.0, &stream.rows);
            let placed = |cause| rows.fault(&row, name, cause);
            let text = rows.text(&row, target).map_err(placed)?;
            match answer {
                Answer::Class { place, probabilities, .. } => {
                    let key = rows.notation.category(text);
                    let synonym = || cell::text::synonym(keys.iter().map(String::as_str), &key);
                    let actual = keys
                        .get_index_of(if key.is_empty() { BLANK } else { &key })
                        .or_else(synonym);
                    tally.class(if key.is_empty() { "" } else { text }, actual, place);
                    if let Some(actual) = actual.filter(|_| self.design.probabilities) {
                        tally.surprise += surprise(probabilities[actual]);
                        self.design.positive.inspect(|&class| {
                            tally.ranking.add(log_odds(&probabilities, class), actual == class)
                        });
                    }
                }
                Answer::Number { value: predicted, .. } => {
                    let actual =
                        rows.notation.quantity(&form, text, &mut witness).map_err(placed)?;
                    let is_mark = |&value: &f64| {
                        doubts::looks_like_mark(value)
                            && !usual.contains(&value)
                            && !rows.notation.keeps_number(value)
                    };
                    if let Some(mark) = actual.filter(is_mark) {
                        return Err(placed(error!("{}", doubts::about_mark(mark))));
                    } else if actual.is_none() && cell::is_dash(text) && form.scale == Scale::Number
                    {
                        dash.get_or_insert_with(|| placed(error!("{}", doubts::about_dash(text))));
                    }
                    has_zero |= actual == Some(0.);
                    tally.number(actual.map(|value| in_target_units(&form, value)), predicted);
                }
            }
        }
        dash.filter(|_| !has_zero).map_or(Ok(()), Err)?;
        ensure!(tally.rows > 0, "{file} has no row with a target in column {name:?}; fill some in");
        tally.finish(self, &file, stream.warnings())
    }
}

impl Tally {
    fn class(&mut self, label: &str, actual: Option<usize>, predicted: usize) {
        match actual {
            Some(actual) => *self.confusion.entry((actual, predicted)).or_default() += 1,
            None if cell::is_gap(label) => return self.unlabelled += 1,
            None if self.strangers.len() < 12 => drop(self.strangers.insert(excerpt(label).into())),
            None => {}
        }
        self.rows += 1;
    }

    fn number(&mut self, actual: Option<f64>, predicted: f64) {
        let Some(actual) = actual else { return self.unlabelled += 1 };
        self.rows += 1;
        self.squared += (actual - predicted).powi(2);
        self.absolute += (actual - predicted).abs();
        let from_mean = actual - self.mean;
        self.mean += from_mean / self.rows as f64;
        self.scatter += from_mean * (actual - self.mean);
    }

    fn finish(self, model: &Model, file: &str, mut warnings: Vec<String>) -> Result<Evaluation> {
        let (rows, classes) = (self.rows as f64, model.classes());
        if self.unlabelled > 0 {
            warnings.push(format!("left out {} row(s) that have no target", self.unlabelled));
        }
        if classes.is_empty() {
            let r2 = (self.scatter > 0.).then(|| 1. - self.squared / self.scatter);
            let score = Score::Numbers {
                rmse: (self.squared / rows).sqrt(),
                mae: self.absolute / rows,
                r2,
            };
            return Ok(Evaluation { rows: self.rows, score, warnings });
        }
        let (known, strangers) = (self.confusion.values().sum::<usize>(), list(&self.strangers));
        ensure!(
            known > 0,
            "the labels in {file} ({strangers}) are unknown to the model, whose classes are {}; spell them as the training file did",
            list(classes.iter().map(|class| excerpt(class)))
        );
        if known < self.rows {
            warnings.push(format!("{} row(s) count as wrong, since their labels ({strangers}) are unknown to the model", self.rows - known));
        }
        let count =
            |actual, predicted| self.confusion.get(&(actual, predicted)).copied().unwrap_or(0);
        let all = 0..classes.len();
        let accuracy = all.clone().map(|class| count(class, class)).sum::<usize>() as f64 / rows;
        let confusion = all
            .clone()
            .map(|actual| all.clone().map(|predicted| count(actual, predicted)).collect());
        let share = |right: usize, wrong: usize| {
            (right + wrong > 0).then(|| right as f64 / (right + wrong) as f64)
        };
        let positive = model.design.positive;
        let score = Score::Classes {
            accuracy,
            log_loss: model.design.probabilities.then(|| self.surprise / known as f64),
            positive: model.positive_class().map(Into::into),
            auc: self.ranking.auc().map(|(auc, _)| auc),
            precision: positive
                .and_then(|class| share(count(class, class), count(1 - class, class))),
            recall: positive.and_then(|class| share(count(class, class), count(class, 1 - class))),
            classes: classes.to_vec(),
            confusion: confusion.collect(),
        };
        Ok(Evaluation { rows: self.rows, score, warnings })
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "rows {}", self.rows)?;
        match &self.score {
            Score::Numbers { rmse, mae, r2 } => {
                let r2 = r2.map_or("undefined".into(), |r2| format!("{r2:.4}"));
                write!(f, "RMSE {}\nMAE {}\nR² {r2}", significant(*rmse), significant(*mae))
            }
            Score::Classes {
                accuracy,
                log_loss,
                positive,
                auc,
                precision,
                recall,
                classes,
                confusion,
            } => {
                writeln!(f, "accuracy {accuracy:.4}")?;
                log_loss.iter().try_for_each(|loss| writeln!(f, "log loss {loss:.4}"))?;
                auc.iter().try_for_each(|auc| writeln!(f, "AUC {auc:.4}"))?;
                for (class, (name, value)) in
                    positive.iter().cycle().zip([("precision", precision), ("recall", recall)])
                {
                    let value = value.map_or("undefined".into(), |value| format!("{value:.4}"));
                    writeln!(f, "{name} {value} for {:?}", excerpt(class))?;
                }
                if classes.len() > MOST_SHOWN {
                    return write!(
                        f,
                        "--json gives the confusion matrix of all {} classes",
                        classes.len()
                    );
                }
                const CORNER: &str = "actual \\ predicted";
                let names: Vec<_> = classes.iter().map(|class| printable(excerpt(class))).collect();
                let width = |name: &String| name.chars().count().max(self.rows.to_string().len());
                let first = names.iter().map(width).fold(CORNER.len(), usize::max);
                write!(f, "\n{CORNER:first$}")?;
                names.iter().try_for_each(|name| write!(f, "  {name:>0$}", width(name)))?;
                for (actual, counts) in names.iter().zip(confusion) {
                    write!(f, "\n{actual:first$}")?;
                    names
                        .iter()
                        .zip(counts)
                        .try_for_each(|(name, count)| write!(f, "  {count:>0$}", width(name)))?;
                }
                Ok(())
            }
        }
    }
}
