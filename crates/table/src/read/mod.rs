//! From bytes to rows of cells under a header.

pub(crate) mod body;
pub(crate) mod cell;
mod header;
mod notation;
mod ods;
mod records;
mod rows;
mod separator;
mod unpack;
mod workbook;

pub(crate) use header::{Aliases, Header};
pub(crate) use notation::Notation;
pub(crate) use records::{Row, Separator};
pub(crate) use rows::Rows;

use crate::limits;
use body::Body;
use cell::{DateOrder, Decimal};
use records::{Records, SAMPLE_LINES};
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};
use unpack::{Bytes, Contents};

/// A CSV file, plain or in gzip, or a workbook (xlsx, xls or ods), and whatever cannot be told from its contents.
///
/// A model keeps the settings that it was trained with, for the files that it predicts from.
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
    notation: Notation,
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
        Self { bytes, name, no_header: false, notation }
    }

    /// The first row is data, and the columns are named by their positions: `1`, `2` and so on.
    pub fn no_header(self) -> Self {
        Self { no_header: true, ..self }
    }

    /// The separator between cells, which is otherwise detected.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.notation.delimiter = Some(delimiter);
        self
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
    pub fn encoding(mut self, label: &str) -> Self {
        self.notation.encoding = Some(label.into());
        self
    }

    /// The sheet of a workbook, which is otherwise the first visible one that has the columns.
    pub fn sheet(mut self, name: &str) -> Self {
        self.notation.sheet = Some(name.into());
        self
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

    /// Adds a text that marks a missing cell, as `NA` and `?` do. A number does so in any spelling.
    pub fn missing(mut self, mark: &str) -> Self {
        self.notation.missing.push(mark.trim().into());
        self
    }

    /// Makes a text such as `NA` a category or a class, where it would mark a missing cell.
    ///
    /// Among numbers, it makes `-` a zero, and a number such as `-999` a value.
    pub fn not_missing(mut self, text: &str) -> Self {
        self.notation.not_missing.push(text.trim().into());
        self
    }

    /// Reads as far as the first row of data. The header is known by the `wanted` names in it, and
    /// what a model was `trained` with stands in for the settings that were not given.
    pub(crate) fn start(self, wanted: &[&str], trained: &Notation) -> Result<Rows<'a>> {
        let Self { bytes, name, no_header, mut notation } = self;
        let wanted = if no_header { &[] } else { wanted };
        notation.add_marks(trained);
        let unreadable = |cause: &dyn std::fmt::Display| error!("cannot read {name}: {cause}");
        let mut notices = Vec::new();
        let (text, delimiter) = text(bytes, wanted, &notation, trained, &mut notices)
            .map_err(|cause| unreadable(&cause))?;
        let (mut text, mut sample) = (BufReader::new(text), Vec::new());
        let mut start = text.by_ref().take(limits::ROW_BYTES as u64);
        for _ in 0..SAMPLE_LINES {
            start.read_until(b'\n', &mut sample).map_err(|cause| unreadable(&cause))?;
        }
        let separator = match delimiter {
            Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => {
                separator::given(&sample, wanted, given as u8)
            }
            Some(given) => {
                bail!("{given:?} cannot separate cells; give an ASCII character such as ';'")
            }
            None => separator::detect(&sample, wanted, trained.delimiter.map(|kept| kept as u8)),
        };
        let lone_returns = records::has_lone_returns(&sample);
        let is_quoted = sample
            .split(|&byte| byte == b'\n')
            .all(|line| line.trim_ascii().first().is_none_or(|&first| first == b'"'));
        let records = Records::new(Cursor::new(sample).chain(text), separator, lone_returns);
        let body = Body::find(records, wanted, no_header, is_quoted)
            .map_err(|cause| error!("{name} {cause}"))?;
        Ok(Rows::new(name, notation, notices, body))
    }
}

/// The file as UTF-8, and its delimiter if that is known.
fn text<'a>(
    bytes: Bytes<'a>,
    wanted: &[&str],
    given: &Notation,
    trained: &Notation,
    notices: &mut Vec<String>,
) -> Result<(Bytes<'a>, Option<char>)> {
    match unpack::open(bytes)? {
        Contents::Workbook(mut book) => {
            let sheet = match (&given.sheet, trained.sheet.as_ref().map(|name| book.named(name))) {
                (Some(name), _) => book.named(name)?,
                (None, Some(Ok(sheet))) => sheet,
                _ => book.likeliest(wanted.first().copied())?,
            };
            if given.sheet.is_none() && book.sheets.len() > 1 {
                let all = list(book.names());
                notices
                    .push(format!("read the sheet {sheet:?} of {all} (--sheet chooses another)"));
            }
            Ok((Box::new(Cursor::new(book.csv(&sheet)?)), Some(',')))
        }
        Contents::Text(bytes) => {
            ensure!(given.sheet.is_none(), "it is text, which has no sheets; leave --sheet out");
            // A later file may well be UTF-8, which the training file's encoding would garble.
            let (start, bytes) =
                unpack::peek(bytes, if trained.encoding.is_some() { 1 << 20 } else { 0 })?;
            let is_utf8 = !start.contains(&0)
                && std::str::from_utf8(&start).err().is_none_or(|bad| bad.error_len().is_none());
            let encoding =
                given.encoding.as_ref().or(trained.encoding.as_ref().filter(|_| !is_utf8));
            Ok((unpack::decode(bytes, encoding.map(String::as_str))?, given.delimiter))
        }
    }
}
