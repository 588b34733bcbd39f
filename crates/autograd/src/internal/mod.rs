//! What tealight's other crates need from this one. Not public API: it may change in any release.

pub mod check;
mod layers;

pub use crate::devices::incremented;
pub use crate::engine::mode::{Line, as_one_call, is_recording};
pub use crate::kernels::{Floats, fits_kernels, from_floats};
pub use crate::ops::loss::{Pointwise, at_labels, class_labels, mean_cross_entropy};
pub use crate::ops::{
    attention::Attention, convert::in_f32, dense::dense, embedding::look_up, image,
};
pub use crate::ops::{layer_norm::normalise_rows, recurrent::Recurrence};
pub use crate::random::{permutation, with_rng};
pub use crate::read::{contiguous_f32, numbers};
pub use crate::trace;
pub use crate::variable::{Variable, snapshot};
pub use crate::{__bail as bail, __ensure as ensure, __error as error};
pub use layers::{Identity, as_layer, note_output, watch_layers};

/// The operations as data, for a tracer.
pub mod ops {
    pub use crate::ops::image::convolution::{Convolve, Role};
    pub use crate::ops::image::norm::{ChannelNorm, Statistics};
    pub use crate::ops::image::pooling::MaxPool;
    pub use crate::ops::image::resample::{Resample, Resampling};
    pub use crate::ops::{
        activation::*, arithmetic::*, attention::*, binary::*, compare::*, convert::*, create::*,
    };
    pub use crate::ops::{
        dense::*, embedding::*, extreme::*, index::*, join::*, layer_norm::*, matmul::*,
        operand::Number,
    };
    pub use crate::ops::{
        pieces::*, recurrent::*, scatter::*, search::*, shape::*, softmax::*, sort::*, special::*,
        sum::*, unary::*, view::*,
    };
}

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
