//! From a cell to its value, given how its column is written.

use super::date::{self, FIRST_YEAR};
use super::number::Written;
use super::scale::{Convention, Scale};
use super::text::{excerpt, fold, is_gap, truth};
use super::unit;
use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure};

/// Squares and sums of smaller numbers stay finite.
const LARGEST: f64 = 1e100;

/// How a column writes its quantities.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Form {
    #[serde(default)]
    pub scale: Scale,
    pub convention: Convention,
    pub unit: Option<String>,
    pub percent: Option<Percent>,
    /// Whether `255K` is 255,000. Otherwise the `K` is a unit.
    #[serde(default)]
    pub multiplies: bool,
    /// Whether, with no convention, `2.166` could be thousands. Otherwise it is about two.
    #[serde(skip)]
    pub doubts_points: bool,
    /// The first of the hundred years that two digits stand for, if the column shows it.
    #[serde(skip)]
    pub first_year: Option<i16>,
    /// Whether it runs from 0 to 1, so that no and yes are those.
    #[serde(skip)]
    pub takes_truths: bool,
}

/// What `80%` is in a column.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Percent {
    /// 0.8, and the column's own cells have the sign.
    Signed,
    /// 0.8, among other fractions.
    Fraction,
    /// 80.
    Points,
    /// Either, so it is refused.
    Unclear,
}

impl Percent {
    /// For a column without the sign, whose largest number has this size.
    pub fn among(largest: f64) -> Self {
        match largest {
            ..=1. => Self::Fraction,
            ..10. => Self::Unclear,
            _ => Self::Points,
        }
    }
}

impl Form {
    /// The value of `text`, or none if it marks a gap. An error says what is wrong, but not where.
    pub fn value(&self, text: &str) -> Result<Option<f64>> {
        let (shown, scale) = (excerpt(text), self.scale);
        let written = (scale == Scale::Number).then(|| Written::of(text)).flatten();
        let readings = match (&written, scale) {
            (Some(written), _) => {
                let factor = self.factor(written, shown)?;
                written.readings.map(|reading| Some(reading? * factor?))
            }
            (None, Scale::Number) if self.takes_truths => [truth(&fold(text)).map(f64::from); 2],
            (None, Scale::Date) => date::readings(text, self.first_year.unwrap_or(FIRST_YEAR)),
            (None, _) => scale.readings(text),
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

    /// What puts a number on this column's scale, or none if what is around it makes it no number
    /// here. Another unit than the column's own is an error.
    fn factor(&self, written: &Written, shown: &str) -> Result<Option<f64>> {
        let multiple = written.unit.as_deref().filter(|_| self.multiplies).and_then(unit::multiple);
        let (other, size) = multiple.unwrap_or_else(|| (written.unit.clone(), 1.));
        let size = match self.percent.filter(|_| written.is_percent) {
            Some(Percent::Points) => 100.,
            Some(Percent::Unclear) => bail!(
                "{shown:?} has a percent sign, and the training file had none, so it may be on another scale; write it as that file did"
            ),
            _ => size,
        };
        Ok(match (&self.unit, other) {
            (Some(own), Some(other)) if !unit::same(own, &other) => bail!(
                "{shown:?} is in {other:?}, but the column is in {own:?}; convert the mixed units to one, or remove any that is a flag"
            ),
            // `50 p` among pounds.
            (Some(own), None) if written.is_flagged && unit::is_currency(own) => None,
            (None, Some(other)) => unit::is_currency(&other).then_some(size),
            _ => Some(size),
        })
    }
}

/// Watches a column for a change of convention, which puts in doubt each cell that could be either.
#[derive(Default)]
pub(crate) struct Witness {
    /// A cell that the conventions read differently, and one that only the other convention reads.
    doubtful: Option<String>,
    contrary: Option<String>,
}

impl Witness {
    pub fn hear(&mut self, form: &Form, text: &str) -> Result<()> {
        let remedy = match form.scale {
            Scale::Number if text.contains(['.', ',']) => {
                "use one decimal mark in the column, or pass --decimal"
            }
            Scale::Date => "write the column's dates in one order, and give that with --date-order",
            _ => return Ok(()),
        };
        let Some(own) = form.convention.map(usize::from) else { return Ok(()) };
        let readings = form.scale.readings(text);
        let seen = match (readings[own], readings[1 - own]) {
            (Some(first), Some(second)) if first != second => &mut self.doubtful,
            (None, Some(_)) => &mut self.contrary,
            _ => return Ok(()),
        };
        seen.get_or_insert_with(|| excerpt(text).into());
        match (&self.doubtful, &self.contrary) {
            (Some(doubtful), Some(contrary)) => bail!(
                "{contrary:?} is written the other way round from how {doubtful:?} is being read; {remedy}"
            ),
            _ => Ok(()),
        }
    }

    pub fn has_objected(&self) -> bool {
        self.doubtful.is_some() && self.contrary.is_some()
    }
}
