//! From a network's outputs to the target's own terms.

use crate::columns::target::Target;
use crate::read::cell::Form;
use serde::{Deserialize, Serialize};

/// What a model's outputs stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outputs {
    /// A logit for each of these.
    Classes(Vec<String>),
    /// One output, which is `(target - mean) / deviation`.
    Number {
        mean: f64,
        deviation: f64,
        #[serde(flatten)]
        form: Form,
        /// No answer is below it. It is 0 if no target was negative.
        floor: Option<f64>,
    },
}

impl Outputs {
    /// Fits them to these `rows` of a target.
    pub fn fit(target: &Target, rows: &[usize]) -> Self {
        let Some(form) = target.form.clone() else { return Self::Classes(target.classes.clone()) };
        let values = rows.iter().map(|&row| target.rows[row]);
        let (mean, deviation) = mean_and_deviation(values.clone());
        Self::Number {
            mean,
            deviation,
            form,
            floor: values.clone().all(|value| value >= 0.).then_some(0.),
        }
    }

    /// An output, raised to the floor if it is below it.
    pub fn bounded(&self, output: f32) -> f32 {
        match self {
            Self::Number { mean, deviation, floor: Some(floor), .. } => {
                output.max(((floor - mean) / deviation) as f32)
            }
            _ => output,
        }
    }

    pub fn count(&self) -> usize {
        if let Self::Classes(classes) = self { classes.len() } else { 1 }
    }
}

/// The deviation is 1 if the values have none.
pub(crate) fn mean_and_deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    (mean, if deviation.is_normal() { deviation } else { 1. })
}
