//! A whole file's cells by column, before any column has a role.

use crate::cell::{Convention, Scale};
use crate::column::{Cells, Values};
use crate::limits;
use crate::read::{Csv, Header, Notation, Rows};
use tealight_core::Result;
use tealight_core::internal::{ensure, error};

/// A file's columns, read as [`Table`](crate::Table) reads them, for a program that wants the values.
///
/// ```
/// # use tealight_table::{Csv, Frame};
/// let frame = Frame::read(Csv::from_reader(&b"mass;kind\n1,5;Pear\n?;PEAR\n"[..]))?;
/// assert!(frame.names().eq(["mass", "kind"]) && frame.numeric_names().eq(["mass"]));
/// assert_eq!(frame.numbers("mass")?, [Some(1.5), None]);
/// assert_eq!(frame.texts("kind")?, [Some("Pear".into()), Some("Pear".into())]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Frame {
    /// The file, for messages.
    pub(crate) name: String,
    pub(crate) header: Header,
    pub(crate) notation: Notation,
    pub(crate) columns: Vec<Cells>,
    /// The scale that each column is on, if any.
    pub(crate) scales: Vec<Option<Scale>>,
    /// What all the columns on each scale show together.
    in_file: [Convention; 2],
    /// The line that each row starts on.
    pub(crate) lines: Vec<u64>,
}

impl Frame {
    /// Reads the whole file. It needs no file system, thread or clock.
    pub fn read(csv: Csv) -> Result<Self> {
        Self::gather(csv.start(&[])?, |_| true)
    }

    /// Columns that are not `wanted` are left empty.
    pub(crate) fn gather(mut rows: Rows, wanted: impl Fn(usize) -> bool) -> Result<Self> {
        let mut columns: Vec<_> = rows.header.names.values().map(|name| Cells::new(name)).collect();
        let wanted: Vec<_> = (0..columns.len()).filter(|&position| wanted(position)).collect();
        let mut lines = Vec::new();
        while let Some(row) = rows.next()? {
            wanted
                .iter()
                .for_each(|&at| columns[at].push(rows.notation.present(&row.cells[at]), row.line));
            lines.push(row.line);
            ensure!(
                lines.len() * wanted.len() <= limits::CELLS,
                "{}, line {}: the table is past the limit of {} cells; train on a sample of its rows",
                rows.name,
                row.line,
                limits::CELLS
            );
        }
        let Rows { name, header, notation, .. } = rows;
        ensure!(!lines.is_empty(), "{name} has a header but no rows; add some");
        let scales: Vec<_> = columns.iter().map(Cells::scale).collect();
        let in_file = Scale::ALL.map(|scale| {
            let columns = columns.iter().zip(&scales).filter(|(_, own)| **own == Some(scale));
            scale.convention(columns.flat_map(|(cells, _)| cells.texts()))
        });
        Ok(Self { name, header, notation, columns, scales, in_file, lines })
    }

    pub(crate) fn convention(&self, position: usize, scale: Scale) -> Convention {
        let shown = || scale.convention(self.columns[position].texts());
        self.notation.convention(scale).or_else(shown).or(self.in_file[scale as usize])
    }

    /// The columns' names, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.names.values().map(String::as_str)
    }

    /// The names of the columns that hold numbers.
    pub fn numeric_names(&self) -> impl Iterator<Item = &str> {
        let columns = self.names().zip(&self.scales);
        columns.filter(|(_, scale)| **scale == Some(Scale::Number)).map(|(name, _)| name)
    }

    /// A column's number in each row, or none where it is missing. An error names the cell.
    pub fn numbers(&self, column: &str) -> Result<Vec<Option<f64>>> {
        let position = self.find(column)?;
        let convention = self.convention(position, Scale::Number);
        let values = self.columns[position].quantities(Scale::Number, convention, "");
        let Values::Quantities { rows, .. } =
            values.map_err(|cause| error!("{}, {cause}", self.name))?
        else {
            unreachable!()
        };
        Ok(rows.into_iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect())
    }

    /// A column's text in each row, or none where it is missing.
    ///
    /// Texts that differ only in letter case or spacing are all given as the first was spelled.
    pub fn texts(&self, column: &str) -> Result<Vec<Option<String>>> {
        let Values::Categories { spellings, rows, .. } =
            self.columns[self.find(column)?].categories()
        else {
            unreachable!()
        };
        let text = |&place: &u32| Some(spellings[place as usize].clone());
        Ok(rows.iter().map(|place| text(place).filter(|text| !text.is_empty())).collect())
    }

    fn find(&self, column: &str) -> Result<usize> {
        self.header.find(column).map_err(|cause| error!("{} {cause}", self.name))
    }
}
