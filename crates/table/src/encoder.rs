//! How one column becomes some of the network's inputs. This is stored in the model's file.

use crate::cell::{Convention, Scale};
use crate::column::Values;
use crate::target::Target;
use crate::thresholds::thresholds;
use serde::{Deserialize, Serialize};

/// Rarer categories than these have too few rows to learn from.
pub(crate) const KEPT_CATEGORIES: usize = 256;
/// What the smooth clip tends to.
const CLIP: f64 = 3.;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoder {
    Quantity(Quantity),
    /// An input for each of these keys, which are sorted. The empty key is a missing cell.
    OneHot(Vec<String>),
}

/// The scaled value, a flag for a missing one, and an input for each threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Quantity {
    pub scale: Scale,
    /// The training file's, for a later file that does not show its own.
    pub convention: Convention,
    centre: f64,
    spread: f64,
    flags_missing: bool,
    thresholds: Vec<f64>,
}

impl Encoder {
    /// Fits an encoder to these `rows` alone.
    pub fn fit(values: &Values, rows: &[usize], target: &Target, most_cuts: usize) -> Self {
        match values {
            Values::Quantities { scale, convention, rows: values } => {
                let mut samples: Vec<_> =
                    rows.iter().map(|&row| (values[row], target.rows[row])).collect();
                samples.retain(|sample| !sample.0.is_nan());
                samples.sort_by(|a, b| a.0.total_cmp(&b.0));
                let quantile = |q: f64| {
                    samples
                        .get((q * (samples.len() as f64 - 1.)).round() as usize)
                        .map_or(0., |s| s.0)
                };
                // A column that is mostly one value has no spread between its quartiles.
                let spreads = [quantile(0.75) - quantile(0.25), (quantile(1.) - quantile(0.)) / 2.];
                Self::Quantity(Quantity {
                    scale: *scale,
                    convention: *convention,
                    centre: quantile(0.5),
                    spread: spreads.into_iter().find(|spread| spread.is_normal()).unwrap_or(1.),
                    flags_missing: samples.len() < rows.len(),
                    thresholds: thresholds(&samples, target.classes.len(), most_cuts),
                })
            }
            Values::Categories { keys, rows: places, .. } => {
                let mut counts: Vec<_> = keys.iter().map(|key| (0usize, key)).collect();
                rows.iter().for_each(|&row| counts[places[row] as usize].0 += 1);
                counts.sort_by(|a, b| b.cmp(a));
                let commonest =
                    counts.into_iter().take(KEPT_CATEGORIES).filter(|&(count, _)| count > 0);
                let mut kept: Vec<_> = commonest.map(|(_, key)| key.clone()).collect();
                kept.sort();
                Self::OneHot(kept)
            }
        }
    }

    /// How many inputs it makes.
    pub fn width(&self) -> usize {
        match self {
            Self::Quantity(quantity) => {
                1 + usize::from(quantity.flags_missing) + quantity.thresholds.len()
            }
            Self::OneHot(keys) => keys.len(),
        }
    }

    /// Whether `fit` could have made it, which a damaged file's encoder need not satisfy.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Quantity(quantity) => quantity.spread > 0.,
            Self::OneHot(keys) => keys.is_sorted_by(|a, b| a < b),
        }
    }

    /// Encodes a row of the table that it was fitted to. `inputs` start as zeros.
    pub fn encode(&self, values: &Values, row: usize, inputs: &mut [f32]) {
        match (self, values) {
            (Self::Quantity(quantity), Values::Quantities { rows, .. }) => {
                quantity.encode(Some(rows[row]).filter(|value| !value.is_nan()), inputs)
            }
            (Self::OneHot(kept), Values::Categories { keys, rows, .. }) => {
                one_hot(kept, &keys[rows[row] as usize], inputs);
            }
            _ => unreachable!("an encoder is fitted to its own column"),
        }
    }
}

impl Quantity {
    /// A missing value counts as the median.
    pub fn encode(&self, value: Option<f64>, inputs: &mut [f32]) {
        let x = value.unwrap_or(self.centre);
        let z = ((x - self.centre) / self.spread).clamp(-1e9, 1e9);
        inputs[0] = (z / (z / CLIP).hypot(1.)) as f32;
        if self.flags_missing {
            inputs[1] = value.is_none().into();
        }
        // Each is zero on the median's side, so that a usual row stays near the origin.
        for (input, &threshold) in
            inputs[1 + usize::from(self.flags_missing)..].iter_mut().zip(&self.thresholds)
        {
            *input = f32::from(x > threshold) - f32::from(self.centre > threshold);
        }
    }
}

/// Sets the input for `key`, and tells whether there is one.
pub(crate) fn one_hot(keys: &[String], key: &str, inputs: &mut [f32]) -> bool {
    keys.binary_search_by(|known| known.as_str().cmp(key)).map(|place| inputs[place] = 1.).is_ok()
}
