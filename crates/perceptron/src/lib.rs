//! The perceptron: its ancestor, its learning rule, its geometry, its variants and its limits.
//!
//! ```
//! # use tealight_core::data::toy;
//! # use tealight_perceptron::{Perceptron, Training, separability};
//! let (x, xor) = toy::gate(|a, b| a ^ b)?;
//! let report = Perceptron::new(2)?.fit(&x, &xor, &Training::default())?;
//! assert!(!report.converged);
//! // More epochs would not help: no line parts the classes.
//! assert!(!separability(&x, &xor)?.is_separable());
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod averaged;
mod bound;
mod hyperplane;
mod multiclass;
mod neuron;
mod perceptron;
mod planes;
mod pocket;
mod rule;
mod samples;
mod separability;
mod trace;

pub use averaged::Averaged;
pub use bound::{MistakeBound, mistake_bound};
pub use hyperplane::Hyperplane;
pub use multiclass::Multiclass;
pub use neuron::{McCullochPitts, Synapse};
pub use perceptron::Perceptron;
pub use planes::Classifier;
pub use pocket::Pocket;
pub use rule::{Report, Training};
#[doc(hidden)]
pub use separability::check_size as check_separability_size;
pub use separability::{Separability, Witness, separability};
pub use trace::Update;
