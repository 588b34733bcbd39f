//! What tealight's other crates need from this one. Not public API: it may change in any release.

pub mod check;
mod layers;
mod slices;
mod variable;

pub use crate::engine::mode::{as_one_call, is_recording};
pub use crate::ops::{Attention, Recurrence, look_up, normalise_rows};
pub use crate::ops::{dense, image, in_f32};
pub use crate::random::{permutation, with_rng};
pub use crate::{__bail as bail, __ensure as ensure, __error as error};
pub use layers::{Identity, as_layer, note_output, watch_layers};
pub use slices::{Floats, contiguous_f32, fits_kernels, from_floats, from_packed, numbers};
pub(crate) use slices::{Locked, add_in_place};
pub(crate) use variable::Stamp;
pub use variable::{Variable, snapshot};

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
