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

mod categorical;
mod normal;

pub use categorical::Categorical;
pub use normal::Normal;

use crate::internal::{bail, error, numbers};
use crate::{Result, Shape, Tensor};

/// Every number of `tensor` is `allowed`, which `rule` puts in words.
fn check_each(what: &str, tensor: &Tensor, allowed: fn(f64) -> bool, rule: &str) -> Result<()> {
    let values = numbers::<f64>(tensor)?;
    let Some(at) = values.iter().position(|&value| !allowed(value)) else { return Ok(()) };
    bail!("{what} is {} at position {at}; {rule}", values[at])
}

/// The shape that both broadcast to.
fn common_shape((first, a): (&str, &[usize]), (second, b): (&str, &[usize])) -> Result<Shape> {
    Shape::from(a).broadcast_shape_binary_op(&b.into(), "").map_err(|_| {
        error!("{first} has shape {a:?}, but {second} has shape {b:?}; they must broadcast")
    })
}
