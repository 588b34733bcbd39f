//! A whole file's cells by column, before any column has a role.

use super::cells::Cells;
use super::values::{Categories, Quantities};
use crate::limits;
use crate::read::cell::{Convention, Scale, Signs, excerpt};
use crate::read::{Csv, Header, Notation, Rows};
use tealight_core::Result;
use tealight_core::internal::{ensure, error};

const MOST_GLANCED: usize = 8;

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
    /// The scale that each column is on, if any, and what its cells show of the convention.
    scales: Vec<Option<(Scale, Signs)>>,
    /// What all the columns of numbers show together, and all those of dates.
    in_file: [Convention; 2],
    has_semicolons: bool,
    /// The line that each row starts on.
    pub(crate) lines: Vec<u64>,
    pub(crate) notices: Vec<String>,
}

impl Frame {
    /// Reads the whole file. It needs no file system, thread or clock.
    pub fn read(csv: Csv) -> Result<Self> {
        Self::gather(csv.start(&[], &Notation::default())?, |_| true)
    }

    /// Of the columns that are not `used`, the first few are read in brief, since an id or a date
    /// still tells which rows belong together. The rest are left empty.
    pub(crate) fn gather(mut rows: Rows, used: impl Fn(usize) -> bool) -> Result<Self> {
        let mut columns: Vec<_> =
            rows.header().names.values().map(|name| Cells::new(name)).collect();
        let (wanted, mut glanced): (Vec<_>, Vec<_>) = (0..columns.len()).partition(|&at| used(at));
        glanced.truncate(MOST_GLANCED);
        let mut lines = Vec::new();
        while let Some(mut row) = rows.next() {
            row.fault.take().map_or(Ok(()), Err)?;
            for &at in &wanted {
                let text = rows
                    .text(&row, at)
                    .map_err(|cause| rows.fault(&row, &columns[at].name, cause))?;
                columns[at].push(text, row.line);
            }
            glanced.iter().for_each(|&at| columns[at].push(excerpt(row.cell(at)), row.line));
            lines.push(row.line);
            ensure!(
                lines.len() * wanted.len() <= limits::CELLS,
                "{}, line {}: the table is past the limit of {} cells; train on a sample of its rows",
                rows.name,
                row.line,
                limits::CELLS
            );
        }
        ensure!(!lines.is_empty(), "{} has a header but no rows; add some", rows.name);
        if rows.body.began_with_total(lines[0]) {
            wanted.iter().chain(&glanced).for_each(|&at| columns[at].remove(0));
            lines.remove(0);
        }
        let (notices, has_semicolons) = (rows.notices().collect(), rows.has_semicolons());
        let Rows { name, notation, body, .. } = rows;
        let header = body.into_header();
        let with_signs =
            |cells: &Cells| cells.scale().map(|scale| (scale, scale.signs(cells.texts())));
        let scales: Vec<_> = columns.iter().map(with_signs).collect();
        let in_file = [Scale::Number, Scale::Date].map(|scale| {
            let signs = wanted
                .iter()
                .filter_map(|&at| scales[at])
                .filter(|own| own.0 == scale)
                .map(|own| own.1);
            signs.sum::<Signs>().convention()
        });
        Ok(Self {
            name,
            header,
            notation,
            columns,
            scales,
            in_file,
            has_semicolons,
            lines,
            notices,
        })
    }

    pub(crate) fn scale(&self, position: usize) -> Option<Scale> {
        self.scales[position].map(|(scale, _)| scale)
    }

    /// A column as quantities. An error names the cell, and ends in `otherwise` if it is a word.
    pub(crate) fn quantities(
        &self,
        position: usize,
        scale: Scale,
        otherwise: &str,
    ) -> Result<Quantities> {
        let cells = &self.columns[position];
        let signs = match self.scales[position] {
            Some((own, signs)) if own == scale => signs,
            _ => scale.signs(cells.texts()),
        };
        let in_file = self.in_file.get(scale as usize).copied().flatten();
        let convention = self.notation.convention(scale).or(signs.convention()).or(in_file);
        let form = cells.form(scale, convention, self.has_semicolons);
        let form = form
            .map_err(|cause| error!("{}, column {:?}: {cause}", self.name, excerpt(&cells.name)))?;
        cells
            .quantities(form, &self.notation, otherwise)
            .map_err(|cause| error!("{}, {cause}", self.name))
    }

    pub(crate) fn categories(&self, position: usize) -> Categories {
        self.columns[position].categories(&self.notation)
    }

    /// The columns' names, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.names.values().map(String::as_str)
    }

    /// The names of the columns that hold numbers.
    pub fn numeric_names(&self) -> impl Iterator<Item = &str> {
        let columns = self.names().enumerate();
        columns.filter(|&(at, _)| self.scale(at) == Some(Scale::Number)).map(|(_, name)| name)
    }

    /// A column's number in each row, or none where it is missing. An error names the cell.
    ///
    /// Dates are days since 1970, and times are days too.
    pub fn numbers(&self, column: &str) -> Result<Vec<Option<f64>>> {
        let position = self.find(column)?;
        let rows =
            self.quantities(position, self.scale(position).unwrap_or(Scale::Number), "")?.rows;
        Ok(rows.into_iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect())
    }

    /// A column's text in each row, or none where it is missing.
    ///
    /// Texts that differ only in letter case or spacing are all given as the first was spelled.
    pub fn texts(&self, column: &str) -> Result<Vec<Option<String>>> {
        let Categories { keys, spellings, rows } = self.categories(self.find(column)?);
        let text = |place: usize| (!keys[place].is_empty()).then(|| spellings[place].clone());
        Ok(rows.iter().map(|&place| text(place as usize)).collect())
    }

    /// What was left out or assumed, each as a line to show the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    fn find(&self, column: &str) -> Result<usize> {
        self.header.find(column).map_err(|cause| error!("{} {cause}", self.name))
    }
}
