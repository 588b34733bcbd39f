//! What the text of a cell means.

mod date;
mod number;

use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::bail;
use unicode_normalization::UnicodeNormalization;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// How to read a date such as `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// The third of April.
    DayFirst,
    /// The fourth of March.
    MonthFirst,
}

/// A way of writing quantities. Each has two conventions, numbered as in the enums above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scale {
    Number,
    /// Read as days since 1970.
    Date,
}

/// Which convention a file follows, if that is known: `true` for the second.
pub(crate) type Convention = Option<bool>;

impl Scale {
    pub const ALL: [Self; 2] = [Self::Number, Self::Date];

    /// The value of `text` under each convention.
    fn readings(self, text: &str) -> [Option<f64>; 2] {
        match self {
            Self::Number => number::readings(text),
            Self::Date => date::readings(text),
        }
    }

    pub fn fits(self, text: &str) -> bool {
        self.readings(text) != [None, None]
    }

    /// The convention that `cells` show, by some that only it can read and none that only the other can.
    pub fn convention<'a>(self, cells: impl IntoIterator<Item = &'a str>) -> Convention {
        let mut shown = [false; 2];
        for [first, second] in cells.into_iter().map(|text| self.readings(text)) {
            shown[0] |= first.is_some() && second.is_none();
            shown[1] |= second.is_some() && first.is_none();
        }
        (shown[0] != shown[1]).then_some(shown[1])
    }

    /// The value of `text`, or none if it marks a gap. An error says what is wrong, but not where.
    pub fn value(self, text: &str, convention: Convention) -> Result<Option<f64>> {
        let shown = excerpt(text);
        Ok(Some(match (self.readings(text), convention, self) {
            ([None, None], ..) if is_gap(text) => return Ok(None),
            ([None, None], ..) => bail!(
                "{shown:?} is not a {self}; correct it, or pass --missing {shown:?} if it marks an empty cell"
            ),
            ([Some(only), None] | [None, Some(only)], ..) => only,
            ([Some(first), Some(second)], ..) if first == second => first,
            ([Some(first), Some(second)], Some(which), _) => {
                if which {
                    second
                } else {
                    first
                }
            }
            ([Some(point), _], None, Self::Number) if !text.contains(',') => point,
            ([Some(point), Some(comma)], None, Self::Number) => {
                bail!(
                    "{shown:?} could be {point} or {comma}; pass --decimal point or --decimal comma"
                )
            }
            (_, None, Self::Date) => bail!(
                "{shown:?} could start with the day or the month; pass --date-order day-first or --date-order month-first"
            ),
        }))
    }
}

impl std::fmt::Display for Scale {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(if *self == Self::Number { "number" } else { "date" })
    }
}

/// Whether `text` marks a missing cell in any column.
pub(crate) fn is_missing(text: &str) -> bool {
    let marks = ["", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"];
    marks.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Whether it does among numbers or dates. These further marks could well be the name of a class.
pub(crate) fn is_gap(text: &str) -> bool {
    let marks = ["-", "--", "–", "—", ".", "none", "missing"];
    is_missing(text) || marks.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// What names are compared by: no letter case, single spaces, and accents joined to their letters.
pub(crate) fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

/// What categories are compared by. `1`, `1.0` and `1,0` are one category.
pub(crate) fn category(text: &str) -> String {
    let plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,".contains(&byte));
    match text.replace(',', ".").parse::<f64>() {
        // Longer codes have more digits than an f64.
        Ok(number) if plain && text.len() <= 15 => (number + 0.).to_string(),
        _ => fold(text),
    }
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}
