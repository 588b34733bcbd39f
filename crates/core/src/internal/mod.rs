//! What tealight's other crates need from this one. Not public API: it may change in any release.

pub mod check;

pub use crate::checkpoint::atomic::write_atomically;
pub use crate::checkpoint::file::Checkpoint;
pub use crate::fit::{Pairs, check_data, diverged};
pub use crate::nn::kernel_loss::KernelLoss;
pub use crate::optim::slot::Gradient;
pub use tealight_autograd::internal::*;

/// The first few of `items`, for a message that must stay readable however many there are.
pub fn list(items: impl IntoIterator<Item: std::fmt::Debug>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(12).map(|item| format!("{item:?}")).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
