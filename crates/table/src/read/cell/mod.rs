//! What the text of a cell means.

mod clock;
mod date;
mod number;
pub(crate) mod text;
pub(crate) mod unit;

pub(crate) use date::{counted as counted_date, is_compact as is_compact_date, zone_offset};
pub(crate) use number::{Written, is_number};
pub(crate) use text::{category, excerpt, fold, is_gap, is_missing};

use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure};

/// Squares and sums of smaller numbers stay finite.
const LARGEST: f64 = 1e100;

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
    /// A time of day or a duration, read as days. `12:30` is hours and minutes, or minutes and seconds.
    Clock,
    /// A length of time in words, read as days.
    Duration,
}

/// Which convention a file follows, if that is known: `true` for the second.
pub(crate) type Convention = Option<bool>;

impl Scale {
    /// The value of `text` under each convention.
    pub fn readings(self, text: &str) -> [Option<f64>; 2] {
        match self {
            Self::Number => Written::of(text).map_or([None; 2], |written| written.readings),
            Self::Date => date::readings(text),
            Self::Clock => clock::readings(text),
            Self::Duration => [clock::duration(text); 2],
        }
    }

    pub fn fits(self, text: &str) -> bool {
        self.readings(text) != [None, None]
    }

    /// Whether each convention can read some of `cells` that the other cannot.
    pub fn signs<'a>(self, cells: impl IntoIterator<Item = &'a str>) -> Signs {
        let sign = |[a, b]: [Option<f64>; 2]| {
            Signs([a.is_some() && b.is_none(), b.is_some() && a.is_none()])
        };
        cells.into_iter().map(|text| sign(self.readings(text))).sum()
    }
}

/// The evidence for each of a scale's conventions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs([bool; 2]);

impl Signs {
    pub fn convention(self) -> Convention {
        (self.0[0] != self.0[1]).then_some(self.0[1])
    }
}

impl std::iter::Sum for Signs {
    fn sum<I: Iterator<Item = Self>>(signs: I) -> Self {
        signs.fold(Self::default(), |a, b| Self([a.0[0] | b.0[0], a.0[1] | b.0[1]]))
    }
}

impl std::fmt::Display for Scale {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(["number", "date", "time", "duration"][*self as usize])
    }
}

/// How a column writes its quantities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Form {
    pub scale: Scale,
    pub convention: Convention,
    pub unit: Option<String>,
    /// Whether, with no convention, `2.166` could be thousands. Otherwise it is about two.
    #[serde(skip)]
    pub doubts_points: bool,
}

impl Form {
    /// The value of `text`, or none if it marks a gap. An error says what is wrong, but not where.
    pub fn value(&self, text: &str) -> Result<Option<f64>> {
        let (shown, scale) = (excerpt(text), self.scale);
        let written = Written::of(text).filter(|_| scale == Scale::Number);
        let readings = match &written {
            Some(written) if self.accepts(written, shown)? => written.readings,
            Some(_) => [None, None],
            None => scale.readings(text),
        };
        let value = match (readings, self.convention, scale) {
            ([None, None], ..) if is_gap(text) => return Ok(None),
            ([None, None], ..) | ([None, _], None | Some(false), Scale::Clock) => bail!(
                "{shown:?} is not a {scale}; correct it, or pass --missing {shown:?} if it marks an empty cell"
            ),
            ([Some(only), None] | [None, Some(only)], ..) => only,
            ([Some(first), Some(second)], Some(which), _) => [first, second][usize::from(which)],
            ([Some(first), Some(second)], ..) if first == second || scale == Scale::Clock => first,
            ([Some(point), Some(comma)], None, Scale::Number) => {
                match written.and_then(|written| written.likely(self.doubts())) {
                    Some(which) => [point, comma][usize::from(which)],
                    None => bail!(
                        "{shown:?} could be {point} or {comma}; pass --decimal point or --decimal comma"
                    ),
                }
            }
            _ => bail!(
                "{shown:?} could start with the day or the month; pass --date-order day-first or --date-order month-first"
            ),
        };
        ensure!(
            value.abs() < LARGEST,
            "{shown:?} is past the limit of {LARGEST:e}; use a larger unit, or pass --missing {shown:?} if it marks an empty cell"
        );
        Ok(Some(value))
    }

    /// Most currencies but the dollar and the pound are also written with a point between thousands.
    pub fn doubts(&self) -> bool {
        let is_foreign = |unit: &str| unit::is_currency(unit) && !"$£¥₹₩".contains(unit);
        self.doubts_points || self.unit.as_deref().is_some_and(is_foreign)
    }

    /// Whether a number's unit lets it be one of this column's. Another unit than its own is an error.
    fn accepts(&self, written: &Written, shown: &str) -> Result<bool> {
        match (&self.unit, &written.unit) {
            (Some(own), Some(other)) if !unit::same(own, other) => bail!(
                "{shown:?} is in {other:?}, but the column is in {own:?}; convert the mixed units to one"
            ),
            (None, Some(other)) => Ok(unit::is_currency(other)),
            _ => Ok(true),
        }
    }
}
