//! From bytes to rows of cells under a header.

mod header;
mod records;

pub(crate) use header::Header;
pub(crate) use records::Row;

use crate::cell::{self, Convention, DateOrder, Decimal, Scale};
use crate::limits;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use records::Records;
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use tealight_core::internal::{bail, ensure, error};
use tealight_core::{Error, Result};

/// How many lines show a file's separator, header and conventions.
const SAMPLE_LINES: usize = 200;

/// A CSV file, and whatever cannot be told from its contents.
///
/// ```
/// # use tealight_table::{Csv, Decimal};
/// let csv = Csv::from_reader(&b"1,250;caf\xe9"[..]).no_header().encoding("latin1").decimal(Decimal::Comma);
/// ```
#[must_use]
pub struct Csv<'a> {
    bytes: Box<dyn Read + 'a>,
    name: String,
    no_header: bool,
    delimiter: Option<char>,
    encoding: Option<String>,
    notation: Notation,
}

/// What the user said about how cells are written.
#[derive(Debug, Default)]
pub(crate) struct Notation {
    decimal: Option<Decimal>,
    date_order: Option<DateOrder>,
    missing: Vec<String>,
}

impl Notation {
    pub fn convention(&self, scale: Scale) -> Convention {
        match scale {
            Scale::Number => self.decimal.map(|decimal| decimal == Decimal::Comma),
            Scale::Date => self.date_order.map(|order| order == DateOrder::MonthFirst),
        }
    }

    /// `text`, or nothing if it marks a missing cell.
    pub fn present<'t>(&self, text: &'t str) -> &'t str {
        let marked = self.missing.iter().any(|mark| mark.eq_ignore_ascii_case(text));
        if marked || cell::is_missing(text) { "" } else { text }
    }
}

impl<'a> Csv<'a> {
    /// The file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = format!("{:?}", path.as_ref());
        let file =
            std::fs::File::open(path).map_err(|cause| error!("cannot read {name}: {cause}"))?;
        Ok(Self { name, ..Self::from_reader(file) })
    }

    /// Standard input, bytes in memory or any other stream.
    pub fn from_reader(bytes: impl Read + 'a) -> Self {
        let (bytes, name, notation) = (Box::new(bytes), "the input".into(), Notation::default());
        Self { bytes, name, no_header: false, delimiter: None, encoding: None, notation }
    }

    /// The first row is data, and the columns are named by their positions: `1`, `2` and so on.
    pub fn no_header(self) -> Self {
        Self { no_header: true, ..self }
    }

    /// The separator between cells, which is otherwise detected.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// How to read `1,234` in a file where no other number shows it.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.notation.decimal = Some(decimal);
        self
    }

    /// How to read `03/04/2024` in a file where no other date shows it.
    pub fn date_order(mut self, order: DateOrder) -> Self {
        self.notation.date_order = Some(order);
        self
    }

    /// Adds a text that marks a missing cell, as `NA` and `?` do.
    pub fn missing(mut self, mark: &str) -> Self {
        self.notation.missing.push(mark.trim().into());
        self
    }

    /// Reads as far as the first row of data. The header is known by the `wanted` names in it.
    pub(crate) fn start(self, wanted: &[&str]) -> Result<Rows<'a>> {
        let Self { bytes, name, no_header, delimiter, encoding, notation } = self;
        let mut text = BufReader::new(decode(bytes, encoding)?);
        let mut sample = Vec::new();
        let mut start = text.by_ref().take(limits::ROW_BYTES as u64);
        for _ in 0..SAMPLE_LINES {
            start
                .read_until(b'\n', &mut sample)
                .map_err(|cause| error!("cannot read {name}: {cause}"))?;
        }
        let delimiter = match delimiter {
            Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
            Some(given) => {
                bail!("{given:?} cannot separate cells; give an ASCII character such as ';'")
            }
            None => header::delimiter(&sample, if no_header { &[] } else { wanted }),
        };
        let lone_returns = !sample.contains(&b'\n');
        let mut records = Records::new(Cursor::new(sample).chain(text), delimiter, lone_returns);
        let mut ahead = records.sample().map_err(|cause| error!("{name}, {cause}"))?;
        let header = Header::take(&mut ahead, wanted, no_header)
            .map_err(|cause| error!("{name} {cause}"))?;
        Ok(Rows { name, header, notation, ahead, records })
    }
}

fn decode<'a>(bytes: impl Read + 'a, label: Option<String>) -> Result<impl Read + 'a> {
    let encoding = label.map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            error!("{label:?} is not an encoding; try utf-8, utf-16le or windows-1252")
        })
    });
    // UTF-8 passes through undecoded, so that a bad byte is an error and not a replacement character.
    let encoding = encoding.transpose()?.filter(|&encoding| encoding != encoding_rs::UTF_8);
    let mut builder = DecodeReaderBytesBuilder::new();
    Ok(builder
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(bytes))
}

/// The rows of data in a file, each as wide as the header.
pub(crate) struct Rows<'a> {
    /// The file, for messages.
    pub name: String,
    pub header: Header,
    pub notation: Notation,
    /// The first rows, already read.
    pub ahead: VecDeque<Row>,
    records: Records<'a>,
}

impl Rows<'_> {
    /// A column's cells in the rows that were read ahead.
    pub fn sample(&self, position: usize) -> impl Iterator<Item = &str> {
        self.ahead.iter().filter_map(move |row| row.cells.get(position))
    }

    /// The convention that the user gave, or else the one that a column's sample shows.
    pub fn convention(&self, scale: Scale, position: usize) -> Convention {
        self.notation.convention(scale).or_else(|| scale.convention(self.sample(position)))
    }

    /// What is wrong with a cell, and where it is.
    pub fn fault(&self, row: &Row, column: &str, cause: Error) -> Error {
        error!("{}, line {}, column {:?}: {cause}", self.name, row.line, cell::excerpt(column))
    }

    pub fn next(&mut self) -> Result<Option<Row>> {
        let row = match self.ahead.pop_front() {
            None => self.records.next().map_err(|cause| error!("{}, {cause}", self.name))?,
            row => row,
        };
        let Some(row) = row else { return Ok(None) };
        let width = self.header.names.len();
        ensure!(
            (row.width()..=row.cells.len()).contains(&width),
            "{}, line {}: the row has {} cells, but the table has {width} columns; correct the row, quote any cell that holds the separator, or pass --delimiter",
            self.name,
            row.line,
            if row.width() > width { row.width() } else { row.cells.len() }
        );
        Ok(Some(row))
    }
}
