//! The optimizers' update rules, in place and in one pass over memory.

use crate::isa::Isa;
use crate::threads;
use crate::vector::{Span, Vector, for_spans};

/// The fewest weights worth a thread: about 10 µs of work.
const LEAST_PART: usize = 1 << 15;
/// The fewest weights that repay a separate sweep up to the first cache line.
const LEAST_ALIGNED: usize = 1 << 9;

/// One step of a rule, with everything that is the same for all weights worked out beforehand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are PyTorch's settings of the same names")]
pub enum Update {
    /// State: the momentum buffer.
    Sgd { lr: f32, momentum: f32, nesterov: bool, weight_decay: f32 },
    /// State: the running means of the gradient and of its square.
    Adam {
        /// The learning rate over the first bias correction.
        step_size: f32,
        /// One over the square root of the second bias correction.
        correction: f32,
        /// 1 - β₁ and 1 - β₂, since β₂ itself has too few digits left in f32.
        rates: (f32, f32),
        eps: f32,
        weight_decay: f32,
        /// AdamW's factor on the weight, or 1.
        shrink: f32,
    },
    /// State: the running mean of the squared gradient, and the momentum buffer.
    RmsProp { lr: f32, rate: f32, eps: f32, momentum: f32, weight_decay: f32 },
}

impl Update {
    /// Moves `weights` along `grads`. `state` holds the rule's buffers one after the other.
    #[inline]
    pub fn apply(&self, weights: &mut [f32], grads: &[f32], state: &mut [f32]) {
        assert_eq!(weights.len(), grads.len());
        let (first, second) = state.split_at_mut(weights.len());
        let parts = threads::parts_for(weights.len(), LEAST_PART);
        if parts == 1 {
            return self.sweep(weights, grads, [first, second]);
        }
        let size = weights.len().div_ceil(parts);
        let mut second = second.chunks_mut(size);
        let state = first.chunks_mut(size).map(|first| [first, second.next().unwrap_or_default()]);
        let parts = weights.chunks_mut(size).zip(grads.chunks(size)).zip(state);
        threads::share(parts, |((weights, grads), state)| self.sweep(weights, grads, state));
    }

    fn sweep(&self, weights: &mut [f32], grads: &[f32], [first, second]: [&mut [f32]; 2]) {
        // A store across two cache lines costs double, so a long sweep starts on a line's edge.
        let lead = if weights.len() < LEAST_ALIGNED { 0 } else { first.as_ptr().align_offset(64) };
        let (second_lead, second) = second.split_at_mut(lead.min(second.len()));
        if lead > 0 {
            self.sweep(&mut weights[..lead], &grads[..lead], [&mut first[..lead], second_lead]);
        }
        let (weights, grads, state) =
            (&mut weights[lead..], &grads[lead..], [&mut first[lead..], second]);
        dispatch!(simd => self.sweep_on(simd, weights, grads, state))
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
        macro_rules! each_weight {
            ($at:ident, $weight:ident, $grad:ident => $new:expr) => {
                for_spans!(simd, $at in len => {
                    let ($weight, $grad) = ($at.load(weights), $at.load(grads));
                    $at.store(weights, $new)
                })
            };
        }
        match self {
            Self::Sgd { lr, momentum, nesterov, weight_decay } => {
                each_weight!(at, weight, grad => {
                    let mut step = weight.mul_add(weight_decay, grad);
                    if momentum != 0. {
                        let velocity = accumulate(at, first, momentum, step);
                        step = if nesterov { velocity.mul_add(momentum, step) } else { velocity };
                    }
                    step.mul_add(-lr, weight)
                })
            }
            Self::Adam { step_size, correction, rates, eps, weight_decay, shrink } => {
                let second = &mut second[..len];
                each_weight!(at, weight, grad => {
                    let grad = weight.mul_add(weight_decay, grad);
                    let mean = average(at, first, rates.0, grad);
                    let square = average_square(at, second, rates.1, grad);
                    let step = mean / square.sqrt().mul_add(correction, eps);
                    step.mul_add(-step_size, weight * shrink)
                })
            }
            Self::RmsProp { lr, rate, eps, momentum, weight_decay } => {
                each_weight!(at, weight, grad => {
                    let grad = weight.mul_add(weight_decay, grad);
                    let mut step = grad / (average_square(at, first, rate, grad).sqrt() + eps);
                    if momentum != 0. {
                        step = accumulate(at, second, momentum, step);
                    }
                    step.mul_add(-lr, weight)
                })
            }
        }
    }
}

/// `buffer += rate * (value - buffer)`
#[inline(always)]
fn average<S: Isa>(at: Span<S>, buffer: &mut [f32], rate: f32, value: Vector<S>) -> Vector<S> {
    let old = at.load(buffer);
    let new = (value - old).mul_add(rate, old);
    at.store(buffer, new.flushed());
    new
}

/// `buffer += rate * (value² - buffer)`
#[inline(always)]
fn average_square<S: Isa>(
    at: Span<S>,
    buffer: &mut [f32],
    rate: f32,
    value: Vector<S>,
) -> Vector<S> {
    let old = at.load(buffer);
    let new = value.mul_add(value, -old).mul_add(rate, old);
    at.store(buffer, new.flushed_by(new));
    new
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
