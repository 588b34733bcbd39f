//! Text cut into rows of trimmed cells, each with its line number.

use super::SAMPLE_LINES;
use crate::limits;
use csv::{ByteRecord, StringRecord};
use std::collections::VecDeque;
use std::io::{self, Read};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error};

/// A row with at least one cell filled.
#[derive(Debug)]
pub(crate) struct Row {
    pub line: u64,
    pub cells: StringRecord,
}

impl Row {
    /// The number of cells up to the last one that is filled.
    pub fn width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub(super) struct Records<'a> {
    reader: csv::Reader<Feed<'a>>,
    delimiter: char,
    raw: ByteRecord,
}

/// The text as the parser gets it: with a bound on one row, and a last line that is ended.
struct Feed<'a> {
    text: Box<dyn Read + 'a>,
    /// Whether lines end in a carriage return alone.
    lone_returns: bool,
    in_row: usize,
    ended: bool,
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
        if self.lone_returns {
            buffer[..len].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        (self.in_row, self.ended) = (self.in_row + len, len == 0);
        Ok(len)
    }
}

impl<'a> Records<'a> {
    pub fn new(text: impl Read + 'a, delimiter: u8, lone_returns: bool) -> Self {
        let text = Box::new(text.chain(&b"\n"[..]));
        // With CRLF as the terminator, the parser's line numbers would lag by one.
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .terminator(csv::Terminator::Any(b'\n'))
            .from_reader(Feed { text, lone_returns, in_row: 0, ended: false });
        Self { reader, delimiter: delimiter.into(), raw: ByteRecord::new() }
    }

    pub fn sample(&mut self) -> Result<VecDeque<Row>> {
        std::iter::from_fn(|| self.next().transpose()).take(SAMPLE_LINES).collect()
    }

    /// The next row that is not empty. An error starts with its line.
    pub fn next(&mut self) -> Result<Option<Row>> {
        loop {
            self.reader.get_mut().in_row = 0;
            let before = self.reader.position().line();
            if !self
                .reader
                .read_byte_record(&mut self.raw)
                .map_err(|cause| error!("line {before}: {cause}"))?
            {
                return Ok(None);
            }
            // Every line is ended, so only an open quote makes a row run into the end of the text.
            let open = self.reader.get_ref().ended;
            let breaks = self.raw.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
            let line = self.reader.position().line() - breaks - u64::from(!open);
            let row =
                Row { line, cells: self.cells().map_err(|cause| error!("line {line}: {cause}"))? };
            ensure!(
                !open,
                "line {line}: a quote opens here and is never closed; close it or remove it"
            );
            if row.width() > 0 {
                return Ok(Some(row));
            }
        }
    }

    fn cells(&self) -> Result<StringRecord> {
        let mut cells = StringRecord::with_capacity(
            self.raw.as_slice().len(),
            self.raw.len().min(limits::COLUMNS),
        );
        let mut raw = self.raw.iter().map(text);
        while let Some(cell) = raw.next().transpose()? {
            // The parser takes a quote after a space for text, as in `1, "a, b"`.
            if cell.starts_with(' ') && cell.trim_start().starts_with('"') {
                let mut whole = cell.to_owned();
                let mut quotes = cell.matches('"').count();
                while let Some(more) =
                    (quotes % 2 == 1).then(|| raw.next()).flatten().transpose()?
                {
                    quotes += more.matches('"').count();
                    whole.extend([self.delimiter].into_iter().chain(more.chars()));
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
        Ok(cells)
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
            "the text is not UTF-8; name its encoding, as in --encoding windows-1252 or --encoding utf-16le, or export it as CSV if it is a workbook"
        ),
    }
}
