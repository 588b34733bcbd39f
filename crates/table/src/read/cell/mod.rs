//! What the text of a cell means.

pub(crate) mod calendar;
mod clock;
mod date;
mod form;
mod number;
mod scale;
pub(crate) mod text;
pub(crate) mod unit;

pub(crate) use clock::{DAY, text as clock_text};
pub(crate) use date::{counted as counted_date, is_compact as is_compact_date, zone_offset};
pub(crate) use form::{Form, Percent, Witness};
pub(crate) use number::{Written, is_number};
pub(crate) use scale::{Convention, Scale, Signs};
pub(crate) use text::{category, excerpt, fold, is_dash, is_gap, is_missing};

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
