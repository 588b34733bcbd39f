//! A whole table, read and typed.

use super::frame::Frame;
use super::infer;
use super::roles::{Columns, Positions, Role, Task};
use super::target::Target;
use super::values::Values;
use crate::read::cell::{Scale, excerpt};
use crate::read::{Csv, Notation};
use std::fmt;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, printable};

/// A table in memory, ready to [`train`](Self::train) on. It prints as what was inferred.
#[derive(Debug)]
pub struct Table {
    pub(crate) name: String,
    /// The names of all the file's columns, and whether they are only positions.
    pub(crate) names: Vec<String>,
    pub(crate) numbered: bool,
    pub(crate) notation: Notation,
    /// Each with its position in `names`.
    pub(crate) inputs: Vec<(usize, Values)>,
    /// The other columns' positions, and why each is no input.
    pub(crate) left_out: Vec<(usize, String)>,
    pub(crate) target: Target,
    pub(crate) target_position: usize,
    pub(crate) split: Split,
    /// The line that each row starts on.
    pub(crate) lines: Vec<u64>,
    notices: Vec<String>,
}

/// What chooses the rows that are held out together.
#[derive(Debug)]
pub(crate) enum Split {
    Rows,
    /// The column's name, and each row's group. A row without one is a group of its own.
    Groups(String, Vec<u32>),
    /// The column's name, and each row's time.
    Time(String, Vec<f64>),
}

impl Table {
    /// Reads the whole file, and works out what each column holds.
    pub fn read(csv: Csv, columns: &Columns) -> Result<Self> {
        let rows = csv.start(&[&columns.target], &Notation::default())?;
        let Positions { target, group, time, roles } = columns.locate(&rows)?;
        let role = |position: usize| roles.get(&position).copied();
        let is_read = |at: usize| role(at) != Some(Role::Ignored) || group.or(time) == Some(at);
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
                Ok(values) => inputs.push((position, values)),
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
            split: Split::new(&frame, group, time, &targets)?,
            names: frame.header.names.into_values().collect(),
            numbered: frame.header.numbered,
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

impl Split {
    fn new(
        frame: &Frame,
        group: Option<usize>,
        time: Option<usize>,
        target: &Target,
    ) -> Result<Self> {
        let name = |position: usize| excerpt(&frame.columns[position].name).to_owned();
        if let Some(position) = group {
            let groups = frame.categories(position);
            let own = |(row, &place): (usize, &u32)| match groups.keys[place as usize].is_empty() {
                true => (groups.keys.len() + row) as u32,
                false => place,
            };
            return Ok(Self::Groups(
                name(position),
                groups.rows.iter().enumerate().map(own).collect(),
            ));
        }
        let Some(position) = time else { return Ok(Self::Rows) };
        let times =
            frame.quantities(position, frame.scale(position).unwrap_or(Scale::Date), "")?.rows;
        if let Some(row) = target.known_rows().into_iter().find(|&row| times[row].is_nan()) {
            bail!(
                "{}, line {}, column {:?}: the time is missing, so --time cannot place the row; fill it in or remove the row",
                frame.name,
                frame.lines[row],
                name(position)
            )
        }
        Ok(Self::Time(name(position), times))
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
        if let Some(unit) = self.target.form.as_ref().and_then(|form| form.unit.as_ref()) {
            write!(f, " in {unit:?}")?;
        }
        let name = |position: usize| printable(excerpt(&self.names[position]));
        let width = self.inputs.iter().map(|(position, _)| name(*position).chars().count()).max();
        self.inputs.iter().try_for_each(|(position, values)| {
            write!(f, "\n  {:1$}  {values}", name(*position), width.unwrap_or(0))
        })
    }
}
