//! A table's body: its rows of data, without the titles, headers, totals, notes and side blocks
//! that are published around them. Training and prediction both take their rows from here.

pub(super) mod head;
mod joins;
mod notes;
mod totals;

pub(crate) use totals::is_label as is_word_for_total;

use super::header::Header;
use super::records::{Records, Row, SAMPLE_LINES, Separator};
use head::Head;
use notes::Margin;
use std::collections::VecDeque;
use tealight_core::Result;
use tealight_core::internal::{bail, list};
use totals::Totals;

/// Why a line is not taken as it stands.
#[derive(Clone, Copy)]
enum Aside {
    Total,
    Note,
    Header,
    Side,
    Short,
}

/// What was done for each, and why: of one line, and of several.
const TOLD: [[&str; 3]; 5] = [
    ["left out", "it sums up the other rows", "they sum up other rows"],
    ["left out", "it is a note below the table", "they are notes below the table"],
    ["left out", "it repeats the header", "they repeat the header"],
    ["left out some cells of", "they lie beside the table", "they lie beside the table"],
    [
        "filled out",
        "it omits its last cells, which count as empty",
        "they omit their last cells, which count as empty",
    ],
];

pub(crate) struct Body<'a> {
    head: Head,
    records: Records<'a>,
    /// Rows that are read, and not yet judged.
    pub ahead: VecDeque<Row>,
    totals: Totals,
    /// For each kind of thing that was set aside, how many lines had it, and the first few.
    aside: [(usize, Vec<u64>); 5],
    /// The fewest cells that a row of the body has filled.
    narrowest: usize,
    margin: Margin,
    /// How many empty rows came before the body, and before the last row of it.
    empty: [u64; 2],
    /// Whether the last row was a total.
    after_total: bool,
    in_notes: bool,
}

impl<'a> Body<'a> {
    /// The header is known by the `wanted` names in it. An error follows the file's name.
    pub(super) fn find(
        mut records: Records<'a>,
        wanted: &[&str],
        numbered: bool,
        is_quoted: bool,
    ) -> Result<Self> {
        let mut rows = records.sample();
        let mut head = Head::take(&mut rows, wanted, numbered, records.separator, is_quoted)?;
        let above = std::mem::take(&mut head.above);
        let empty =
            above.last().filter(|_| !numbered).or(rows.front()).map_or(0, |row| row.empty_before);
        let mut body = Self {
            head,
            records,
            ahead: VecDeque::new(),
            totals: Totals::default(),
            aside: Default::default(),
            narrowest: usize::MAX,
            margin: Margin::default(),
            empty: [empty; 2],
            after_total: false,
            in_notes: false,
        };
        body.head.above = above.into_iter().filter_map(|row| body.crop(row)).collect();
        body.ahead = rows.into_iter().filter_map(|row| body.crop(row)).collect();
        Ok(body)
    }

    pub fn header(&self) -> &Header {
        &self.head.header
    }

    pub fn into_header(self) -> Header {
        self.head.header
    }

    pub fn separator(&self) -> Separator {
        self.records.separator
    }

    /// Gives a table without a header this many columns.
    pub fn set_width(&mut self, width: usize) {
        (self.head.header, self.head.span) = (Header::numbered(width), 0..width);
    }

    /// Says that a word such as `Total` is known as a category, and so is no sign of a total.
    pub fn expect_word_for_total(&mut self) {
        self.totals.word_is_data = true;
    }

    /// Whether the first row summed up the rest, once they have all been read. It is then told.
    pub fn began_with_total(&mut self, line: u64) -> bool {
        self.totals.first_is_one() && {
            self.set_aside(Aside::Total, line);
            true
        }
    }

    /// How many empty rows have been passed by below the header.
    pub fn empty_rows(&self) -> u64 {
        self.records.empty - self.empty[0]
    }

    /// What has been left out or assumed so far, each as a line to show the user.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let kinds = self.aside.iter().zip(TOLD);
        let told =
            kinds.filter_map(|((count, lines), [did, one, several])| match count - lines.len() {
                _ if *count == 0 => None,
                _ if *count == 1 => Some(format!("{did} line {}: {one}", lines[0])),
                0 => Some(format!("{did} lines {}: {several}", list(lines))),
                more => Some(format!("{did} lines {} and {more} more: {several}", list(lines))),
            });
        self.head.notices.iter().cloned().chain(told)
    }

    fn set_aside(&mut self, kind: Aside, line: u64) {
        let (count, lines) = &mut self.aside[kind as usize];
        *count += 1;
        lines.extend((lines.len() < 6).then_some(line));
    }

    fn width(&self) -> usize {
        self.head.span.len()
    }

    /// The row without what lies beside the table, if anything is left of it.
    fn crop(&mut self, mut row: Row) -> Option<Row> {
        let span = self.head.span.clone();
        // A separator in a cell pushes the next cells along. It leaves no gap, and lengthens the row.
        let is_beside = !self.head.header.numbered
            && row.width() > span.end
            && (row.cell(span.end).is_empty() || Some(row.cells.len()) == self.head.padded);
        if row.fault.is_some() || (span.start == 0 && !is_beside) {
            return Some(row);
        }
        if is_beside || row.cells.iter().take(span.start).any(|cell| !cell.is_empty()) {
            self.set_aside(Aside::Side, row.line);
        }
        let end = if is_beside { span.end } else { usize::MAX };
        row.cells = row.cells.iter().take(end).skip(span.start).collect();
        (row.width() > 0).then_some(row)
    }

    /// Reads on until this many rows wait, and tells whether the file has them.
    fn look_ahead(&mut self, count: usize) -> bool {
        while self.ahead.len() < count {
            let Some(row) = self.records.next() else { return false };
            let row = self.crop(row);
            self.ahead.extend(row);
        }
        true
    }

    /// The next row of data. Unless it has a fault, it has no cell past the last column.
    pub fn next(&mut self) -> Option<Row> {
        loop {
            self.look_ahead(1);
            let mut row = self.ahead.pop_front()?;
            if row.fault.is_some() {
                return Some(row);
            }
            match self.judge(&row) {
                Ok(Some(kind)) => self.set_aside(kind, row.line),
                outcome => {
                    row.fault = outcome.err();
                    return Some(row);
                }
            }
        }
    }

    /// What a row is, if it is not data.
    fn judge(&mut self, row: &Row) -> Result<Option<Aside>> {
        let width = self.width();
        if joins::repeats_header(row, &self.head.header, &self.head.above)? {
            return Ok(Some(Aside::Header));
        }
        joins::check_quotes(row, self.separator(), width)?;
        let is_at_foot = self.only_notes_follow();
        // Where the body has empty rows too, one more sets nothing apart.
        let [before_body, before_last] = self.empty;
        let stands_apart =
            self.after_total || before_body == before_last && row.empty_before > before_last;
        self.in_notes |= is_at_foot && self.margin.opens_notes(row, width, stands_apart);
        if self.in_notes {
            return Ok(Some(if totals::is_labelled(row) { Aside::Total } else { Aside::Note }));
        }
        let next = [self.ahead.front(), self.ahead.get(1)];
        self.after_total = row.width() <= width && self.totals.judge(row, width, next, is_at_foot);
        if self.after_total {
            return Ok(Some(Aside::Total));
        }
        self.check_length(row)?;
        if row.filled() > 1 {
            self.narrowest = self.narrowest.min(row.width());
        }
        self.margin.add(row, width);
        self.empty[1] = row.empty_before;
        Ok(None)
    }

    /// A row may omit its last cells where another row ends as early. Alone, it has more likely lost one.
    fn check_length(&mut self, row: &Row) -> Result<()> {
        let (width, length) = (self.width(), row.cells.len());
        if (row.width()..=length).contains(&width) {
            return Ok(());
        } else if length < width && matches!(self.separator(), Separator::Byte(_)) {
            let ends_early = |other: &Row| other.filled() > 1 && other.width() <= length;
            if self.narrowest <= length || self.ahead.iter().any(ends_early) {
                self.set_aside(Aside::Short, row.line);
                return Ok(());
            }
        }
        bail!(
            "line {}: the row has {} cells, but the table has {width} columns; correct the row, quote any cell that holds the separator, or pass --delimiter",
            row.line,
            if row.width() > width { row.width() } else { length }
        )
    }

    /// Whether the file ends soon, with nothing but notes and summaries.
    fn only_notes_follow(&mut self) -> bool {
        let (goes_on, width) = (self.look_ahead(SAMPLE_LINES), self.width());
        let is_summary = |row| notes::is_statistic(row) || totals::is_labelled(row);
        !goes_on && self.ahead.iter().all(|row| notes::could_be_one(row, width) || is_summary(row))
    }
}
