//! The same operations on a GPU, over Candle's kernels. Nothing here says what an operation means:
//! each function stands in for a `forward` in `ops` that a GPU would refuse, wait for, or run on one thread.

mod dropout;
mod elementwise;
mod host;
mod integers;
mod sums;
mod windows;

pub use integers::incremented;

use crate::ops::arithmetic::Arithmetic;
use crate::ops::image::{convolution::Convolve, pooling::MaxPool};
use crate::ops::index::{IndexSum, Indices};
use crate::ops::{binary::Binary, compare::Compare, convert::Cast, create::Fill};
use crate::ops::{pieces::Assemble, softmax::Softmax, unary::Unary};
use crate::{Operation, Outputs, Result, Tensor};
use std::any::Any;
use tealight_kernels::Dropout;

/// The outputs of `operation`, by the way that suits the device of its inputs.
#[inline]
pub(crate) fn forward(operation: &dyn Operation, inputs: &[&Tensor]) -> Result<Outputs> {
    let device = match inputs.first() {
        Some(x) => Some(x.device()),
        None => (operation as &dyn Any).downcast_ref::<Fill>().map(|fill| &fill.device),
    };
    if device.is_some_and(|device| !device.is_cpu() && !crate::trace::is_on())
        && let Some(output) = on_gpu(operation, inputs)?
    {
        return Ok(output.into());
    }
    operation.forward(inputs)
}

/// None where the plain form serves. That includes bad input, whose message the plain form words.
fn on_gpu(operation: &dyn Operation, x: &[&Tensor]) -> Result<Option<Tensor>> {
    if let Some(output) = host::if_needed(operation, x)? {
        return Ok(Some(output));
    }
    macro_rules! among {
        ($($kind:ty => $way:path,)*) => {$(
            if let Some(operation) = (operation as &dyn Any).downcast_ref::<$kind>() {
                return $way(operation, x);
            }
        )*};
    }
    among! {
        Arithmetic => integers::arithmetic,
        Cast => integers::cast,
        Indices => integers::indices,
        Unary => elementwise::unary,
        Binary => elementwise::binary,
        Compare => elementwise::compare,
        Softmax => elementwise::softmax,
        Dropout => dropout::dropout,
        Assemble => sums::assemble,
        IndexSum => sums::index_sum,
        Convolve => windows::convolve,
        MaxPool => windows::max_pool,
    }
    Ok(None)
}
