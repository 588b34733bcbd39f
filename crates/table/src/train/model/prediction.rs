//! What a model says of one row.

use crate::read::cell::clock_text;
use std::fmt;
use std::sync::Arc;
use tealight_core::internal::printable;

/// A model's answer for one row. It prints as its class, its number, or a duration such as `4:52:58`.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction(pub(crate) Answer);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Class { place: usize, classes: Arc<[String]>, probabilities: Vec<f32> },
    Number { value: f64, range: Option<[f64; 2]>, is_duration: bool },
}

impl Prediction {
    /// The likeliest class, if the model classifies.
    pub fn class(&self) -> Option<&str> {
        if let Answer::Class { place, classes, .. } = &self.0 {
            Some(&classes[*place])
        } else {
            None
        }
    }

    /// The number, if the model regresses. A duration is in seconds.
    pub fn number(&self) -> Option<f64> {
        if let Answer::Number { value, .. } = self.0 { Some(value) } else { None }
    }

    /// The low and the high end of the number's range, if the model was asked for [one](crate::Model::range).
    pub fn range(&self) -> Option<(f64, f64)> {
        if let Answer::Number { range, .. } = self.0 { range.map(Into::into) } else { None }
    }

    /// The probability of each of [`Model::classes`](crate::Model::classes). A perceptron gives none.
    pub fn probabilities(&self) -> &[f32] {
        if let Answer::Class { probabilities, .. } = &self.0 { probabilities } else { &[] }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Answer::Class { place, classes, .. } => f.pad(&printable(&classes[*place])),
            Answer::Number { value, is_duration: true, .. } => f.pad(&clock_text(*value, 3)),
            Answer::Number { value, .. } => value.fmt(f),
        }
    }
}
