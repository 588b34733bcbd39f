//! The kinds of quantity, and the two conventions that each is written in.

use super::number::Written;
use super::{clock, date};
use serde::{Deserialize, Serialize};

/// A way of writing quantities. Each has two conventions, in the order of `Decimal` and `DateOrder`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scale {
    #[default]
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
            Self::Date => date::readings(text, date::FIRST_YEAR),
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
