//! What tealight's other crates need from this one. Not public API: it may change in any release.

pub mod check;

pub use crate::checkpoint::atomic::write_atomically;
pub use crate::checkpoint::file::Checkpoint;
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

/// `text` with its control characters spelled out, so that it cannot drive a terminal or break XML.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}
