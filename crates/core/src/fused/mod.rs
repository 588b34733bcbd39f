//! The kernels as Candle operations, each with its gradient. Callers have checked the shapes.

mod activation;
mod dense;
mod loss;

pub(crate) use activation::activate;
pub use dense::dense;
pub use loss::KernelLoss;

use crate::Result;
use crate::internal::slices::range;
use candle_core::{CpuStorage, Layout};

/// The numbers of a custom operation's contiguous input.
fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice()?[range(layout)?])
}

/// `len` numbers, as written by `kernel`.
fn filled(len: usize, kernel: impl FnOnce(&mut [f32])) -> Vec<f32> {
    let mut values = vec![0.; len];
    kernel(&mut values);
    values
}
