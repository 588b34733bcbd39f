//! What lies above and beside a table's body: titles, the rows of the header, and side blocks.

use crate::read::cell::{Scale, Written, fold, is_gap, is_number};
use crate::read::header::Header;
use crate::read::records::{Row, Separator};
use csv::StringRecord;
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ops::Range;
use tealight_core::Result;
use tealight_core::internal::{bail, error};

/// A survey's export has a row of ids, one of questions and one of settings.
const MOST_HEADER_ROWS: usize = 4;
/// How many of the rows above the body are known again, when each page repeats them.
const MOST_REPEATED: usize = 8;

pub(super) struct Head {
    pub header: Header,
    /// Which of a row's cells are the table's.
    pub span: Range<usize>,
    /// How many cells every row has, if they are all filled out to one length.
    pub padded: Option<usize>,
    /// The last rows above the body.
    pub above: Vec<Row>,
    pub notices: Vec<String>,
}

/// The width that most cells are in a row of.
pub(in crate::read) fn usual(widths: impl Iterator<Item = usize>) -> usize {
    let mut cells = BTreeMap::new();
    widths.for_each(|width| *cells.entry(width).or_insert(0) += width);
    cells.into_iter().max_by_key(|&(_, cells)| cells).map_or(0, |(width, _)| width)
}

/// The position of the header among `rows`, and how many `wanted` names it has.
pub(in crate::read) fn locate(rows: &VecDeque<Row>, wanted: &[&str]) -> Option<(usize, usize)> {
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

impl Head {
    /// Removes all that is above the body from the first `rows`, given whether each starts with a
    /// quote mark. An error follows the file's name.
    pub fn take(
        rows: &mut VecDeque<Row>,
        wanted: &[&str],
        numbered: bool,
        separator: Separator,
        is_quoted: bool,
    ) -> Result<Self> {
        let (at, _) =
            locate(rows, wanted).ok_or_else(|| error!("is empty; give a table with rows"))?;
        // In a wrong encoding no header is found, and the first row shows why.
        let top = if numbered { 0 } else { at };
        if let Some(fault) = rows.iter().take(top + 1).find_map(|row| row.fault.as_ref()) {
            bail!("cannot be read, at {fault}")
        }
        let (sample, mut notices) = (rows.make_contiguous(), Vec::new());
        let length = usual(sample.iter().map(|row| row.cells.len()));
        let (header, span, own) = if numbered {
            let is_title =
                |row: &&Row| row.cells.len() < length && !row.cells.iter().any(is_number);
            let titles = sample.iter().take_while(is_title).count();
            let whole = sample.iter().filter(|row| row.cells.len() == length);
            let width = whole.map(Row::width).max().unwrap_or(0);
            (Header::numbered(width), 0..width, titles..titles)
        } else {
            if has_row_names(&sample[at..], separator, is_quoted) {
                let cells = &mut sample[at].cells;
                *cells = StringRecord::from_iter([""].into_iter().chain(&*cells));
                notices.push("took the first cell of each row for its name, since the header is one cell short".into());
            }
            let wanted: HashSet<_> = wanted.iter().map(|name| fold(name)).collect();
            let span = span(&sample[at..], &wanted);
            let own = header_rows(sample, at, &span, &wanted);
            let cells = sample[own.clone()].iter();
            let cells = cells.map(|row| {
                span.clone()
                    .map(|column| {
                        Some(row.cell(column)).filter(|text| !is_rule(text)).unwrap_or("")
                    })
                    .collect()
            });
            let (first, last) = (sample[own.start].line, sample[own.end - 1].line);
            if own.len() > 1 {
                notices.push(format!("joined lines {first} to {last} into the columns' names"));
            }
            (Header::stacked(cells.collect(), first)?, span, own)
        };
        if own.start > 0 {
            notices.push(format!("skipped {} line(s) of title above the table", own.start));
        }
        let padded = Some(length).filter(|_| !numbered && rows[at].cells.len() == length);
        let above = rows.drain(..own.end).skip(own.end.saturating_sub(MOST_REPEATED)).collect();
        Ok(Self { header, span, padded, above, notices })
    }
}

/// Whether the rows below the first each have one more cell, which names them, as R writes a table.
fn has_row_names(rows: &[Row], separator: Separator, is_quoted: bool) -> bool {
    let (width, body) = (rows[0].cells.len() + 1, &rows[1..]);
    let names: Vec<_> = body.iter().map(|row| row.cell(0)).collect();
    let numbers: Option<Vec<u64>> = names.iter().map(|name| name.parse().ok()).collect();
    // An unquoted decimal comma also adds a cell, so among commas a number needs another sign.
    let is_plain = |numbers: Vec<u64>| {
        numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
            && (numbers.len() > 3 || numbers.first() <= Some(&1))
            || body
                .iter()
                .flat_map(|row| &row.cells)
                .any(|cell| cell.contains('.') && is_number(cell))
                && numbers.len() > 3
    };
    let are_names = numbers.is_some_and(is_plain)
        || names.len() > 1
            && (separator != Separator::Byte(b',')
                || is_quoted
                || !names.iter().any(|name| is_number(name)));
    are_names
        && body.iter().any(|row| row.width() > rows[0].width())
        && body.iter().filter(|row| row.cells.len() != width).count() * 10 < names.len()
        && names.iter().collect::<HashSet<_>>().len() == names.len()
}

/// The columns of the table whose header is the first row. Past an empty column with no name, a
/// block that few rows reach is a summary or a legend, unless one of its names is `wanted`.
fn span(rows: &[Row], wanted: &HashSet<String>) -> Range<usize> {
    let (header, body) = (&rows[0], &rows[1..]);
    let reach = |block: Range<usize>| {
        body.iter().filter(|row| block.clone().any(|at| !row.cell(at).is_empty())).count()
    };
    let is_full = |at: &usize| 2 * reach(*at..at + 1) > body.len();
    let last_full = (header.width()..header.cells.len()).rfind(is_full);
    // Longer rows may have been pushed along, so their last cells are not a column without a name.
    let last_full =
        last_full.filter(|_| usual(body.iter().map(|row| row.cells.len())) == header.cells.len());
    let columns = Vec::from_iter(0..last_full.map_or(header.width(), |at| at + 1));
    let is_empty = |&at: &usize| rows.iter().all(|row| row.cell(at).is_empty());
    let blocks =
        columns.split(is_empty).filter_map(|block| Some(*block.first()?..block.last()? + 1));
    let blocks: Vec<_> = blocks.map(|block| (reach(block.clone()), block)).collect();
    let most = blocks.iter().map(|block| block.0).max().unwrap_or(0);
    let is_table = |(reach, block): &(usize, Range<usize>)| {
        4 * reach >= 3 * most || block.clone().any(|at| wanted.contains(&fold(header.cell(at))))
    };
    // Empty columns at the left stay, so that the positions in columns' names are the file's.
    let start = blocks.iter().position(is_table).filter(|&first| first > 0);
    let end = blocks.iter().rfind(|block| is_table(block)).map_or(0, |block| block.1.end);
    start.map_or(0, |first| blocks[first].1.start)..end
}

/// The rows that name the columns, around the one `at` which the header was found.
fn header_rows(
    rows: &[Row],
    at: usize,
    span: &Range<usize>,
    wanted: &HashSet<String>,
) -> Range<usize> {
    let names: HashSet<_> = span.clone().map(|column| fold(rows[at].cell(column))).collect();
    let is_incomplete = names.len() < span.len()
        || (span.start + 1..span.end).any(|column| rows[at].cell(column).is_empty());
    let is_over = |above: &Row| {
        let is_asked_for = |cell: &str| {
            let cell = fold(cell) + " ";
            wanted.difference(&names).any(|name| format!("{name} ").starts_with(&cell))
        };
        above.empty_before == rows[at].empty_before
            && above.width() > span.start + 1
            && above.cells.len() >= span.end
            && (is_incomplete || above.cells.iter().any(is_asked_for))
    };
    let start = at - usize::from(at > 0 && is_over(&rows[at - 1]));
    let below = (at + 1..rows.len()).take(MOST_HEADER_ROWS - 1);
    let more = below.take_while(|&row| is_heading(&rows[row..], span, is_incomplete || start < at));
    start..at + 1 + more.count()
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Year,
    Number,
    /// A number with a unit, a date or a time.
    Measure,
}

fn kind(text: &str) -> Kind {
    match Written::of(text) {
        _ if text.parse().is_ok_and(|year: u16| (1900..2100).contains(&year)) => Kind::Year,
        Some(number) if number.unit.is_none() || number.is_plain() => Kind::Number,
        Some(_) => Kind::Measure,
        None if Scale::Date.fits(text) || Scale::Clock.fits(text) => Kind::Measure,
        None => Kind::Word,
    }
}

/// Whether a cell is only dashes, as a unit that is none or a rule under a name is.
fn is_rule(text: &str) -> bool {
    let inner = text.trim_matches(['[', ']', '(', ')']);
    !inner.is_empty() && inner.chars().all(|c| "-–—=".contains(c))
}

/// Whether the first row tells of the columns below it, with their units or the rest of their
/// names: hardly any of its cells is like those below, and some are plainly unlike them.
fn is_heading(rows: &[Row], span: &Range<usize>, is_expected: bool) -> bool {
    let (row, body) = (&rows[0], &rows[1..]);
    let (mut alike, mut foreign, mut strangers, mut blanks) = (0, 0, Vec::new(), 0);
    for column in span.clone() {
        let own = row.cell(column);
        let below: Vec<_> =
            body.iter().map(|row| row.cell(column)).filter(|text| !is_gap(text)).collect();
        if is_gap(own) || is_rule(own) {
            blanks += usize::from(
                (own.is_empty() || is_rule(own))
                    && 4 * below.len() > 3 * body.len()
                    && body.len() > 3,
            );
            continue;
        }
        let kinds: Vec<_> = below.iter().map(|text| kind(text)).collect();
        let count = |kind: Kind| kinds.iter().filter(|&&other| other == kind).count();
        let holds_words = 2 * count(Kind::Word) >= kinds.len();
        match kind(own) {
            _ if below.iter().any(|text| text.eq_ignore_ascii_case(own)) => alike += 1,
            Kind::Word if holds_words => {
                let variety = below.iter().collect::<HashSet<_>>().len();
                strangers.extend((4 * variety < below.len()).then_some(own));
            }
            Kind::Word => foreign += 1,
            // Such as `1000 t`, or a year under `Sales`.
            Kind::Measure if !holds_words && count(Kind::Measure) == 0 => foreign += 1,
            Kind::Year if is_expected && count(Kind::Year) * 10 < kinds.len() => foreign += 1,
            _ => alike += 1,
        }
    }
    // One odd cell alone may be a slip in the first row, and rare categories do come together.
    let repeats = strangers.iter().collect::<HashSet<_>>().len() < strangers.len();
    let is_odd = foreign > 0 || strangers.len() > 1 && (repeats || blanks > 0 || is_expected);
    let is_clear = match alike {
        0 => is_expected || foreign + strangers.len() + blanks > 1,
        // Another program may have numbered the rows, and this one with them.
        1 => foreign + strangers.len() > 2 && (foreign > 1 || repeats),
        _ => false,
    };
    let is_ruled = blanks > 1 && span.clone().all(|column| is_rule(row.cell(column)));
    row.fault.is_none() && (is_odd && is_clear || is_ruled)
}
