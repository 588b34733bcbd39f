//! The usual losses, each as one operation that gives a batch's mean.

use super::index::{IndexSelect, Indices};
use super::scatter::Gather;
use crate::{Operation, Outputs, Result, Tensor};

/// A loss that compares each prediction with one target. The two have one shape and one dtype.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointwise {
    /// (z - y)²
    Mse,
    /// |z - y|
    L1,
    /// Half the square up to this error, and a straight line beyond.
    Huber(f64),
    /// The cross-entropy between σ(z) and y.
    BceWithLogits,
}

impl Pointwise {
    /// Each prediction's loss.
    pub fn each(self, z: &Tensor, y: &Tensor) -> Result<Tensor> {
        match self {
            Self::Mse => (z - y)?.sqr(),
            Self::L1 => (z - y)?.abs(),
            Self::Huber(delta) => {
                let error = (z - y)?;
                let (square, size) = ((error.sqr()? * 0.5)?, error.abs()?);
                size.lt(delta)?.where_cond(&square, &size.affine(delta, -0.5 * delta * delta)?)
            }
            // ln(1 + e^-|z|), and |z| for the share of the target that is on the other side.
            Self::BceWithLogits => {
                let is_positive = z.gt(0)?;
                let size = is_positive.where_cond(z, &z.neg()?)?;
                size.neg()?.exp()?.log1p()? + is_positive.where_cond(&(1. - y)?, y)? * size
            }
        }
    }
}

impl Operation for Pointwise {
    fn name(&self) -> &'static str {
        match self {
            Self::Mse => "mse_loss",
            Self::L1 => "l1_loss",
            Self::Huber(_) => "huber_loss",
            Self::BceWithLogits => "binary_cross_entropy_with_logits",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        Ok(self.each(x[0], x[1])?.mean_all()?.into())
    }
}

/// It takes scores of `[rows, classes]`, and a label for each row.
pub struct CrossEntropy;

impl Operation for CrossEntropy {
    fn name(&self) -> &'static str {
        "cross_entropy"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let picked = Gather(1).call(&[&x[0].log_softmax(1)?, &x[1].unsqueeze(1)?])?;
        Ok(picked.mean_all()?.neg()?.into())
    }
}

/// The caller has checked that `scores` is a matrix, with a row for each label.
#[track_caller]
pub fn mean_cross_entropy(scores: &Tensor, labels: &Tensor) -> Result<Tensor> {
    CrossEntropy.call(&[scores, &class_labels(labels, scores.dim(1)?)?.to_device(scores.device())?])
}

/// Each row's score at its label, and that label's weight. The caller has checked the shapes.
#[track_caller]
pub fn at_labels(scores: &Tensor, weights: &Tensor, labels: &Tensor) -> Result<[Tensor; 2]> {
    let labels = class_labels(labels, scores.dim(1)?)?.to_device(scores.device())?;
    let picked = Gather(1).call(&[scores, &labels.unsqueeze(1)?])?.squeeze(1)?;
    Ok([picked, IndexSelect(0).call(&[weights, &labels])?])
}

/// `labels` as `u32`, if each is below `classes`.
#[track_caller]
pub fn class_labels(labels: &Tensor, classes: usize) -> Result<Tensor> {
    Indices { what: "class label", ..Indices::below(classes) }.call(&[labels])
}
