//! A column's cells as they were read, and the kind of values that they are.

use super::values::{Categories, Quantities};
use crate::read::Notation;
use crate::read::cell::text::{name_words, single_spaced};
use crate::read::cell::{self, Convention, Form, Scale, Written, excerpt, unit};
use indexmap::{IndexMap, IndexSet};
use tealight_core::Result;
use tealight_core::internal::{ensure, error};

/// Fewer different texts than this do as well as categories, whatever numbers are in them.
const VARIED: usize = 11;
/// With more endings than this, numbers are the start of codes or addresses.
const MOST_UNITS: usize = 6;
/// The words that end the names of columns whose plain numbers may be dates.
const MOMENTS: &str = "date datum fecha datetime time timestamp ts epoch at";

/// Each different text is kept, and later typed, once.
#[derive(Debug)]
pub(crate) struct Cells {
    pub name: String,
    texts: IndexMap<Box<str>, Occurrences>,
    /// Each row's place in `texts`.
    rows: Vec<u32>,
}

#[derive(Debug)]
struct Occurrences {
    first_line: u64,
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
    pub fn counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let counts = self.texts.iter().map(|(text, seen)| (&**text, seen.count));
        counts.filter(|(text, _)| !cell::is_gap(text))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.counts().map(|(text, _)| text)
    }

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
        let timely = |scale: &Scale| self.are_mostly(|text| scale.fits(text));
        match self.are_mostly(cell::is_number) {
            true => Some(Scale::Number),
            false => [Scale::Date, Scale::Clock].into_iter().find(timely),
        }
        .or_else(|| self.are_measures().then_some(Scale::Number))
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
        let few_strays =
            other.0 <= (fitting.0 / 50).max(2) || (other.1 <= 5 && fitting.1 >= VARIED);
        fitting.0 > other.0 && few_strays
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
    fn units(&self) -> Vec<(Option<String>, usize)> {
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

    /// How the quantities are written, given the `convention` that the file shows.
    pub fn form(&self, scale: Scale, convention: Convention, has_semicolons: bool) -> Form {
        let mut form = Form { scale, convention, unit: None, doubts_points: has_semicolons };
        if scale != Scale::Number {
            return form;
        }
        // Spreadsheets leave the currency off many amounts, so one sign is enough.
        let is_money = |unit: &Option<String>| unit.as_deref().is_some_and(unit::is_currency);
        let units = self.units().into_iter().rev();
        let rank = |(unit, count): &(Option<String>, usize)| {
            (is_money(unit), unit.is_some() && *count > 2, *count)
        };
        form.unit = units.max_by_key(rank).and_then(|(unit, _)| unit);
        if convention.is_none() {
            let (ambiguous, clear): (Vec<_>, Vec<_>) =
                self.texts().filter_map(Written::of).partition(|n| n.ambiguous_point().is_some());
            // Whoever wrote `2.166` for about two would have written `655.000`.
            let in_hundreds =
                |n: &&Written| n.readings[0].is_some_and(|n| (10.0..999.).contains(&n));
            form.doubts_points |= clear.iter().filter(in_hundreds).count() > 1;
            if ambiguous
                .windows(2)
                .all(|pair| pair[0].ambiguous_point() == pair[1].ambiguous_point())
            {
                form.convention = ambiguous.iter().find_map(|number| number.likely(form.doubts()));
            }
        }
        form
    }

    /// An error starts with the line.
    pub fn quantities(
        &self,
        form: Form,
        notation: &Notation,
        otherwise: &str,
    ) -> Result<Quantities> {
        let magnitude = form.unit.as_deref().filter(|unit| unit::is_magnitude(unit));
        let value = |text: &str| {
            let value = notation.quantity(&form, text)?;
            let is_bare = || Written::of(text).is_some_and(|number| number.unit.is_none());
            ensure!(
                magnitude.is_none() || value.is_none_or(|value| value == 0.) || !is_bare(),
                "{:?} has no unit, but the column is in {:?}; convert the mixed units to one",
                excerpt(text),
                magnitude.unwrap_or_default()
            );
            Ok(value.unwrap_or(f64::NAN))
        };
        let placed = |(text, seen): (&str, &Occurrences)| {
            value(text).map_err(|cause| {
                let is_word = !cell::is_number(text)
                    && (form.scale == Scale::Number || !form.scale.fits(text));
                let (name, otherwise) = (excerpt(&self.name), if is_word { otherwise } else { "" });
                error!("line {}, column {name:?}: {cause}{otherwise}", seen.first_line)
            })
        };
        let values = self.texts.iter().map(|(text, seen)| placed((text, seen)));
        let by_row =
            |values: Vec<f64>| self.rows.iter().map(|&place| values[place as usize]).collect();
        let offsets = (form.scale == Scale::Date)
            .then(|| self.texts.keys().map(|text| cell::zone_offset(text)).collect());
        let rows = by_row(values.collect::<Result<_>>()?);
        Ok(Quantities { rows, offsets: offsets.map_or(Vec::new(), by_row), form })
    }

    pub fn categories(&self, notation: &Notation) -> Categories {
        let (mut keys, mut spellings) = (IndexSet::new(), Vec::new());
        let has_code = self.code_like_missing().is_some();
        let is_missing = |text: &str| {
            cell::is_missing(text)
                && !notation.keeps(text)
                && !(has_code && text.eq_ignore_ascii_case("na"))
        };
        let places: Vec<_> = (self.texts.keys())
            .map(|text| {
                let text = if is_missing(text) { "" } else { text };
                let (place, new) = keys.insert_full(notation.category(text));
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
