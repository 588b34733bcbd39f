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
    /// The scores on later rows, and on new customers or the like, where they are clearly worse.
    #[serde(default)]
    pub shifts: Vec<Shift>,
}

/// How a model does on rows that differ from its table's in one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shift {
    /// That column.
    pub column: String,
    /// Whether the rows are later in it. Otherwise they have new values of it.
    pub is_later: bool,
    /// How many rows were scored.
    pub rows: usize,
    /// The scores, as in [`Validation::measures`].
    pub measures: Vec<Measure>,
}

impl Shift {
    pub(crate) fn rows_in_words(&self) -> String {
        if self.is_later { "on later rows".into() } else { format!("on a new {:?}", self.column) }
    }

    pub(crate) fn question(&self) -> String {
        match self.is_later {
            true => format!("how good is it past the last {:?} that it has seen?", self.column),
            false => format!("how good is it for a {:?} that it has never seen?", self.column),
        }
    }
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

    /// What its own scores answer, beside those of the shifts.
    pub(crate) fn question(&self) -> String {
        let like = |shift: &Shift| match shift.is_later {
            true => format!("within the table's span of {:?}", shift.column),
            false => format!("for a {:?} that it knows", shift.column),
        };
        printable(&format!(
            "how good is it {}?",
            Vec::from_iter(self.shifts.iter().map(like)).join(" and ")
        ))
    }

    /// A measure as `train` prints it. The headline tells its `rows`.
    fn line(&self, measure: &Measure, rows: Option<usize>) -> String {
        let shown = |value| Self::shown(&measure.name, value);
        let (rows, trivial) = match (rows, &*measure.name) {
            (Some(rows), "RMSE") => (format!(" on {rows} rows"), ": always the mean"),
            (Some(rows), _) => (format!(" on {rows} rows"), ": always the commonest class"),
            _ => (String::new(), ""),
        };
        let (value, error) = (shown(measure.value), shown(measure.standard_error));
        let (name, about) = (printable(&measure.name), self.about(measure));
        let baseline = measure.baseline.map(|value| format!("baseline {}{trivial}", shown(value)));
        let linear = measure.linear.map(|value| format!("linear model {}", shown(value)));
        let others = Vec::from_iter(baseline.into_iter().chain(linear)).join("; ");
        let others = if others.is_empty() { others } else { format!(" ({others})") };
        format!("{name} {value}{about}{rows}, standard error {error}{others}")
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
        if !self.shifts.is_empty() {
            write!(f, ", which asks: {}", self.question())?;
        }
        for (at, measure) in (1..).zip(&self.measures) {
            let rows = (at == self.measures.len()).then_some(self.rows);
            write!(f, "\nvalidation {}", self.line(measure, rows))?;
        }
        for shift in &self.shifts {
            write!(f, "\nclearly worse where the question is: {}", printable(&shift.question()))?;
            // The headline comes first here, and then the loss that showed the difference.
            let shown = shift.measures.iter().rev().enumerate();
            for (at, measure) in
                shown.filter(|(at, measure)| *at == 0 || measure.name == self.loss())
            {
                write!(
                    f,
                    "\n{} {}",
                    printable(&shift.rows_in_words()),
                    self.line(measure, (at == 0).then_some(shift.rows))
                )?;
            }
        }
        Ok(())
    }
}
