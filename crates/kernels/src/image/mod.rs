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
pub use convolution::{Convolution, Sweep};
pub use norm::{Moments, Norm, NormGradients};
pub use pool::{Winners, max_pool};
pub use resample::{Blend, Share, resample};

use crate::threads;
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

/// Runs `job` on ranges that cover `0..count`, on several threads if `work` is worth it. That is
/// counted in numbers read from memory, each of which takes as long as a few multiply-adds.
fn in_parts(count: usize, work: usize, job: &(dyn Fn(Range<usize>) + Sync)) {
    const LEAST_PART: usize = 1 << 15;
    match threads::parts_for(work, LEAST_PART) {
        1 => job(0..count),
        // A helper starts late, so the parts are small enough to even that out.
        parts => {
            let size = count.div_ceil(8 * parts).max(1);
            threads::share((0..count).step_by(size), |start| job(start..count.min(start + size)))
        }
    }
}

/// A result that threads write in places of their own, and that is not filled with zeros first.
struct Fresh {
    memory: Vec<f32>,
    start: *mut f32,
    len: usize,
}

// SAFETY: a shared reference gives only a raw pointer.
unsafe impl Sync for Fresh {}

impl Fresh {
    fn new(len: usize) -> Self {
        let mut memory = Vec::with_capacity(len);
        Self { start: memory.as_mut_ptr(), memory, len }
    }

    #[inline(always)]
    fn at(&self, offset: usize) -> *mut f32 {
        self.start.wrapping_add(offset)
    }

    /// # Safety
    /// `range` is within the result, and nothing else uses it while the slice lives.
    #[expect(clippy::mut_from_ref, reason = "the caller vouches that it is the only one")]
    unsafe fn zeroed(&self, range: Range<usize>) -> &mut [f32] {
        // SAFETY: the caller's promise.
        unsafe {
            self.at(range.start).write_bytes(0, range.len());
            std::slice::from_raw_parts_mut(self.at(range.start), range.len())
        }
    }

    /// # Safety
    /// Every number has been written.
    unsafe fn finish(mut self) -> Vec<f32> {
        // SAFETY: the caller's promise.
        unsafe { self.memory.set_len(self.len) };
        self.memory
    }
}

/// `range` in pieces of `size`, the last one shorter.
#[inline(always)]
fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}
