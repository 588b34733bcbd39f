//! Where a table starts, and what its columns are called.

use super::records::{Records, Row};
use crate::cell::{Scale, excerpt, fold};
use indexmap::IndexMap;
use std::collections::{BTreeMap, HashSet, VecDeque};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};

/// The sniffer's time grows with its sample, and its answer hardly improves past this.
const SNIFFED_BYTES: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct Header {
    /// Each name as it is written, under its folded form.
    pub names: IndexMap<String, String>,
    /// Whether the names are only positions.
    pub numbered: bool,
    /// How many rows of titles came first.
    pub titles: usize,
}

/// The separator under which the header has the most `wanted` names. In a tie, the sniffer's.
pub(super) fn delimiter(sample: &[u8], wanted: &[&str]) -> u8 {
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(&sample[..sample.len().min(SNIFFED_BYTES)]);
    let sniffed = sniffed.map_or(b',', |found| found.dialect.delimiter);
    // A title or decimal commas can mislead the sniffer, but not about the names.
    let names_found = |delimiter: u8| {
        let mut records = Records::new(sample, delimiter, !sample.contains(&b'\n'));
        let rows = std::iter::from_fn(|| records.next().ok()?).take(super::SAMPLE_LINES).collect();
        locate(&rows, wanted).map_or(0, |(_, found)| found)
    };
    [b'|', b'\t', b';', b',', sniffed]
        .into_iter()
        .max_by_key(|&d| names_found(d))
        .unwrap_or(sniffed)
}

/// The position of the header among `rows`, and how many `wanted` names it has.
fn locate(rows: &VecDeque<Row>, wanted: &[&str]) -> Option<(usize, usize)> {
    let wanted: HashSet<_> = wanted.iter().map(|name| fold(name)).collect();
    let width = usual(rows.iter().map(Row::width));
    let mut wide = rows.iter().enumerate().filter(|(_, row)| 2 * row.filled() > width);
    // A long title can look like a header, but once there are numbers the data has begun.
    let first = wide.next().or(rows.iter().enumerate().next())?;
    let later = wide.take_while(|(_, row)| !row.cells.iter().any(|cell| Scale::Number.fits(cell)));
    let found = |row: &Row| row.cells.iter().filter(|cell| wanted.contains(&fold(cell))).count();
    let candidates = [first].into_iter().chain(later).map(|(at, row)| (at, found(row)));
    candidates.min_by_key(|&(_, found)| std::cmp::Reverse(found))
}

/// The width that most cells are in a row of.
fn usual(widths: impl Iterator<Item = usize>) -> usize {
    let mut cells = BTreeMap::new();
    widths.for_each(|width| *cells.entry(width).or_insert(0) += width);
    cells.into_iter().max_by_key(|&(_, cells)| cells).map_or(0, |(width, _)| width)
}

impl Header {
    /// Removes the header and any titles from the first `rows`. An error follows the file's name.
    pub(super) fn take(rows: &mut VecDeque<Row>, wanted: &[&str], numbered: bool) -> Result<Self> {
        let (at, _) =
            locate(rows, wanted).ok_or_else(|| error!("is empty; give a table with rows"))?;
        if numbered {
            let cells = usual(rows.iter().map(|row| row.cells.len()));
            let is_title = |row: &&Row| {
                row.cells.len() < cells && !row.cells.iter().any(|cell| Scale::Number.fits(cell))
            };
            let titles = rows.iter().take_while(is_title).count();
            rows.drain(..titles);
            let width = rows.iter().filter(|row| row.cells.len() == cells).map(Row::width).max();
            return Ok(Self { titles, ..Self::numbered(width.unwrap_or(0)) });
        }
        let mut names = IndexMap::new();
        let row = &rows[at];
        for (position, name) in (1..).zip(row.cells.iter().take(row.width())) {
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
        rows.drain(..=at);
        Ok(Self { names, numbered, titles: at })
    }

    pub fn numbered(width: usize) -> Self {
        let names = (1..=width).map(|position| (position.to_string(), position.to_string()));
        Self { names: names.collect(), numbered: true, titles: 0 }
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
            _ if self.names.keys().filter(|name| Scale::Number.fits(name)).count() * 3 > width => {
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
