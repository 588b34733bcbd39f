//! What the user says about a table's columns.

use crate::read::Rows;
use std::collections::HashMap;
use tealight_core::Result;
use tealight_core::internal::ensure;

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// One of the classes that it has seen.
    Classify,
    /// A number.
    Regress,
}

/// The column to predict, and anything else that should not be left to inference.
///
/// ```
/// # use tealight_table::{Columns, Task};
/// let columns = Columns::predicting("stars").task(Task::Classify).categorical("postcode").ignore("price");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Columns {
    pub(crate) target: String,
    pub(crate) task: Option<Task>,
    pub(crate) positive: Option<String>,
    group: Option<String>,
    time: Option<String>,
    roles: Vec<(String, Role)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Ignored,
    Numeric,
    Categorical,
}

impl Columns {
    /// Names are matched in any letter case. Without a header they are positions from `1`.
    pub fn predicting(target: &str) -> Self {
        Self {
            target: target.into(),
            task: None,
            positive: None,
            group: None,
            time: None,
            roles: Vec::new(),
        }
    }

    /// Otherwise text, two values, or a few whole numbers that look like codes are classes.
    pub fn task(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
    }

    /// Which of two classes precision, recall and a threshold are about.
    ///
    /// Otherwise it is `1`, `yes` or `true`, or else the rarer one.
    pub fn positive(self, class: &str) -> Self {
        Self { positive: Some(class.into()), ..self }
    }

    /// Holds out together the rows that share this column's value, such as those of one patient,
    /// so that the score is that for a new group. The column is no input.
    pub fn group(self, column: &str) -> Self {
        Self { group: Some(column.into()), ..self }
    }

    /// Scores on the rows that are latest in this column, so that the score is that of a forecast.
    /// With a [`group`](Self::group) too, it is that of a forecast for a new group.
    pub fn time(self, column: &str) -> Self {
        Self { time: Some(column.into()), ..self }
    }

    /// Leaves a column out.
    pub fn ignore(self, column: &str) -> Self {
        self.with(column, Role::Ignored)
    }

    /// Uses a column as numbers or dates, even if it looks like a row counter.
    pub fn numeric(self, column: &str) -> Self {
        self.with(column, Role::Numeric)
    }

    /// Uses a column as categories, even if they are numbers.
    pub fn categorical(self, column: &str) -> Self {
        self.with(column, Role::Categorical)
    }

    fn with(mut self, column: &str, role: Role) -> Self {
        self.roles.push((column.into(), role));
        self
    }

    /// The columns' positions.
    pub(crate) fn locate(&self, rows: &Rows) -> Result<Positions> {
        let find = |name: &str| rows.find(name);
        let (target, mut roles) = (find(&self.target)?, HashMap::new());
        let (group, time) = (self.group.as_deref().map(find), self.time.as_deref().map(find));
        let (group, time) = (group.transpose()?, time.transpose()?);
        ensure!(
            ![group, time].contains(&Some(target)),
            "{:?} is the target, so it cannot choose the validation rows; name another column",
            self.target
        );
        for (name, role) in &self.roles {
            let position = find(name)?;
            ensure!(
                position != target,
                "{name:?} is the target, so it cannot be an input or be left out; use --task to say what it holds"
            );
            let earlier = roles.insert(position, *role);
            ensure!(
                earlier.is_none_or(|earlier| earlier == *role),
                "column {name:?} is given two roles; keep one"
            );
        }
        Ok(Positions { target, group, time, roles })
    }
}

pub(crate) struct Positions {
    pub target: usize,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub roles: HashMap<usize, Role>,
}
