//! The innermost loop: a few rows by a few vectors of `c`, summed in registers.

use super::output::{Output, Place};
use super::pack::{Panels, Strip};
use crate::isa::Isa;
use crate::vector::Vector;
use std::ops::Range;

/// A tile's height. Six rows by two vectors are twelve independent sums, enough to keep two
/// multiply-add units with a latency of four cycles busy, and the most that fit in 16 registers.
pub(super) const ROWS: usize = 6;

/// A row of tiles: one strip of `a` against all the panels in a block of `b`.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    /// `rows` by `depth`.
    pub a: Strip,
    /// `depth` by `cols`, with each row readable up to a whole number of vectors.
    pub b: Panels,
    /// `rows` by `cols`.
    pub output: Output,
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
}

impl Tiles {
    /// # Safety
    /// Every pointer is valid for the extent that its field states, and `rows` is from 1 to [`ROWS`].
    #[inline(always)]
    pub unsafe fn run<S: Isa>(&self, simd: S) {
        let whole = self.cols / S::PANEL * S::PANEL;
        // One row has too few sums to keep the processor busy, unless it crosses several panels,
        // which it can where they lie side by side.
        let alone = self.rows == 1 && self.b.distance == S::PANEL;
        let long = if alone { whole / (8 * S::LANES) * 8 * S::LANES } else { 0 };
        // SAFETY: the caller's promise. Whole tiles come first, and then the columns left over.
        unsafe {
            if long > 0 {
                self.sum::<S, 1, 8, true>(simd, 0..long)
            }
            match S::TILE_VECTORS {
                _ if whole == long => {}
                4 => self.with_vectors::<S, 4, true>(simd, long..whole),
                _ => self.with_vectors::<S, 2, true>(simd, long..whole),
            }
            match (self.cols % S::PANEL).div_ceil(S::LANES) {
                1 => self.with_vectors::<S, 1, false>(simd, whole..self.cols),
                2 => self.with_vectors::<S, 2, false>(simd, whole..self.cols),
                3 => self.with_vectors::<S, 3, false>(simd, whole..self.cols),
                4 => self.with_vectors::<S, 4, false>(simd, whole..self.cols),
                _ => {}
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run). `cols` starts a panel, and is `WHOLE` tiles of `V` vectors or
    /// else ends in the last vector of one.
    #[inline(always)]
    unsafe fn with_vectors<S: Isa, const V: usize, const WHOLE: bool>(
        &self,
        simd: S,
        cols: Range<usize>,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.rows {
                // Spares the compiler the shapes that this instruction set never takes.
                _ if const { V > S::TILE_VECTORS } => {}
                1 => self.sum::<S, 1, V, WHOLE>(simd, cols),
                2 => self.sum::<S, 2, V, WHOLE>(simd, cols),
                3 => self.sum::<S, 3, V, WHOLE>(simd, cols),
                4 => self.sum::<S, 4, V, WHOLE>(simd, cols),
                5 => self.sum::<S, 5, V, WHOLE>(simd, cols),
                _ => self.sum::<S, ROWS, V, WHOLE>(simd, cols),
            }
        }
    }

    /// Kept out of line so that each shape gets all the registers.
    ///
    /// # Safety
    /// As for [`with_vectors`](Self::with_vectors), and `R` is `rows`.
    #[inline(never)]
    unsafe fn sum<S: Isa, const R: usize, const V: usize, const WHOLE: bool>(
        &self,
        simd: S,
        cols: Range<usize>,
    ) {
        simd.enter(
            #[inline(always)]
            move || {
                let (mut left, width) = (cols.start, if WHOLE { V * S::LANES } else { cols.len() });
                loop {
                    // SAFETY: the caller's promise.
                    unsafe { self.tile::<S, R, V>(simd, left, width) };
                    left += width;
                    if !WHOLE || left == cols.end {
                        break;
                    }
                }
            },
        )
    }

    /// # Safety
    /// As for [`sum`](Self::sum), and `width` columns from `left` are within `cols`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    unsafe fn tile<S: Isa, const R: usize, const V: usize>(
        &self,
        simd: S,
        left: usize,
        width: usize,
    ) {
        let Self { a, b, output, depth, .. } = *self;
        let panel = b.start.wrapping_add(left / S::PANEL * b.distance);
        // SAFETY: all offsets are within the extents that the caller vouches for.
        unsafe {
            output.with_sums::<S, R, V>(
                simd,
                Place { top: 0, left, width },
                #[inline(always)]
                |sums| {
                    for k in 0..depth {
                        let mut row = [Vector::splat(simd, 0.); V];
                        for v in 0..V {
                            row[v] =
                                Vector::read(simd, panel.add(k * b.step + v * S::LANES), S::LANES);
                        }
                        let column = a.start.add(k * a.step);
                        for r in 0..R {
                            for v in 0..V {
                                sums[r][v] = row[v].mul_add(*column.add(r * a.across), sums[r][v]);
                            }
                        }
                    }
                },
            )
        }
    }
}
