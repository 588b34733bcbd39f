//! Mean losses. Each returns the loss and writes its gradient in the same call.

use crate::isa::Isa;
use crate::vector::{Vector, for_spans};

/// A loss that compares each prediction with one target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointwise {
    /// (z - y)²
    Mse,
    /// |z - y|
    L1,
    /// Half the square within 1 of the target, and a straight line beyond.
    Huber,
    /// Binary cross-entropy between σ(z) and y.
    BceWithLogits,
}

impl Pointwise {
    /// The mean loss of predictions `z` against targets `y`.
    pub fn mean(self, z: &[f32], y: &[f32], grad: &mut [f32]) -> f32 {
        assert!(z.len() == y.len() && z.len() == grad.len());
        // Short runs are summed in f32 and the runs in f64, so that a large batch loses no digits.
        const RUN: usize = 1024;
        let share = 1. / z.len() as f32;
        let mut total = 0.;
        for ((z, y), grad) in z.chunks(RUN).zip(y.chunks(RUN)).zip(grad.chunks_mut(RUN)) {
            total += f64::from(dispatch!(simd => {
                let mut sum = Vector::splat(simd, 0.);
                for_spans!(simd, at in z.len() => {
                    let (loss, slope) = self.loss_and_slope(at.load(z), at.load(y));
                    sum = sum + at.only(loss);
                    at.store(grad, (slope * share).flushed());
                });
                sum.sum()
            }));
        }
        (total / z.len() as f64) as f32
    }

    #[inline(always)]
    fn loss_and_slope<S: Isa>(self, z: Vector<S>, y: Vector<S>) -> (Vector<S>, Vector<S>) {
        let error = z - y;
        let sign = error.if_below(0., -1., (-error).if_below(0., 1., 0.));
        match self {
            Self::Mse => (error * error, error * 2.),
            Self::L1 => (error.abs(), sign),
            Self::Huber => {
                let size = error.abs();
                (
                    size.if_below(1., error * error * 0.5, size - 0.5),
                    (-size).if_below(-1., sign, error),
                )
            }
            Self::BceWithLogits => {
                // max(z, 0) - zy + ln(1 + e^-|z|): no large terms cancel when the answer is right.
                (z.relu() - z * y + (-z.abs()).softplus(), z.sigmoid() - y)
            }
        }
    }
}

/// The mean cross-entropy of `logits`, a row for each label. Labels are below the row's length.
pub fn cross_entropy(logits: &[f32], labels: &[u32], grad: &mut [f32]) -> f32 {
    assert!(logits.len() == grad.len() && logits.len().is_multiple_of(labels.len()));
    dispatch!(simd => cross_entropy_on(simd, logits, labels, grad))
}

/// A row's loss is `ln Σ e^(z - max) - (z[label] - max)`, and its gradient `softmax(z) - one_hot`.
#[inline(always)]
fn cross_entropy_on<S: Isa>(simd: S, logits: &[f32], labels: &[u32], grad: &mut [f32]) -> f32 {
    let classes = logits.len() / labels.len();
    let share = 1. / labels.len() as f32;
    // A sum of logarithms is the logarithm of a product, which takes one call for many rows.
    let (mut total, mut product) = (0., 1f64);
    for (row, &label) in labels.iter().enumerate() {
        let z = &logits[row * classes..][..classes];
        let grad = &mut grad[row * classes..][..classes];
        let max = z.iter().fold(f32::NEG_INFINITY, |max, &z| if z > max { z } else { max });
        // The last vector stays in a register, and for most rows it is the only one.
        let (head, tail) = z.split_at((classes - 1) / S::LANES * S::LANES);
        let (mut sum, mut last) = (Vector::splat(simd, 0.), Vector::splat(simd, 0.));
        for_spans!(simd, at in head.len() => {
            let power = (at.load(z) - max).exp();
            at.store(grad, power);
            sum = sum + power;
        });
        for_spans!(simd, at in tail.len() => last = at.only((at.load(tail) - max).exp()));
        let sum = (sum + last).sum();
        let scale = share / sum;
        for_spans!(simd, at in head.len() => at.store(grad, at.load(grad).flushed() * scale));
        for_spans!(simd, at in tail.len() => at.store(&mut grad[head.len()..], last.flushed() * scale));
        grad[label as usize] -= share;

        total -= f64::from(z[label as usize] - max);
        product *= f64::from(sum);
        if product > 1e280 {
            total += std::mem::replace(&mut product, 1.).ln();
        }
    }
    ((total + product.ln()) / labels.len() as f64) as f32
}
