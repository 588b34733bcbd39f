//! A column's cells as they were read, and as categories.

use super::values::Categories;
use crate::read::Notation;
use crate::read::cell::text::{are_truths, single_spaced, truth};
use crate::read::cell::{self, unit};
use indexmap::{IndexMap, IndexSet};

/// More spellings than any column has of yes and no.
const MOST_TRUTHS: usize = 32;

/// Each different text is kept, and later typed, once.
#[derive(Debug)]
pub(crate) struct Cells {
    pub name: String,
    pub(super) texts: IndexMap<Box<str>, Occurrences>,
    /// Each row's place in `texts`.
    pub(super) rows: Vec<u32>,
}

#[derive(Debug)]
pub(super) struct Occurrences {
    pub first_line: u64,
    count: usize,
}

impl Cells {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), texts: IndexMap::new(), rows: Vec::new() }
    }

    pub fn push(&mut self, text: &str, line: u64) {
        let first = Occurrences { first_line: line, count: 0 };
        let place = self
            .texts
            .get_index_of(text)
            .unwrap_or_else(|| self.texts.insert_full(text.into(), first).0);
        self.texts[place].count += 1;
        self.rows.push(place as u32);
    }

    pub fn remove(&mut self, row: usize) {
        let place = self.rows.remove(row);
        self.texts[place as usize].count -= 1;
        if self.texts[place as usize].count == 0 {
            self.texts.shift_remove_index(place as usize);
            self.rows.iter_mut().for_each(|other| *other -= u32::from(*other > place));
        }
    }

    /// A row's text. A column that was not read has none.
    pub fn text(&self, row: usize) -> Option<&str> {
        Some(self.texts.get_index(*self.rows.get(row)? as usize)?.0)
    }

    /// The different texts, gaps aside, and how many rows have each.
    pub fn counts(&self) -> impl Iterator<Item = (&str, usize)> + Clone {
        let counts = self.texts.iter().map(|(text, seen)| (&**text, seen.count));
        counts.filter(|(text, _)| !cell::is_gap(text))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.counts().map(|(text, _)| text)
    }

    /// Whether they are only digits, apart from a `.0` that a spreadsheet or pandas may have added.
    pub fn are_digits(&self) -> bool {
        self.texts()
            .all(|text| text.trim_end_matches(".0").bytes().all(|byte| byte.is_ascii_digit()))
    }

    /// The cells' keys, if they are only yes and no, in words and perhaps in digits too.
    pub fn truths(&self) -> Vec<String> {
        let keys: Vec<_> = self.texts().take(MOST_TRUTHS).map(cell::category).collect();
        let has_word = keys.iter().any(|key| key.starts_with(char::is_alphabetic));
        if keys.len() < MOST_TRUTHS && has_word && are_truths(&keys) { keys } else { Vec::new() }
    }

    pub fn categories(&self, notation: &Notation) -> Categories {
        let (mut keys, mut spellings) = (IndexSet::new(), Vec::new());
        let has_code = self.code_like_missing().is_some();
        let is_missing = |text: &str| {
            cell::is_missing(text)
                && !notation.keeps(text)
                && !(has_code && text.eq_ignore_ascii_case("na"))
        };
        let truths = self.truths();
        // Each spelling of yes takes the key of the first.
        let first_alike = |key: String| {
            truths.iter().find(|first| truth(first) == truth(&key)).cloned().unwrap_or(key)
        };
        let places: Vec<_> = (self.texts.keys())
            .map(|text| {
                let text = if is_missing(text) { "" } else { text };
                let (place, new) = keys.insert_full(first_alike(notation.category(text)));
                if new {
                    spellings.push(single_spaced(text));
                }
                place as u32
            })
            .collect();
        let rows = self.rows.iter().map(|&text| places[text as usize]).collect();
        Categories { keys, spellings, rows }
    }

    /// `NA` as the column spells it, if it has that.
    pub fn na(&self) -> Option<&str> {
        ["NA", "Na", "na"].into_iter().find(|text| self.texts.contains_key(*text))
    }

    /// The same, if it is written like the other cells: North America beside `EU`, or sodium beside `Mg`.
    pub fn code_like_missing(&self) -> Option<&str> {
        let na = self.na()?;
        let is_code = |text: &str| {
            let in_case =
                |(at, c): (usize, char)| match na.as_bytes()[at.min(1)].is_ascii_uppercase() {
                    true => c.is_ascii_uppercase(),
                    false => c.is_ascii_lowercase(),
                };
            let is_answer =
                unit::is_among(&text.to_lowercase(), "yes no ja si oui non true false male");
            text.len() <= 5 && text.char_indices().all(in_case) && !is_answer
        };
        let has_peer = self.texts().any(|text| text.len() == 2 || (na == "NA" && text.len() > 2));
        (has_peer && self.texts().all(is_code)).then_some(na)
    }
}
