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
use std::sync::Once;

/// The numbers of a custom operation's contiguous input.
fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice()?[range(layout)?])
}

/// By default glibc hands a step's tensors back to the system, and the next step faults every page in
/// again. Once it has freed one large block, it keeps up to twice that much instead.
fn keep_pages() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
}

/// `len` numbers, as written by `kernel`.
fn filled(len: usize, kernel: impl FnOnce(&mut [f32])) -> Vec<f32> {
    keep_pages();
    let mut values = vec![0.; len];
    kernel(&mut values);
    values
}
