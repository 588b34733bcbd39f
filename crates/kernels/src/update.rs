//! The optimizers' update rules, in place and in one pass over memory.

use crate::isa::Isa;
use crate::vector::{Span, Vector, for_spans};
use crate::{Buffer, threads};

/// One step of a rule, with everything that is the same for all weights worked out beforehand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are PyTorch's settings of the same names")]
pub enum Update {
    /// State: the momentum buffer.
    Sgd { lr: f32, momentum: f32, nesterov: bool, weight_decay: f32 },
    /// State: the running means of the gradient and of its square.
    Adam(Adam),
    /// State: the running mean of the squared gradient, and the momentum buffer.
    RmsProp { lr: f32, rate: f32, eps: f32, momentum: f32, weight_decay: f32 },
    /// State: the running means of the squared gradient and of the squared step.
    Adadelta { lr: f32, rate: f32, eps: f32, weight_decay: f32 },
}

/// The settings of one step of Adam.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    /// The learning rate, with the bias corrections taken in.
    pub step_size: f32,
    /// 1 - β₁ and 1 - β₂, since β₂ itself has too few digits left in f32.
    pub rates: (f32, f32),
    /// Also with the bias correction taken in.
    pub eps: f32,
    /// The L2 penalty.
    pub weight_decay: f32,
    /// AdamW's factor on the weight, or 1.
    pub shrink: f32,
}

impl Update {
    /// Moves `weights` along `grads`. `state` holds the rule's buffers one after the other.
    pub fn apply(&self, weights: &mut [f32], grads: &[f32], state: &mut [f32]) {
        assert!(weights.len() == grads.len());
        match threads::worth(weights.len().saturating_mul(threads::NUMBER)) {
            1 => self.sweep(weights, grads, state.split_at_mut(grads.len()).into()),
            parts => self.share(parts, weights, grads, state),
        }
    }

    /// Kept out of line, so that a small layer does not pay for setting it up.
    #[inline(never)]
    fn share(&self, parts: usize, weights: &mut [f32], grads: &[f32], state: &mut [f32]) {
        let (first, second) = state.split_at_mut(weights.len());
        let size = weights.len().div_ceil(parts).next_multiple_of(Buffer::LINE);
        let mut second = second.chunks_mut(size);
        let state = first.chunks_mut(size).map(|first| [first, second.next().unwrap_or_default()]);
        let parts = weights.chunks_mut(size).zip(grads.chunks(size)).zip(state);
        threads::share(parts, |((weights, grads), state)| self.sweep(weights, grads, state));
    }

    #[inline(always)]
    fn sweep(&self, weights: &mut [f32], grads: &[f32], [first, second]: [&mut [f32]; 2]) {
        dispatch!(simd => self.sweep_on(simd, weights, grads, [first, second]))
    }

    /// Each rule has a loop of its own, so that its settings stay in registers.
    #[inline(always)]
    fn sweep_on<S: Isa>(
        self,
        simd: S,
        weights: &mut [f32],
        grads: &[f32],
        [first, second]: [&mut [f32]; 2],
    ) {
        let len = weights.len();
        let (grads, first) = (&grads[..len], &mut first[..len]);
        // The gradient includes the L2 penalty's. Without one, an infinite weight must not make it NaN.
        macro_rules! each_weight {
            ($at:ident, $weight:ident, $grad:ident, $decay:ident => $new:expr) => {
                match $decay == 0. {
                    true => for_spans!(simd, $at in len => {
                        let ($weight, $grad) = ($at.load(weights), $at.load(grads));
                        $at.store(weights, $new)
                    }),
                    false => for_spans!(simd, $at in len => {
                        let $weight = $at.load(weights);
                        let $grad = $weight.mul_add($decay, $at.load(grads));
                        $at.store(weights, $new)
                    }),
                }
            };
        }
        match self {
            Self::Sgd { lr, momentum, nesterov, weight_decay } => {
                each_weight!(at, weight, grad, weight_decay => {
                    let mut step = grad;
                    if momentum != 0. {
                        let velocity = accumulate(at, first, momentum, step);
                        step = if nesterov { velocity.mul_add(momentum, step) } else { velocity };
                    }
                    step.mul_add(-lr, weight)
                })
            }
            Self::Adam(Adam { step_size, rates, eps, weight_decay, shrink }) => {
                let second = &mut second[..len];
                each_weight!(at, weight, grad, weight_decay => {
                    // Both loads come first: the buffers often lie whole pages apart, and a load can
                    // then be held up by the store to the other.
                    let (mean, square) = (at.load(first), at.load(second));
                    let mean = (grad - mean).mul_add(rates.0, mean);
                    let square = grad.mul_add(grad, -square).mul_add(rates.1, square);
                    at.store(first, mean.flushed());
                    at.store(second, square.flushed_by(square));
                    (mean / (square.sqrt() + eps)).mul_add(-step_size, weight * shrink)
                })
            }
            Self::RmsProp { lr, rate, eps, momentum, weight_decay } => {
                each_weight!(at, weight, grad, weight_decay => {
                    let square = at.load(first);
                    let square = grad.mul_add(grad, -square).mul_add(rate, square);
                    at.store(first, square.flushed_by(square));
                    let mut step = grad / (square.sqrt() + eps);
                    if momentum != 0. {
                        step = accumulate(at, second, momentum, step);
                    }
                    step.mul_add(-lr, weight)
                })
            }
            Self::Adadelta { lr, rate, eps, weight_decay } => {
                let second = &mut second[..len];
                each_weight!(at, weight, grad, weight_decay => {
                    let (square, moved) = (at.load(first), at.load(second));
                    let square = grad.mul_add(grad, -square).mul_add(rate, square);
                    let step = ((moved + eps) / (square + eps)).sqrt() * grad;
                    let moved = step.mul_add(step, -moved).mul_add(rate, moved);
                    at.store(first, square.flushed_by(square));
                    at.store(second, moved.flushed_by(moved));
                    step.mul_add(-lr, weight)
                })
            }
        }
    }
}

/// `buffer = momentum * buffer + value`
#[inline(always)]
fn accumulate<S: Isa>(
    at: Span<S>,
    buffer: &mut [f32],
    momentum: f32,
    value: Vector<S>,
) -> Vector<S> {
    let new = at.load(buffer).mul_add(momentum, value).flushed();
    at.store(buffer, new);
    new
}
