//! A whole table, read and typed.

use crate::cell::{Scale, excerpt};
use crate::column::{Cells, Values};
use crate::frame::Frame;
use crate::read::{Csv, Rows};
use crate::target::{Target, Task};
use std::collections::HashMap;
use std::fmt;
use tealight_core::Result;
use tealight_core::internal::{ensure, error, printable};

/// The column to predict, and anything else that should not be left to inference.
///
/// ```
/// # use tealight_table::{Columns, Task};
/// let columns = Columns::predicting("stars").task(Task::Classify).categorical("postcode").ignore("price");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Columns {
    target: String,
    task: Option<Task>,
    roles: Vec<(String, Role)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Ignored,
    Numeric,
    Categorical,
}

impl Columns {
    /// Names are matched in any letter case. Without a header they are positions from `1`.
    pub fn predicting(target: &str) -> Self {
        Self { target: target.into(), task: None, roles: Vec::new() }
    }

    /// Otherwise text, two values, or a few whole numbers in a run from -1, 0 or 1 are classes.
    pub fn task(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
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

    /// The target's position, and the roles by position.
    fn locate(&self, rows: &Rows) -> Result<(usize, HashMap<usize, Role>)> {
        let find = |name| rows.header.find(name).map_err(|cause| error!("{} {cause}", rows.name));
        let (target, mut roles) = (find(&self.target)?, HashMap::new());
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
        Ok((target, roles))
    }
}

/// A table in memory, ready to [`train`](Self::train) on. It prints as what was inferred.
#[derive(Debug)]
pub struct Table {
    pub(crate) name: String,
    /// The names of all the file's columns, and whether they are only positions.
    pub(crate) names: Vec<String>,
    pub(crate) numbered: bool,
    /// Each with its position in `names`.
    pub(crate) inputs: Vec<(usize, Values)>,
    pub(crate) target: Target,
    pub(crate) target_position: usize,
    /// The line that each row starts on.
    pub(crate) lines: Vec<u64>,
    notices: Vec<String>,
}

impl Table {
    /// Reads the whole file, and works out what each column holds.
    pub fn read(csv: Csv, columns: &Columns) -> Result<Self> {
        let rows = csv.start(&[&columns.target])?;
        let (target, roles) = columns.locate(&rows)?;
        let role = |position: usize| roles.get(&position).copied();
        let frame = Frame::gather(rows, |position| role(position) != Some(Role::Ignored))?;
        let (cells, scales) = (&frame.columns, &frame.scales);
        let placed = |cause| error!("{}, {cause}", frame.name);

        let mut table = Self {
            name: frame.name.clone(),
            names: frame.header.names.values().cloned().collect(),
            numbered: frame.header.numbered,
            inputs: Vec::new(),
            target: Target::new(
                &cells[target],
                columns.task,
                frame.convention(target, Scale::Number),
            )
            .map_err(placed)?,
            target_position: target,
            lines: frame.lines.clone(),
            notices: Vec::new(),
        };
        table.note_rows(frame.header.titles, &cells[target]);
        let alone =
            cells.len() == 2 + roles.values().filter(|&&role| role == Role::Ignored).count();
        for (position, cells) in
            cells.iter().enumerate().filter(|&(position, _)| position != target)
        {
            let (name, role) = (excerpt(&cells.name), role(position));
            let scale = match role {
                Some(Role::Ignored) => continue,
                Some(Role::Categorical) => None,
                Some(Role::Numeric) => scales[position].or(Some(Scale::Number)),
                None => scales[position],
            };
            let otherwise = format!(", or --categorical {name:?} if the column holds categories");
            let values = match scale {
                Some(scale) => cells
                    .quantities(scale, frame.convention(position, scale), &otherwise)
                    .map_err(placed)?,
                None => cells.categories(),
            };
            let flag = if scale.is_some() { "--numeric" } else { "--categorical" };
            // A counter that is the only input is what the user means to learn from.
            match values
                .identifies_rows(name)
                .filter(|_| role.is_none() && !(alone && scale.is_some()))
            {
                _ if values.is_constant() => {
                    table.notices.push(format!("left out {name:?}: it is the same in every row"))
                }
                Some(reason) => {
                    table.notices.push(format!("left out {name:?}: {reason} ({flag} keeps it)"))
                }
                None => {
                    values.check_limit(name).map_err(placed)?;
                    table.inputs.push((position, values));
                }
            }
        }
        ensure!(
            !table.inputs.is_empty(),
            "{} has no column to learn from besides the target; add one{}",
            table.name,
            table.notices.iter().take(3).map(|notice| format!("; {notice}")).collect::<String>()
        );
        Ok(table)
    }

    fn note_rows(&mut self, titles: usize, target: &Cells) {
        if titles > 0 {
            self.notices.push(format!("skipped {titles} line(s) of title above the table"));
        }
        let unlabelled = self.lines.len() - self.target.known_rows().len();
        if unlabelled > 0 {
            self.notices.push(format!("left out {unlabelled} row(s) that have no target"));
        }
        let spellings = target.variety() - usize::from(unlabelled > 0);
        if self.task() == Task::Classify && spellings > self.target.classes.len() {
            let classes = self.target.classes.len();
            self.notices.push(format!("the target's {spellings} spellings make {classes} classes, since letter case and spacing do not count"));
        }
    }

    /// The task that was given or inferred.
    pub fn task(&self) -> Task {
        self.target.task()
    }

    /// What was left out or merged, each as a line to show the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (rows, target) = (self.target.known_rows().len(), excerpt(&self.target.name));
        match self.task() {
            Task::Classify => {
                write!(f, "{rows} rows; classify {target:?} as {}", self.target.class_list())?
            }
            Task::Regress => write!(f, "{rows} rows; regress {target:?}")?,
        }
        let name = |position: usize| printable(excerpt(&self.names[position]));
        let width = self
            .inputs
            .iter()
            .map(|(position, _)| name(*position).chars().count())
            .max()
            .unwrap_or(0);
        for (position, values) in &self.inputs {
            let missing = values.missing();
            write!(f, "\n  {:width$}  ", name(*position))?;
            match values {
                Values::Quantities { scale, .. } => write!(f, "{scale}")?,
                Values::Categories { keys, .. } => {
                    write!(f, "{} categories", keys.len() - usize::from(missing > 0))?
                }
            }
            if missing > 0 {
                write!(f, ", {missing} missing")?;
            }
        }
        Ok(())
    }
}
