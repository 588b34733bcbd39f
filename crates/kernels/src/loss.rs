//! Mean losses. Each returns the loss and writes its gradient in the same call.

pub use crate::cross_entropy::cross_entropy;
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
