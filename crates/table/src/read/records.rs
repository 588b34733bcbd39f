//! Text cut into rows of trimmed cells, each with its line number.

use crate::limits;
use csv::{ByteRecord, StringRecord};
use std::collections::VecDeque;
use std::io::{self, Read};
use tealight_core::internal::{bail, ensure, error};
use tealight_core::{Error, Result};

/// How many lines show a file's separator, header and conventions.
pub(super) const SAMPLE_LINES: usize = 200;

/// What stands between two cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Separator {
    Byte(u8),
    /// Any run of spaces.
    Spaces,
    /// A run of two spaces or more, so that a cell can hold single ones.
    Gaps,
}

impl Separator {
    pub fn byte(self) -> u8 {
        if let Self::Byte(byte) = self { byte } else { b' ' }
    }
}

/// A row with at least one cell filled, or with a fault.
#[derive(Debug)]
pub(crate) struct Row {
    pub line: u64,
    pub cells: StringRecord,
    /// How many empty rows the file has before this one.
    pub empty_before: u64,
    /// Why it cannot be read, starting with its line. Its cells are then only those before the fault.
    pub fault: Option<Error>,
    /// Whether nothing after the fault can be read either.
    pub is_fatal: bool,
}

impl Row {
    /// The number of cells up to the last one that is filled.
    pub fn width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| cell.is_empty()).count()
    }

    /// A cell's text, which is empty if the row stops before it.
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).unwrap_or("")
    }

    /// The first cell that is filled.
    pub fn first(&self) -> &str {
        self.cells.iter().find(|cell| !cell.is_empty()).unwrap_or("")
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub(super) struct Records<'a> {
    reader: csv::Reader<Feed<'a>>,
    pub separator: Separator,
    raw: ByteRecord,
    /// The empty rows so far.
    pub empty: u64,
    failed: bool,
}

/// The text as the parser gets it: with a bound on one row, and a last line that is ended.
struct Feed<'a> {
    text: Box<dyn Read + 'a>,
    /// Whether lines end in a carriage return alone.
    lone_returns: bool,
    in_row: usize,
    ended: bool,
}

/// Whether more of the lines in `sample` end in a carriage return alone than in a line feed.
pub(super) fn has_lone_returns(sample: &[u8]) -> bool {
    let lone = sample.windows(2).filter(|pair| pair[0] == b'\r' && pair[1] != b'\n').count();
    let feeds = sample.iter().filter(|&&byte| byte == b'\n').count();
    lone > feeds || feeds == 0
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_row > limits::ROW_BYTES {
            let limit = limits::ROW_BYTES;
            return Err(io::Error::other(format!(
                "the row is past the limit of {limit} bytes; look for a quote that is never closed"
            )));
        }
        let len = self.text.read(buffer)?;
        for at in 0..if self.lone_returns { len } else { 0 } {
            if buffer[at] == b'\r' && buffer[..len].get(at + 1) != Some(&b'\n') {
                buffer[at] = b'\n';
            }
        }
        (self.in_row, self.ended) = (self.in_row + len, len == 0);
        Ok(len)
    }
}

impl<'a> Records<'a> {
    pub fn new(text: impl Read + 'a, separator: Separator, lone_returns: bool) -> Self {
        let text = Box::new(text.chain(&b"\n"[..]));
        // With CRLF as the terminator, the parser's line numbers would lag by one.
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator.byte())
            .terminator(csv::Terminator::Any(b'\n'))
            .from_reader(Feed { text, lone_returns, in_row: 0, ended: false });
        Self { reader, separator, raw: ByteRecord::new(), empty: 0, failed: false }
    }

    pub fn sample(&mut self) -> VecDeque<Row> {
        std::iter::from_fn(|| self.next()).take(SAMPLE_LINES).collect()
    }

    /// The next row that is not empty.
    pub fn next(&mut self) -> Option<Row> {
        // Blank lines count as empty rows only once another row follows them.
        let mut blank = 0;
        while !self.failed {
            self.reader.get_mut().in_row = 0;
            let (before, mut cells) = (self.reader.position().line(), StringRecord::new());
            let (line, outcome) = match self.reader.read_byte_record(&mut self.raw) {
                Ok(false) => return None,
                Ok(true) => self.parse(&mut cells),
                Err(cause) => {
                    self.failed = true;
                    (before, Err(error!("{cause}")))
                }
            };
            blank += line.saturating_sub(before);
            let fault = outcome.err().map(|cause| error!("line {line}: {cause}"));
            let empty_before = self.empty + blank;
            let row = Row { line, cells, empty_before, fault, is_fatal: self.failed };
            match (row.width() > 0 || row.fault.is_some(), row.cells.len()) {
                (true, _) => {
                    self.empty = empty_before;
                    return Some(row);
                }
                (false, 0 | 1) => blank += 1,
                (false, _) => self.empty += 1,
            }
        }
        None
    }

    /// Fills in the cells of the record that was just read, and gives its line.
    fn parse(&mut self, cells: &mut StringRecord) -> (u64, Result<()>) {
        // Every line is ended, so only an open quote makes a row run into the end of the text.
        self.failed = self.reader.get_ref().ended;
        let breaks = self.raw.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        let line = self.reader.position().line() - breaks - u64::from(!self.failed);
        *cells = StringRecord::with_capacity(
            self.raw.as_slice().len(),
            self.raw.len().min(limits::COLUMNS),
        );
        match self.cells(cells) {
            Ok(()) if self.failed => {
                (line, Err(error!("a quote opens here and is never closed; close it or remove it")))
            }
            outcome => (line, outcome),
        }
    }

    fn cells(&self, cells: &mut StringRecord) -> Result<()> {
        let mut raw = self.raw.iter().map(text);
        while let Some(cell) = raw.next().transpose()? {
            if cell.trim().is_empty() && !matches!(self.separator, Separator::Byte(_)) {
                continue;
            } else if self.separator == Separator::Gaps {
                let rest = raw.by_ref().take_while(|word| !matches!(word, Ok("")));
                let words: Result<Vec<_>> = [Ok(cell)].into_iter().chain(rest).collect();
                cells.push_field(words?.join(" ").trim());
            } else if cell.starts_with(' ') && cell.trim_start().starts_with('"') {
                // The parser takes a quote after a space for text, as in `1, "a, b"`.
                let mut whole = cell.to_owned();
                let mut quotes = cell.matches('"').count();
                while let Some(more) =
                    (quotes % 2 == 1).then(|| raw.next()).flatten().transpose()?
                {
                    quotes += more.matches('"').count();
                    whole.extend([self.separator.byte().into()].into_iter().chain(more.chars()));
                }
                let inner = whole.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                cells.push_field(inner.unwrap_or(&whole).replace("\"\"", "\"").trim());
            } else if cells.len() < limits::COLUMNS || !cell.trim().is_empty() {
                cells.push_field(cell.trim());
            }
            ensure!(
                cells.len() <= limits::COLUMNS,
                "the row is past the limit of {} columns; keep fewer",
                limits::COLUMNS
            );
        }
        Ok(())
    }
}

fn text(cell: &[u8]) -> Result<&str> {
    ensure!(
        cell.len() <= limits::CELL_BYTES,
        "a cell is past the limit of {} bytes; shorten it, or look for a quote that is never closed",
        limits::CELL_BYTES
    );
    match std::str::from_utf8(cell) {
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => bail!(
            "the text is not UTF-8; name its encoding, as in --encoding windows-1252 or --encoding utf-16le"
        ),
    }
}
