//! The tape: its nodes, the walk back through them, and the switch that stops recording.

mod backward;
mod gradients;
pub mod mode;
mod node;
mod pass;
mod total;

pub(crate) use backward::{gradients_at, replay, walk};
pub use gradients::Gradients;
pub use mode::no_grad;
pub(crate) use node::{Kept, Node, Source};
pub use pass::{Part, Parts, Pass};
