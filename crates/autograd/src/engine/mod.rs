//! The tape: its nodes, the walk back through them, and the switch that stops recording.

mod backward;
mod gradients;
pub mod mode;
mod node;
mod partial;
mod pass;
mod rule;
mod total;

pub(crate) use backward::{Tape, walk};
pub use gradients::Gradients;
pub use mode::no_grad;
pub(crate) use node::{Node, Source};
pub(crate) use partial::{gradients_at, replay};
pub use pass::{Part, Parts, Pass};
pub(crate) use rule::{Kept, Rule};
