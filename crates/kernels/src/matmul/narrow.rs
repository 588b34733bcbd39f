//! The product with a few columns, as in a network's last layer. A lane for each column would leave
//! most of a vector idle, so the lanes share out the terms instead, and are added up at the end.

use super::{Matrix, Product, pieces};
use crate::Level;
use crate::isa::Isa;
use crate::square::Square;
use crate::vector::{Vector, for_spans};
use std::ops::Range;

/// The most columns. With a quarter as many rows as lanes, a tile's sums make a square, and its
/// results one vector. With AVX2, several such tiles side by side only tie with the usual ones.
const COLS: usize = 4;
/// Fewer terms do not repay adding up the lanes.
const LEAST: usize = 24;

/// Whether to multiply by `b` in this way, which takes eight lanes to have enough sums. The height of
/// `a` has no say, or a row's bits would depend on its batch.
#[inline(always)]
pub(super) fn suits(b: Matrix) -> bool {
    (1..=COLS).contains(&b.cols)
        && b.rows >= LEAST
        && b.strides.0 == 1
        && crate::level() >= Level::Avx2
}

impl Product<'_> {
    #[inline(always)]
    pub(super) fn is_narrow(&self) -> bool {
        suits(self.b) && self.a.strides.1 == 1 && self.epilogue.gate.is_empty()
    }

    /// Computes `rows` of a product that [`is_narrow`](Self::is_narrow).
    #[inline(always)]
    pub(super) fn narrow<S: Isa>(&self, simd: S, rows: Range<usize>) {
        let Self { a, b, c, epilogue } = *self;
        // Where a tile overhangs, it takes the last column or row again.
        let col = |lane: usize| (lane % COLS).min(b.cols - 1);
        let bias = Vector::from_fn(simd, |lane| *epilogue.bias.get(col(lane)).unwrap_or(&0.));
        for tile in pieces(rows, (S::LANES / COLS).max(1)) {
            let row = |lane: usize| (tile.start + lane / COLS).min(tile.end - 1);
            let mut sums = Square::zeros(simd);
            for_spans!(simd, at in a.cols => for (lane, sum) in sums.lines().iter_mut().enumerate() {
                // SAFETY: a row of `a` and a column of `b` each have their terms side by side.
                *sum = unsafe {
                    let left = at.read(a.data.as_ptr().add(row(lane) * a.strides.0));
                    left.mul_add(at.read(b.data.as_ptr().add(col(lane) * b.strides.1)), *sum)
                }
            });
            let sums = sums.totals() + bias;
            let sums = if epilogue.relu { sums.relu() } else { sums };
            for (lane, &sum) in sums.numbers().iter().enumerate() {
                // SAFETY: the row is in this part of `c`.
                unsafe { c.add(row(lane) * b.cols + col(lane)).write(sum) }
            }
        }
    }
}
