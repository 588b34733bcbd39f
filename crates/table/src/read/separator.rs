//! What stands between a file's cells.

use super::body::head::{locate, usual};
use super::cell::{is_gap, is_number};
use super::records::{Records, Row, Separator, has_lone_returns};

/// The sniffer's time grows with its sample, and its answer hardly improves past this.
const SNIFFED_BYTES: usize = 1 << 16;

/// How the first rows look under one separator.
struct Trial {
    separator: Separator,
    /// How many wanted names the header has.
    found: usize,
    width: usize,
    rows: usize,
    /// The rows that have the usual width.
    even: usize,
    has_numbers: bool,
    /// Whether it is one column of numbers, whose commas are then their own.
    is_list: bool,
}

impl Trial {
    fn new(sample: &[u8], separator: Separator, wanted: &[&str]) -> Self {
        let rows = Records::new(sample, separator, has_lone_returns(sample)).sample();
        let width = usual(rows.iter().map(Row::width));
        Self {
            separator,
            found: locate(&rows, wanted).map_or(0, |(_, found)| found),
            width,
            rows: rows.len(),
            even: rows.iter().filter(|row| row.width() == width).count(),
            is_list: width == 1
                && !sample.contains(&b'"')
                && rows.iter().skip(1).all(|row| is_number(row.cell(0)) || is_gap(row.cell(0))),
            has_numbers: rows.iter().any(|row| row.cells.iter().any(is_number)),
        }
    }
}

/// The separator under which the header has the most `wanted` names. In a tie it is the one that
/// the model was `trained` with, or else the sniffer's.
pub(super) fn detect(sample: &[u8], wanted: &[&str], trained: Option<u8>) -> Separator {
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(&sample[..sample.len().min(SNIFFED_BYTES)]);
    let sniffed = sniffed.ok().map(|found| found.dialect.delimiter);
    // A title or decimal commas can mislead the sniffer, but not about the names.
    let likely = [sniffed, trained.filter(|byte| sample.contains(byte))].into_iter().flatten();
    let bytes = [b'|', b'\t', b';', b','].into_iter().chain(likely.filter(|&byte| byte != b' '));
    let trials = bytes.map(|byte| Trial::new(sample, Separator::Byte(byte), wanted));
    let Some(best) = trials.max_by_key(|trial| (trial.found, trial.found > 0 && trial.is_list))
    else {
        unreachable!()
    };
    if best.found > 0 && best.found == wanted.len() {
        return best.separator;
    }
    let spaced = by_spaces(sample, wanted);
    // A title and a header that lacks the row names' column may be uneven.
    let is_table = spaced.width > 1 && spaced.even + 3 + spaced.rows / 10 >= spaced.rows;
    let nothing_else = best.found == 0 && best.width == 1 && spaced.has_numbers;
    if is_table && (spaced.found > best.found || nothing_else) {
        spaced.separator
    } else {
        best.separator
    }
}

/// The separator for a file whose delimiter was given.
pub(super) fn given(sample: &[u8], wanted: &[&str], byte: u8) -> Separator {
    if byte == b' ' { by_spaces(sample, wanted).separator } else { Separator::Byte(byte) }
}

/// The way of parting cells at spaces that gives the evenest rows.
fn by_spaces(sample: &[u8], wanted: &[&str]) -> Trial {
    let ways = [Separator::Byte(b' '), Separator::Spaces, Separator::Gaps];
    let trials = ways.into_iter().map(|separator| Trial::new(sample, separator, wanted));
    let best = trials.max_by_key(|trial| (trial.width > 1, trial.found, trial.even));
    best.unwrap_or_else(|| unreachable!())
}
