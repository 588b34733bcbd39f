//! Probability distributions, like `torch.distributions`. Their draws follow
//! [`manual_seed`](crate::manual_seed), and gradients flow back to what they were made from.
//!
//! ```
//! # use tealight_core::{Forward, distributions::Categorical, nn, randn};
//! let policy = nn::Linear::new(4, 2)?;
//! let choice = Categorical::from_logits(&policy.forward(&randn((8, 4))?)?)?;
//! let actions = choice.sample()?;
//! let rewards = randn(8)?;
//! let loss = (choice.log_prob(&actions)? * rewards)?.mean_all()?.neg()?;
//! assert!(policy.weight.grad(&loss.backward()?).is_some());
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod bernoulli;
mod categorical;
mod normal;
mod uniform;

pub use bernoulli::Bernoulli;
pub use categorical::Categorical;
pub use normal::Normal;
pub use uniform::Uniform;

use crate::internal::{bail, error, numbers};
use crate::{DType, Result, Shape, Tensor};

/// Every number of `tensor` is `allowed`, which `rule` puts in words.
#[doc(hidden)]
pub fn check_each(what: &str, tensor: &Tensor, allowed: fn(f64) -> bool, rule: &str) -> Result<()> {
    let values = numbers::<f64>(tensor)?;
    let Some(at) = values.iter().position(|&value| !allowed(value)) else { return Ok(()) };
    bail!("{what} is {} at position {at}; {rule}", values[at])
}

/// As in PyTorch, a probability of 0 or 1 moves in by a hair, so that logarithms and gradients stay finite.
#[track_caller]
fn log_safe(probs: &Tensor) -> Result<Tensor> {
    let least = if probs.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    probs.clamp(least, 1. - least)
}

/// The shape that both broadcast to.
#[doc(hidden)]
pub fn common_shape((first, a): (&str, &[usize]), (second, b): (&str, &[usize])) -> Result<Shape> {
    Shape::from(a).broadcast_shape_binary_op(&b.into(), "").map_err(|_| {
        error!("{first} has shape {a:?}, but {second} has shape {b:?}; they must broadcast")
    })
}
