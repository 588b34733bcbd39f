//! The perceptron convergence theorem.

use crate::samples::Points;
use crate::separability::{self, Separability};
use tealight_core::{Result, Tensor};

/// Novikoff's bound. Both lengths are measured with the bias as an extra input that is always 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MistakeBound {
    /// R: the length of the longest row.
    pub radius: f64,
    /// γ: the widest margin of a hyperplane through the origin.
    pub margin: f64,
    /// (R/γ)²: from zero weights, in any order of rows, the rule makes no more mistakes than this.
    pub mistakes: f64,
}

/// The most mistakes that the learning rule can make on these rows, or `None` if they are not
/// separable and it never stops. The limits are those of [`separability`](crate::separability()).
///
/// ```
/// # use tealight_core::data::toy;
/// # use tealight_perceptron::{Perceptron, Training, mistake_bound};
/// let (x, and) = toy::gate(|a, b| a && b)?;
/// let made = Perceptron::zeros(2)?.fit(&x, &and, &Training::default())?.mistakes;
/// assert!(made as f64 <= mistake_bound(&x, &and)?.unwrap().mistakes);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn mistake_bound(x: &Tensor, y: &Tensor) -> Result<Option<MistakeBound>> {
    separability::check_size(x.dims())?;
    let Points { x, signs } = Points::new(x, y)?;
    // With each row's mirror image in the other class, the widest hyperplane goes through the origin.
    let mut mirrored = Points { x: Vec::new(), signs: Vec::new() };
    for (row, sign) in x.iter().zip(signs) {
        for side in [1., -1.] {
            mirrored.x.push(row.iter().chain(&[1.]).map(|value| side * value).collect());
            mirrored.signs.push(side * sign);
        }
    }
    let Separability::Separable { margin, .. } = separability::decide(&mirrored)? else {
        return Ok(None);
    };
    let lengths =
        x.iter().map(|row| row.iter().fold(1., |length: f64, &value| length.hypot(value)));
    let radius = lengths.fold(0., f64::max);
    Ok(Some(MistakeBound { radius, margin, mistakes: (radius / margin).powi(2) }))
}
