//! What is told to the user: predictions, scores, the report's page and proofs.

mod chart;
mod effects;
mod evaluate;
mod output;
mod page;
mod predictions;
mod reading;
mod separable;

pub use evaluate::{Evaluation, Score};
pub use output::Field;
pub use predictions::Predictions;
pub use separable::Verdict;
