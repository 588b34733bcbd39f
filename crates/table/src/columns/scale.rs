//! Whether a column holds numbers, dates, times or durations.

use super::cells::Cells;
use crate::read::cell::text::name_words;
use crate::read::cell::{self, Scale, Written, unit};

/// Fewer different texts than this do as well as categories, whatever numbers are in them.
const VARIED: usize = 11;
/// With more endings than this, numbers are the start of codes or addresses.
const MOST_UNITS: usize = 6;
/// The words that end the names of columns whose plain numbers may be dates.
const MOMENTS: &str = "date datum fecha datetime time timestamp ts epoch at";

impl Cells {
    /// The scale that the cells are on, a few stray words aside, or none if they are text.
    pub fn scale(&self) -> Option<Scale> {
        let words = name_words(&self.name);
        let is_named = words.last().is_some_and(|last| unit::is_among(last, MOMENTS));
        // Five digits under `time` are more likely a count of seconds than a spreadsheet's date.
        let is_counted = |text: &str| {
            cell::counted_date(text).is_some()
                && (text.len() > 8 || words.last().is_some_and(|last| last != "time"))
        };
        let is_date = |text: &str| cell::is_compact_date(text) || (is_named && is_counted(text));
        if self.texts().all(is_date) && self.texts().count() > 2 {
            return Some(Scale::Date);
        }
        if !self.truths().is_empty() {
            return None;
        }
        let timely = |scale: &Scale| self.are_mostly(|text| scale.fits(text));
        match self.are_mostly(cell::is_number) {
            true => Some(Scale::Number),
            false => [Scale::Date, Scale::Clock].into_iter().find(timely),
        }
        .or_else(|| (self.are_measures() || self.are_annotated()).then_some(Scale::Number))
        .or_else(|| {
            Some(Scale::Duration).filter(|scale| self.texts().count() >= VARIED && timely(scale))
        })
    }

    fn are_mostly(&self, fits: impl Fn(&str) -> bool) -> bool {
        // Each as (cells, different texts).
        let (mut fitting, mut other) = ((0, 0), (0, 0));
        for (text, count) in self.counts() {
            let tally = if fits(text) { &mut fitting } else { &mut other };
            *tally = (tally.0 + count, tally.1 + 1);
            if other.1 > 5 && other.0 > self.rows.len() / 50 {
                return false;
            }
        }
        // A few words, however common, stand for what was withheld from a column of many values.
        (fitting.0 > other.0 && other.0 <= (fitting.0 / 50).max(2))
            || (other.1 <= 5 && fitting.1 >= VARIED)
    }

    /// Whether most are numbers, and the rest are numbers with something short after them. Unlike the
    /// end of a code, such as `85123A`, a flag stands apart or follows decimals.
    fn are_annotated(&self) -> bool {
        let is_annotated = |text: &str| {
            let flag = text.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.,".contains(c));
            let number = &text[..text.len() - flag.len()];
            let stands_out =
                number.contains(['.', ',']) || !flag.starts_with(char::is_alphanumeric);
            let has_digit =
                flag.contains(|c: char| c.is_ascii_digit()) && !flag.ends_with([')', ']']);
            flag.len() <= 6 && stands_out && !has_digit && cell::is_number(number)
        };
        let plain = self.counts().filter(|(text, _)| cell::is_number(text));
        self.are_mostly(|text| cell::is_number(text) || is_annotated(text))
            && plain.clone().count() >= VARIED
            && 2 * plain.map(|(_, count)| count).sum::<usize>()
                > self.counts().map(|(_, count)| count).sum()
    }

    /// Whether they are numbers with units or bounds, and not classes like `>50K` or seats like `12A`.
    fn are_measures(&self) -> bool {
        if !self.are_mostly(|text| Scale::Number.fits(text)) {
            return false;
        }
        let numbers: Vec<_> = self.texts().filter_map(Written::of).collect();
        let units = self.units();
        let is_letter = |unit: &str| unit.len() == 1 && !"kmbglsh$".contains(unit);
        match (units.len(), numbers.len()) {
            (1, 3..VARIED) => {
                numbers.len() == self.texts().count() && !numbers.iter().any(|n| n.is_bound)
            }
            (_, ..VARIED) => false,
            (1, _) => true,
            (count, _) => {
                count <= MOST_UNITS
                    && !units.iter().any(|(unit, _)| unit.as_deref().is_some_and(is_letter))
            }
        }
    }

    /// The first few units, with none for a bare number, and how many rows have each.
    pub(super) fn units(&self) -> Vec<(Option<String>, usize)> {
        let mut units: Vec<(Option<String>, usize)> = Vec::new();
        for (Written { unit, .. }, count) in
            self.counts().filter_map(|(text, count)| Some((Written::of(text)?, count)))
        {
            let is_same = |known: &Option<String>| match (known, &unit) {
                (Some(known), Some(unit)) => unit::same(known, unit),
                _ => *known == unit,
            };
            match units.iter().position(|(known, _)| is_same(known)) {
                Some(at) => units[at].1 += count,
                None if units.len() <= MOST_UNITS => units.push((unit, count)),
                None => {}
            }
        }
        units
    }
}
