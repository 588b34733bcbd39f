//! Watching the learning rule.

use crate::{Hyperplane, Perceptron, Report, Training, rule};
use tealight_core::{Result, Tensor};

/// One application of the learning rule.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Update {
    /// Counted from 1.
    pub epoch: usize,
    /// The row that was wrong, counted from 0.
    pub row: usize,
    /// Whether the perceptron should have fired on it.
    pub should_fire: bool,
    /// The weights after the update.
    pub weights: Vec<f32>,
    /// The bias after the update.
    pub bias: f32,
}

impl Update {
    /// The boundary after the update. There is none while every weight is zero.
    pub fn hyperplane(&self) -> Result<Hyperplane> {
        Hyperplane::from_f32(&self.weights, self.bias)
    }
}

impl Perceptron {
    /// [`fit`](Self::fit), showing each update to `on_update`.
    pub fn trace(
        &self,
        x: &Tensor,
        y: &Tensor,
        training: &Training,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report> {
        rule::fit(self, x, y, training, |planes, rule::Mistake { epoch, row, right, .. }| {
            let (weights, bias) = (planes.weights.clone(), planes.biases[0]);
            on_update(Update { epoch, row, should_fire: right == 1, weights, bias })
        })
    }
}
