//! Kernels for images: convolution, pooling, resizing, and batch and group norm.
//!
//! Images are channels-last here, `[count, height, width, channels]`, so that a vector holds
//! neighbouring channels of one pixel. The norms take either order.

mod cells;
mod convolution;
mod norm;
mod pool;
mod resample;

pub use cells::Cells;
pub use convolution::{Convolution, Filters, Route, Sweep};
pub use norm::{Moments, Norm, NormGradients};
pub use pool::{Winners, max_pool};
pub use resample::{Blend, Share, resample};

use std::ops::Range;

/// The size of a batch of images. None of the four is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// How many images there are.
    pub count: usize,
    /// The rows of each.
    pub height: usize,
    /// The pixels in a row.
    pub width: usize,
    /// The numbers in a pixel.
    pub channels: usize,
}

impl Size {
    /// The numbers in the whole batch.
    pub fn numbers(self) -> usize {
        product(&[self.count, self.height, self.width, self.channels])
    }

    fn pixels(self) -> usize {
        self.numbers() / self.channels
    }

    /// The numbers in one image.
    fn each(self) -> usize {
        self.numbers() / self.count
    }
}

/// The unsafe loops rely on sizes that are not zero and have not wrapped around.
fn product(sizes: &[usize]) -> usize {
    let product = sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
    product
        .filter(|&product| (1..1 << (usize::BITS - 3)).contains(&product))
        .expect("a size is zero or too large")
}

/// `range` in pieces of `size`, the last one shorter.
#[inline(always)]
fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}
