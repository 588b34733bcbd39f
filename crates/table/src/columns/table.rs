//! A whole table, read and typed.

use super::frame::Frame;
use super::roles::{Columns, Role, Task};
use super::splits::Splits;
use super::target::Target;
use super::values::Values;
use super::{doubts, infer};
use crate::read::cell::{Scale, excerpt};
use crate::read::{Aliases, Csv, Notation};
use std::fmt;
use tealight_core::Result;
use tealight_core::internal::{ensure, printable};

/// A table in memory, ready to [`train`](Self::train) on. It prints as what was inferred.
#[derive(Debug)]
pub struct Table {
    pub(crate) name: String,
    /// The names of all the file's columns, and whether they are only positions.
    pub(crate) names: Vec<String>,
    pub(crate) numbered: bool,
    pub(crate) aliases: Aliases,
    pub(crate) notation: Notation,
    /// Each with its position in `names`.
    pub(crate) inputs: Vec<(usize, Values)>,
    /// The other columns' positions, and why each is no input.
    pub(crate) left_out: Vec<(usize, String)>,
    pub(crate) target: Target,
    pub(crate) target_position: usize,
    pub(crate) splits: Splits,
    /// The line that each row starts on.
    pub(crate) lines: Vec<u64>,
    notices: Vec<String>,
}

impl Table {
    /// Reads the whole file, and works out what each column holds.
    pub fn read(csv: Csv, columns: &Columns) -> Result<Self> {
        let rows = csv.start(&[&columns.target], &Notation::default())?;
        let positions = columns.locate(&rows)?;
        let (target, group, time) = (positions.target, positions.group, positions.time);
        let role = |position: usize| positions.roles.get(&position).copied();
        let is_read =
            |at: usize| role(at) != Some(Role::Ignored) || [group, time].contains(&Some(at));
        let frame = Frame::gather(rows, is_read)?;
        let mut notices = frame.notices.clone();
        let targets = Target::new(&frame, target, columns, &mut notices)?;

        let (mut inputs, mut left_out, mut offered) = (Vec::new(), Vec::new(), Vec::new());
        for position in (0..frame.columns.len()).filter(|&position| position != target) {
            match role(position) {
                Some(Role::Ignored) => left_out.push((position, "--ignore names it".into())),
                None if group == Some(position) => {
                    left_out.push((position, "it gives the groups".into()))
                }
                _ => offered.push(position),
            }
        }
        for &position in &offered {
            let role = role(position).or((time == Some(position)).then_some(Role::Numeric));
            match infer::input(&frame, position, role, offered.len() == 1)? {
                Ok(values) => {
                    if let Values::Quantities(quantities) = &values {
                        let (cells, mark) =
                            (&frame.columns[position], doubts::mark(quantities, &frame.notation));
                        notices.extend(doubts::notices(cells, quantities));
                        notices.extend(mark.map(|mark| {
                            format!("in {:?}, {}", excerpt(&cells.name), doubts::about_mark(mark))
                        }));
                    }
                    inputs.push((position, values))
                }
                Err(reason) => {
                    let name = excerpt(&frame.columns[position].name);
                    notices.push(format!("left out {name:?}: {reason}"));
                    left_out.push((position, reason));
                }
            }
        }
        ensure!(
            !inputs.is_empty(),
            "{} has no column to learn from besides the target; add one{}",
            frame.name,
            notices.iter().take(3).map(|notice| format!("; {notice}")).collect::<String>()
        );
        Ok(Self {
            splits: Splits::new(&frame, &positions, &targets)?,
            names: frame.header.names.into_values().collect(),
            numbered: frame.header.numbered,
            aliases: frame.header.aliases,
            name: frame.name,
            notation: frame.notation,
            inputs,
            left_out,
            target: targets,
            target_position: target,
            lines: frame.lines,
            notices,
        })
    }

    /// The task that was given or inferred.
    pub fn task(&self) -> Task {
        self.target.task()
    }

    /// What was left out, merged or assumed, each as a line to show the user.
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
        match self.target.form.as_ref().map(|form| (form.scale, &form.unit)) {
            Some((Scale::Clock | Scale::Duration, _)) => write!(f, " in seconds")?,
            Some((_, Some(unit))) => write!(f, " in {unit:?}")?,
            _ => {}
        }
        let name = |position: usize| printable(excerpt(&self.names[position]));
        let width = self.inputs.iter().map(|(position, _)| name(*position).chars().count()).max();
        self.inputs.iter().try_for_each(|(position, values)| {
            write!(f, "\n  {:1$}  {values}", name(*position), width.unwrap_or(0))
        })
    }
}
