//! Multilayer perceptrons, trained by backpropagation.
//!
//! An [`Mlp`] is an ordinary module. [`Mlp::compile`] gives a [`Step`] that trains it with no tape
//! and no allocation, [`Mlp::fit`] runs that step over shuffled minibatches, and
//! [`Mlp::predictor`] serves the result.

mod fit;
mod mlp;
mod predictor;
mod stage;
mod step;

pub use mlp::Mlp;
pub use predictor::Predictor;
pub use step::Step;
#[doc(no_inline)]
pub use tealight_core::{Epoch, Training};
