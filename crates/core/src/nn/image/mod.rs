//! Layers for images, `[batch, channels, height, width]`, and for signals, `[batch, channels, length]`.

mod convolution;
mod dropout;
pub(super) mod functions;
mod group_norm;
mod instance_norm;
mod pooling;
mod upsample;

pub use convolution::{Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d};
pub use dropout::Dropout2d;
pub use group_norm::GroupNorm;
pub use instance_norm::InstanceNorm2d;
pub use pooling::{
    AdaptiveAvgPool1d, AdaptiveAvgPool2d, AvgPool1d, AvgPool2d, MaxPool1d, MaxPool2d,
};
pub use upsample::Upsample;

use crate::candle::ToUsize2;

/// A setting for a signal's one axis.
fn one(size: usize) -> [usize; 1] {
    [size]
}

/// A setting for an image's two, from `3` or `(3, 2)`.
fn two(size: impl ToUsize2) -> [usize; 2] {
    size.to_usize2().into()
}
