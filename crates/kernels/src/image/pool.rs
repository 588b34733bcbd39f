//! Max pooling.

use super::Size;
use crate::fresh::Fresh;
use crate::isa::Isa;
use crate::threads::{NUMBER, in_parts};
use crate::vector::Vector;
use std::ops::Range;

/// Which pixel gave each number of a pooled batch.
#[derive(Debug)]
pub struct Winners {
    input: Size,
    /// The pixel's offset in its image: the bits of a `u32`, which travel in the lanes beside the numbers.
    offsets: Vec<f32>,
}

/// The greatest number in each window, and where it was: the first of a tie, or a NaN.
/// `windows` are the rows of each row of them, and the columns of each column.
pub fn max_pool(x: &[f32], input: Size, windows: [&[Range<usize>]; 2]) -> (Vec<f32>, Winners) {
    let [down, across] = windows;
    let within =
        |windows: &[Range<usize>], len| windows.iter().all(|it| it.start < it.end && it.end <= len);
    assert!(x.len() == input.numbers() && u32::try_from(input.each()).is_ok());
    assert!(within(down, input.height) && within(across, input.width));
    let output = Size { height: down.len(), width: across.len(), ..input };
    let (best, offsets) = (Fresh::new(output.numbers()), Fresh::new(output.numbers()));
    let (each, len) = (input.each(), output.width * output.channels);
    in_parts(output.count * output.height, 1, x.len() * NUMBER, |rows| {
        let (best, offsets) = (&best, &offsets);
        dispatch!(simd for input.channels => for row in rows {
            let (image, out) = (&x[row / down.len() * each..], [best.at(row * len), offsets.at(row * len)]);
            // SAFETY: the windows are within the image, and each row of the results has its own stretch.
            unsafe { pool_row(simd, image, input, down[row % down.len()].clone(), across, out) }
        })
    });
    // SAFETY: the rows cover both.
    unsafe { (best.finish(), Winners { input, offsets: offsets.finish() }) }
}

/// # Safety
/// The windows are within the image that `image` starts with. Both of `out` have room for a pixel for each.
#[inline(always)]
unsafe fn pool_row<S: Isa>(
    simd: S,
    image: &[f32],
    Size { width, channels, .. }: Size,
    rows: Range<usize>,
    across: &[Range<usize>],
    out: [*mut f32; 2],
) {
    let offset_of = |row: usize, col: usize| (row * width + col) * channels;
    for (window, cols) in across.iter().enumerate() {
        for first in (0..channels).step_by(S::LANES) {
            // Whole vectors are faster. Their spare lanes go where a later pixel writes its own.
            let at = window * channels + first;
            let room = across.len() * channels - at;
            let readable = image.len() - offset_of(rows.end - 1, cols.end - 1) - first;
            let mut best = Vector::splat(simd, f32::NEG_INFINITY).lanes;
            let mut winner = simd.splat_u32s(offset_of(rows.start, cols.start) as u32);
            for row in rows.clone() {
                for offset in cols.clone().map(|col| offset_of(row, col)) {
                    // SAFETY: the window's last pixel has that many numbers after it.
                    let x =
                        unsafe { Vector::read(simd, image.as_ptr().add(offset + first), readable) }
                            .lanes;
                    let wins = simd.or_m32s(
                        simd.greater_than_f32s(x, best),
                        simd.not_m32s(simd.equal_f32s(x, x)),
                    );
                    best = simd.select_f32s(wins, x, best);
                    winner = simd.select_u32s(wins, simd.splat_u32s(offset as u32), winner);
                }
            }
            for (lanes, out) in [best, simd.transmute_f32s_u32s(winner)].into_iter().zip(out) {
                // SAFETY: the caller's promise.
                unsafe { Vector { simd, lanes }.write(out.add(at), room) }
            }
        }
    }
}

impl Winners {
    /// The input's gradient, given the output's.
    pub fn backward(&self, grad: &[f32]) -> Vec<f32> {
        assert_eq!(grad.len(), self.offsets.len());
        let Size { count, channels, .. } = self.input;
        let (out, each, pooled) =
            (Fresh::new(self.input.numbers()), self.input.each(), grad.len() / count);
        in_parts(count, 1, out.len() * NUMBER, |images| {
            for image in images {
                // SAFETY: each image has its own stretch.
                let sums = unsafe { out.stretch(image * each..(image + 1) * each).zeroed() };
                let [offsets, grad] = [&self.offsets, grad]
                    .map(|all| all[image * pooled..][..pooled].chunks_exact(channels));
                for (offsets, grad) in offsets.zip(grad) {
                    for (channel, (offset, grad)) in offsets.iter().zip(grad).enumerate() {
                        sums[offset.to_bits() as usize + channel] += grad;
                    }
                }
            }
        });
        // SAFETY: the images cover it.
        unsafe { out.finish() }
    }
}
