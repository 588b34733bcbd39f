//! Operations on images, `[batch, channels, height, width]`, and on signals, which are one row high.

pub(crate) mod convolution;
mod filters;
pub(crate) mod norm;
pub(crate) mod pooling;
pub(crate) mod resample;
mod upsample;
mod windows;

pub use filters::Filtering;
pub use norm::{batch_norm, check_channels, group_norm, running_norm};
pub use pooling::{Pooling, adaptive_avg_pool};
pub use upsample::{Interpolation, Resize};

use crate::internal::ensure;
use crate::{Result, Tensor};
use tealight_kernels::image::Size;

pub(crate) fn dims_of(Size { count, channels, height, width }: Size) -> [usize; 4] {
    [count, channels, height, width]
}

/// `x` is a batch of images, or of signals if it is to have one of `axes`.
pub fn check_images(name: &str, x: &Tensor, axes: usize) -> Result<()> {
    let (dims, rest) = (x.dims(), if axes == 1 { "length" } else { "height, width" });
    ensure!(
        dims.len() == 2 + axes,
        "{name} takes {} dimensions, [batch, channels, {rest}], but the input has shape {dims:?}; reshape it, or add a missing dimension with unsqueeze",
        2 + axes
    );
    ensure!(
        !dims[2..].contains(&0),
        "{name} got an input of shape {dims:?}; its {rest} must be at least 1"
    );
    Ok(())
}

/// Runs `body` on images, as which it sees signals too.
#[track_caller]
fn as_images(x: &Tensor, body: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    crate::internal::as_one_call(|| {
        if x.rank() == 3 { body(&x.unsqueeze(2)?)?.squeeze(2) } else { body(x) }
    })
}

/// A setting for the height and the width. A signal has one, and gets `flat` for its height.
fn both<const AXES: usize>(setting: [usize; AXES], flat: usize) -> [usize; 2] {
    [if AXES == 1 { flat } else { setting[0] }, setting[AXES - 1]]
}
