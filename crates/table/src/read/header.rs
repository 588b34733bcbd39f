//! Where a table starts, and what its columns are called.

use super::cell::{excerpt, fold, is_number};
use super::records::{Row, Separator};
use indexmap::IndexMap;
use std::collections::{BTreeMap, HashSet, VecDeque};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};

#[derive(Debug)]
pub(crate) struct Header {
    /// Each name as it is written, under its folded form.
    pub names: IndexMap<String, String>,
    /// Whether the names are only positions.
    pub numbered: bool,
    /// How many rows of titles came first.
    pub titles: usize,
    /// Whether each row starts with its name, in a column that the header does not have.
    pub row_names: bool,
    /// How many empty rows came first.
    pub empty_before: u64,
}

/// The position of the header among `rows`, and how many `wanted` names it has.
pub(super) fn locate(rows: &VecDeque<Row>, wanted: &[&str]) -> Option<(usize, usize)> {
    let wanted: HashSet<_> = wanted.iter().map(|name| fold(name)).collect();
    let width = usual(rows.iter().map(Row::width));
    let found = |row: &Row| row.cells.iter().filter(|cell| wanted.contains(&fold(cell))).count();
    let is_wide =
        |row: &Row| 2 * row.filled() > width || (row.filled() + 1 == width && found(row) > 0);
    let mut wide = rows.iter().enumerate().filter(|(_, row)| is_wide(row) || row.fault.is_some());
    // A long title can look like a header, but once there are numbers the data has begun.
    let first = wide.next().or(rows.iter().enumerate().next())?;
    let later = wide.take_while(|(_, row)| !row.cells.iter().any(is_number));
    let candidates = [first].into_iter().chain(later).map(|(at, row)| (at, found(row)));
    let stands_apart =
        |at: usize| rows.get(at + 1).is_some_and(|next| next.empty_before > rows[at].empty_before);
    let is_title = |at: usize| {
        2 * rows[at].filled() <= width || (rows[at].width() < width && stands_apart(at))
    };
    candidates.min_by_key(|&(at, found)| (std::cmp::Reverse(found), is_title(at)))
}

/// The width that most cells are in a row of.
pub(super) fn usual(widths: impl Iterator<Item = usize>) -> usize {
    let mut cells = BTreeMap::new();
    widths.for_each(|width| *cells.entry(width).or_insert(0) += width);
    cells.into_iter().max_by_key(|&(_, cells)| cells).map_or(0, |(width, _)| width)
}

/// Whether the rows below the `header` each have one more cell, which names them, as R writes a table.
fn has_row_names(rows: &VecDeque<Row>, header: usize, separator: Separator) -> bool {
    let (width, rows) = (rows[header].cells.len() + 1, || rows.range(header + 1..));
    let names: Vec<_> = rows().filter_map(|row| row.cells.get(0)).collect();
    // An unquoted decimal comma also adds a cell, so among commas a number has to count the rows.
    let counts = |from: usize| names.iter().zip(from..).all(|(name, row)| name.parse() == Ok(row));
    let are_names = counts(0)
        || counts(1)
        || names.len() > 1
            && (separator != Separator::Byte(b',') || !names.iter().any(|name| is_number(name)));
    are_names
        && rows().any(|row| row.width() == width)
        && rows().filter(|row| row.cells.len() != width).count() * 10 < names.len()
        && names.iter().collect::<HashSet<_>>().len() == names.len()
}

impl Header {
    /// Removes the header and any titles from the first `rows`. An error follows the file's name.
    pub(super) fn take(
        rows: &mut VecDeque<Row>,
        wanted: &[&str],
        numbered: bool,
        separator: Separator,
    ) -> Result<Self> {
        let (at, _) =
            locate(rows, wanted).ok_or_else(|| error!("is empty; give a table with rows"))?;
        // In a wrong encoding no header is found, and the first row shows why.
        let top = if numbered { 0 } else { at };
        if let Some(fault) = rows.iter().take(top + 1).find_map(|row| row.fault.as_ref()) {
            bail!("cannot be read, at {fault}")
        }
        if numbered {
            let cells = usual(rows.iter().map(|row| row.cells.len()));
            let is_title = |row: &&Row| row.cells.len() < cells && !row.cells.iter().any(is_number);
            let titles = rows.iter().take_while(is_title).count();
            rows.drain(..titles);
            let width = rows.iter().filter(|row| row.cells.len() == cells).map(Row::width).max();
            let empty_before = rows.front().map_or(0, |row| row.empty_before);
            return Ok(Self { titles, empty_before, ..Self::numbered(width.unwrap_or(0)) });
        }
        let mut names = IndexMap::new();
        let (row, row_names) = (&rows[at], has_row_names(rows, at, separator));
        let cells = row_names.then_some("").into_iter().chain(row.cells.iter().take(row.width()));
        for (position, name) in (1..).zip(cells) {
            let name = if name.is_empty() { format!("column {position}") } else { name.into() };
            if let (earlier, Some(name)) = names.insert_full(fold(&name), name) {
                bail!(
                    "has the name {:?} for both column {} and column {position} on line {}; rename one, or pass --no-header if that line is data",
                    excerpt(&name),
                    earlier + 1,
                    row.line
                )
            }
        }
        let empty_before = row.empty_before;
        rows.drain(..=at);
        Ok(Self { names, numbered, titles: at, row_names, empty_before })
    }

    pub fn numbered(width: usize) -> Self {
        let names = (1..=width).map(|position| (position.to_string(), position.to_string()));
        Self {
            names: names.collect(),
            numbered: true,
            titles: 0,
            row_names: false,
            empty_before: 0,
        }
    }

    /// The position of a column. An error follows the file's name.
    pub fn find(&self, name: &str) -> Result<usize> {
        let (folded, width) = (fold(name), self.names.len());
        if let Some(position) = self.names.get_index_of(&folded) {
            return Ok(position);
        }
        ensure!(
            !self.numbered,
            "has no column {name:?}; without a header, give a position from 1 to {width}"
        );
        let likeness = |known: &str| strsim::jaro_winkler(excerpt(known), excerpt(&folded));
        let nearest = self.names.iter().max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)));
        let names = list(self.names.values().map(|name| excerpt(name)));
        let remedy = match nearest {
            _ if self.names.keys().filter(|name| is_number(name)).count() * 3 > width => {
                "its first row looks like data, so pass --no-header and give positions from 1"
                    .into()
            }
            Some((known, name)) if likeness(known) > 0.75 => {
                format!("did you mean {:?}?", excerpt(name))
            }
            _ if width == 1 => {
                format!("its only column is {names}, so pass --delimiter if it has more")
            }
            _ => format!("its columns are {names}"),
        };
        bail!("has no column {:?}; {remedy}", excerpt(name))
    }
}
