//! How one column becomes some of a network's inputs. This is stored in the model's file.
//!
//! An encoder never sees the target, so one serves every fold. The thresholds, which do see it,
//! belong to each network.

use super::cycles::Cycle;
use super::outputs::mean_and_deviation;
use crate::columns::values::{Quantities, Values, known_words, place};
use crate::read::Notation;
use crate::read::cell::{self, Form, Percent, calendar};
use serde::{Deserialize, Serialize};

/// What the smooth clip tends to.
const CLIP: f64 = 3.;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoder {
    Quantity(Quantity),
    /// An input for each of these keys, which are sorted. The empty key is a missing cell.
    OneHot(Vec<String>),
    /// An input for each of these words, which are sorted.
    Words(Vec<String>),
}

/// The scaled value, a flag for a missing one, and the inputs of each cycle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Quantity {
    /// The training file's, for a later file that does not show its own.
    #[serde(flatten)]
    pub form: Form,
    centre: f64,
    spread: f64,
    flags_missing: bool,
    /// Format version 1 has none.
    pub extent: Option<Extent>,
    #[serde(default)]
    pub cycles: Vec<Cycle>,
}

/// Where a quantity lay in training.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub low: f64,
    pub high: f64,
    deviation: f64,
}

/// A cell, read.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// NaN if missing. A date's own clock is `offset` days ahead.
    Quantity { value: f64, offset: f64 },
    /// The inputs that are 1.
    Ones(Vec<u32>),
}

impl Value {
    /// One number for it: a quantity, or a category's place. What has neither is below them all.
    pub fn key(&self) -> f64 {
        match self {
            Self::Quantity { value, .. } => value.max(f64::MIN),
            Self::Ones(places) => places.first().map_or(f64::MIN, |&place| place.into()),
        }
    }
}

impl Encoder {
    /// Fits an encoder to these `rows` alone. It keeps the `most` common categories.
    pub fn fit(values: &Values, rows: &[usize], most: usize) -> Self {
        match values {
            Values::Quantities(quantities) => Self::Quantity(Quantity::fit(quantities, rows)),
            Values::Words(words) => Self::Words(words.vocabulary.clone()),
            Values::Categories(categories) => {
                let mut counts: Vec<_> = categories.keys.iter().map(|key| (0usize, key)).collect();
                rows.iter().for_each(|&row| counts[categories.rows[row] as usize].0 += 1);
                counts.sort_by(|a, b| b.cmp(a));
                let commonest = counts.into_iter().take(most).filter(|&(count, _)| count > 0);
                let mut kept: Vec<_> = commonest.map(|(_, key)| key.clone()).collect();
                kept.sort();
                Self::OneHot(kept)
            }
        }
    }

    /// How many inputs it makes, thresholds aside.
    pub fn width(&self) -> usize {
        match self {
            Self::Quantity(Quantity { flags_missing, cycles, .. }) => {
                1 + usize::from(*flags_missing)
                    + cycles.iter().map(|cycle| cycle.width()).sum::<usize>()
            }
            Self::OneHot(keys) | Self::Words(keys) => keys.len(),
        }
    }

    /// Whether `fit` could have made it, which a damaged file's encoder need not satisfy.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Quantity(Quantity { spread, extent, .. }) => {
                *spread > 0.
                    && extent
                        .is_none_or(|extent| extent.deviation > 0. && extent.low <= extent.high)
            }
            Self::OneHot(keys) | Self::Words(keys) => {
                !keys.is_empty() && keys.is_sorted_by(|a, b| a < b)
            }
        }
    }

    /// `inputs` start as zeros, and end with one for each of the `thresholds`.
    pub fn encode(&self, value: &Value, straight: bool, thresholds: &[f64], inputs: &mut [f32]) {
        match (self, value) {
            (Self::Quantity(quantity), &Value::Quantity { value, offset }) => {
                quantity.encode(value, offset, straight, thresholds, inputs)
            }
            (_, Value::Ones(places)) => {
                places.iter().for_each(|&place| inputs[place as usize] = 1.)
            }
            _ => unreachable!("a value is read by its own encoder"),
        }
    }
}

/// The input for a cell among sorted `keys`, if it has one, and whether the cell is missing.
pub(crate) fn one_hot(keys: &[String], text: &str, notation: &Notation) -> (Vec<u32>, bool) {
    let (text, key) = (notation.present(text), notation.category(notation.present(text)));
    let wide = cell::text::category_with_width(text).and_then(|key| place(keys, &key));
    let synonym =
        || cell::text::synonym(keys.iter().map(String::as_str), &key).map(|place| place as u32);
    match wide.or_else(|| place(keys, &key)).or_else(synonym) {
        // `NA` is missing unless training took it for a category.
        None if cell::is_missing(text) => (Vec::from_iter(place(keys, "")), true),
        found => (Vec::from_iter(found), key.is_empty()),
    }
}

/// The inputs for the words of a cell, and whether the cell is missing.
pub(crate) fn bag(vocabulary: &[String], text: &str, notation: &Notation) -> (Vec<u32>, bool) {
    let key = if cell::is_missing(text) { String::new() } else { notation.category(text) };
    (known_words(vocabulary, &key), key.is_empty())
}

impl Quantity {
    fn fit(quantities: &Quantities, rows: &[usize]) -> Self {
        let mut sorted: Vec<_> = rows.iter().map(|&row| quantities.rows[row]).collect();
        sorted.retain(|value| !value.is_nan());
        sorted.sort_unstable_by(f64::total_cmp);
        let quantile = |q: f64| {
            sorted.get((q * (sorted.len() as f64 - 1.)).round() as usize).map_or(0., |x| *x)
        };
        let (low, high) = (quantile(0.), quantile(1.));
        // A column that is mostly one value has no spread between its quartiles.
        let spreads = [quantile(0.75) - quantile(0.25), (high - low) / 2.];
        Self {
            form: quantities.form.clone(),
            centre: quantile(0.5),
            spread: spreads.into_iter().find(|spread| spread.is_normal()).unwrap_or(1.),
            flags_missing: sorted.len() < rows.len(),
            extent: Some(Extent {
                low,
                high,
                deviation: mean_and_deviation(sorted.iter().copied()).1,
            }),
            cycles: Cycle::of(quantities, [low, high]),
        }
    }

    /// How a later file's cells are read: as in training, and by what the training values show.
    pub fn later_form(&self) -> Form {
        let mut form = self.form.clone();
        if let Some(Extent { low, high, .. }) = self.extent {
            form.first_year = Some(calendar::century_around(low, high));
            form.takes_truths = (low, high) == (0., 1.);
            // Not every model says whether its numbers had the sign.
            form.percent =
                form.percent.or((10.0..=100.).contains(&high).then_some(Percent::Unclear));
        }
        form
    }

    /// Whether `value` is outside the training range by more than half its length.
    pub fn is_far(&self, value: f64) -> bool {
        self.extent
            .is_some_and(|Extent { low, high, .. }| (value - low.midpoint(high)).abs() > high - low)
    }

    /// A missing value counts as the median.
    fn encode(
        &self,
        value: f64,
        offset: f64,
        straight: bool,
        thresholds: &[f64],
        inputs: &mut [f32],
    ) {
        let x = if value.is_nan() { self.centre } else { value };
        inputs[0] = match self.extent.filter(|_| straight) {
            // A line is followed for one more length of the training range.
            Some(Extent { low, high, deviation }) => {
                (x.clamp(low - (high - low), high + (high - low)) - self.centre) / deviation
            }
            None => {
                let z = ((x - self.centre) / self.spread).clamp(-1e9, 1e9);
                z / (z / CLIP).hypot(1.)
            }
        } as f32;
        if self.flags_missing {
            inputs[1] = value.is_nan().into();
        }
        let mut at = 1 + usize::from(self.flags_missing);
        for cycle in &self.cycles {
            if !value.is_nan() {
                cycle.encode(value + offset, &mut inputs[at..]);
            }
            at += cycle.width();
        }
        // Each is zero on the median's side, so that a usual row stays near the origin.
        let [own, median] =
            [x, self.centre].map(|x| thresholds.partition_point(|&threshold| threshold < x));
        inputs[at + own.min(median)..at + own.max(median)].fill(if own > median {
            1.
        } else {
            -1.
        });
    }
}
