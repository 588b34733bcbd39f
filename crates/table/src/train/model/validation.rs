//! What training found out about a model. It is kept in the model's file.

use super::measures::significant;
use crate::read::cell::excerpt;
use serde::{Deserialize, Serialize};
use std::fmt;
use tealight_core::internal::printable;

/// A terminal shows this many of the columns.
const MOST_SHOWN: usize = 15;

/// How a model does on new rows, as far as its held-out rows tell. It prints as `train` shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// What the model is the mean of, in words.
    pub recipe: String,
    /// Which rows were held out, in words.
    pub method: String,
    /// How many rows were scored.
    pub rows: usize,
    /// The class that precision and recall are about, if there are two.
    pub positive: Option<String>,
    /// The scores. The last is accuracy or RMSE.
    pub measures: Vec<Measure>,
    /// Columns, from the one that matters most, with the rise in [`loss`](Self::loss) when each is shuffled.
    pub importances: Vec<(String, f64)>,
}

/// One score of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measure {
    /// `RMSE`, `accuracy`, `log loss`, `AUC`, `precision` or `recall`.
    pub name: String,
    /// The estimate for the saved model.
    pub value: f64,
    /// How far another sample of rows would move it.
    pub standard_error: f64,
    /// The same for always answering the classes' shares, or the mean.
    pub baseline: Option<f64>,
    /// The same for ridge or logistic regression.
    pub linear: Option<f64>,
}

impl Validation {
    /// The score of this name, if the model has it.
    pub fn measure(&self, name: &str) -> Option<&Measure> {
        self.measures.iter().find(|measure| measure.name == name)
    }

    /// The name of what the importances are a rise in.
    pub fn loss(&self) -> &'static str {
        ["RMSE", "log loss"]
            .into_iter()
            .find(|name| self.measure(name).is_some())
            .unwrap_or("the share wrong")
    }

    /// Names the class that a measure is about, if it is about one.
    pub(crate) fn about(&self, measure: &Measure) -> String {
        match (&*measure.name, &self.positive) {
            ("precision" | "recall", Some(class)) => format!(" for {:?}", excerpt(class)),
            _ => String::new(),
        }
    }

    /// A value of the measure of this name: an RMSE can be in any unit.
    pub(crate) fn shown(name: &str, value: f64) -> String {
        if name == "RMSE" { significant(value).to_string() } else { format!("{value:.4}") }
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "importance: the rise in {} when a column is shuffled", self.loss())?;
        let columns = self
            .importances
            .iter()
            .take(MOST_SHOWN)
            .map(|(name, rise)| (printable(excerpt(name)), rise));
        let width = columns.clone().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, rise) in columns {
            writeln!(f, "  {name:width$}  {}", Self::shown(self.loss(), *rise))?;
        }
        if self.importances.len() > MOST_SHOWN {
            writeln!(
                f,
                "  and {} more, which --report lists",
                self.importances.len() - MOST_SHOWN
            )?;
        }
        write!(f, "model: {}\nscored by {}", printable(&self.recipe), printable(&self.method))?;
        for (at, measure) in (1..).zip(&self.measures) {
            let shown = |value| Self::shown(&measure.name, value);
            let (rows, trivial) = match (at == self.measures.len(), &*measure.name) {
                (true, "RMSE") => (format!(" on {} rows", self.rows), ": always the mean"),
                (true, _) => (format!(" on {} rows", self.rows), ": always the commonest class"),
                _ => (String::new(), ""),
            };
            let (value, error) = (shown(measure.value), shown(measure.standard_error));
            let (name, about) = (printable(&measure.name), self.about(measure));
            write!(f, "\nvalidation {name} {value}{about}{rows}, standard error {error}")?;
            let baseline =
                measure.baseline.map(|value| format!("baseline {}{trivial}", shown(value)));
            let linear = measure.linear.map(|value| format!("linear model {}", shown(value)));
            let others: Vec<_> = baseline.into_iter().chain(linear).collect();
            if !others.is_empty() {
                write!(f, " ({})", others.join("; "))?;
            }
        }
        Ok(())
    }
}
