//! Scoring a model on rows whose targets are known.

use crate::cell::{self, Scale, excerpt};
use crate::model::Answer;
use crate::target::Outputs;
use crate::{Csv, Model};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, list, printable};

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
        let places: HashMap<_, _> =
            self.classes().iter().map(|class| cell::category(class)).zip(0..).collect();
        let mut convention = stream.rows.convention(Scale::Number, target);
        if let Outputs::Number { convention: trained, .. } = self.design.outputs {
            convention = convention.or(trained);
        }
        let mut tally = Tally::default();
        loop {
            let (rows, predictions) = stream.batch()?;
            if rows.is_empty() {
                break;
            }
            for (row, prediction) in rows.iter().zip(predictions) {
                let text = stream.rows.notation.present(&row.cells[target]);
                match prediction.0 {
                    Answer::Class { place, .. } => {
                        tally.class(text, places.get(&cell::category(text)).copied(), place)
                    }
                    Answer::Number(predicted) => {
                        let actual = Scale::Number.value(text, convention);
                        tally.number(
                            actual.map_err(|cause| stream.rows.fault(row, name, cause))?,
                            predicted,
                        );
                    }
                }
            }
        }
        ensure!(tally.rows > 0, "{file} has no row with a target in column {name:?}; fill some in");
        tally.finish(self.classes(), &file, stream.warnings())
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

    fn finish(
        self,
        classes: &[String],
        file: &str,
        mut warnings: Vec<String>,
    ) -> Result<Evaluation> {
        let rows = self.rows as f64;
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
        let score =
            Score::Classes { accuracy, classes: classes.to_vec(), confusion: confusion.collect() };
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
            Score::Classes { accuracy, classes, .. } if classes.len() > MOST_SHOWN => {
                write!(
                    f,
                    "accuracy {accuracy:.4}\n--json gives the confusion matrix of all {} classes",
                    classes.len()
                )
            }
            Score::Classes { accuracy, classes, confusion } => {
                const CORNER: &str = "actual \\ predicted";
                let names: Vec<_> = classes.iter().map(|class| printable(excerpt(class))).collect();
                let width = |name: &String| name.chars().count().max(self.rows.to_string().len());
                let first = names.iter().map(width).fold(CORNER.len(), usize::max);
                write!(f, "accuracy {accuracy:.4}\n\n{CORNER:first$}")?;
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

/// `number` to four significant digits, since a target can be in any unit.
pub(crate) fn significant(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
