//! What tealight's other crates need from this one. Not public API: it may change in any release.

pub mod check;
pub(crate) mod slices;

pub use crate::checkpoint::atomic::write_atomically;
pub use crate::checkpoint::file::Checkpoint;
pub use crate::fused::{KernelLoss, dense};
pub use crate::optim::slot::Gradient;
pub use crate::random::{permutation, with_rng};
pub use crate::{__bail as bail, __ensure as ensure, __error as error};
pub use slices::{Floats, contiguous_f32, fits_kernels};

/// An error with a message. Unlike Candle's own, it never appends a backtrace to the sentence.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($($message:tt)*) => { $crate::Error::Msg(format!($($message)*)) };
}

/// Returns an error with a message.
#[doc(hidden)]
#[macro_export]
macro_rules! __bail {
    ($($message:tt)*) => { return Err($crate::__error!($($message)*)) };
}

/// Returns an error with a message unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => $crate::__bail!($($message)*),
        }
    };
}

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
