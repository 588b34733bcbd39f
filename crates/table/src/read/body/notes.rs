//! The notes and summaries below a table.

use crate::read::cell::unit::is_among;
use crate::read::cell::{Scale, fold, is_gap, is_number};
use crate::read::records::Row;

/// The words that open a note.
const OPENINGS: &str = "source sources note notes nb footnote footnotes legend key copyright quelle \
    anmerkung hinweis stand fuente nota notas fonte bron källa źródło источник 出典 注 资料来源";
/// What a summary has rows for, besides totals and means.
const STATISTICS: &str = "min minimum max maximum median count n sd std stdev variance";

pub(super) fn is_statistic(row: &Row) -> bool {
    is_among(&fold(row.first().trim_end_matches([':', '.'])), STATISTICS)
}

/// Whether a row is too empty, or too much like a sentence, to be sure that it is data.
pub(super) fn could_be_one(row: &Row, width: usize) -> bool {
    let filled = row.filled();
    let is_sparse =
        filled < width.clamp(2, 3) || 2 * filled <= width && !row.cells.iter().any(is_number);
    let is_sentence = row.cells.len() != width && row.first().contains([' ', ':']);
    let has_words = || !row.cells.iter().all(|cell| is_gap(cell) || is_number(cell));
    row.fault.is_none() && (is_sparse || is_sentence) && has_words()
}

/// What the body's rows and their first cells are like. A note, which is written there, is unlike them.
#[derive(Default)]
pub(super) struct Margin {
    rows: usize,
    /// The rows that could have been notes.
    sparse: usize,
    most_words: usize,
    /// Whether any cell has had no digit.
    has_text: bool,
}

impl Margin {
    pub fn add(&mut self, row: &Row, width: usize) {
        let text = row.cell(0);
        self.rows += 1;
        self.sparse += usize::from(could_be_one(row, width));
        self.most_words = self.most_words.max(text.split(' ').count());
        self.has_text = self.has_text || !is_gap(text) && !text.contains(char::is_numeric);
    }

    /// Whether a row near the end is the first note. It `stands_apart` after an empty row or a total.
    pub fn opens_notes(&self, row: &Row, width: usize, stands_apart: bool) -> bool {
        let text = row.first();
        let is_value =
            [Scale::Number, Scale::Date, Scale::Clock].iter().any(|scale| scale.fits(text));
        if self.rows == 0 || is_value {
            return false;
        } else if is_statistic(row) {
            return stands_apart;
        }
        let opening = fold(text.split([' ', ':', '：']).next().unwrap_or(""));
        let is_marked = text.starts_with(['*', '†', '©', '※', '¹'])
            || text.starts_with("# ")
            || is_among(&opening, OPENINGS) && (text.contains([':', '：']) || !text.contains(' '));
        if 5 * self.sparse > self.rows {
            return is_marked && stands_apart && could_be_one(row, width);
        }
        let words = text.split(' ').count();
        let is_alone = stands_apart && row.filled() == 1 && (width > 1 || words > 1);
        let is_wordy = words > self.most_words.max(2)
            && self.most_words < 5
            && !row.cell(0).is_empty()
            && (row.filled() == 1 || row.cells.len() != width);
        let is_out_of_place = (width > 2 || !self.has_text) && (is_alone || is_wordy);
        could_be_one(row, width) && (is_out_of_place || is_marked && (width > 1 || stands_apart))
    }
}
