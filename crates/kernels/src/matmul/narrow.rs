//! The product with a few columns, as in a network's last layer. A lane for each column would leave
//! most of a vector idle, so the lanes share out the terms instead, and are added up at the end.

use super::{Matrix, Product, pieces};
use crate::Level;
use crate::isa::Isa;
use crate::square::Square;
use crate::vector::{Vector, for_spans};
use std::ops::Range;

/// With AVX2, more columns would leave a tile one row high, and no faster than the usual ones.
const MOST_COLS: usize = 4;
/// Fewer terms do not repay adding up the lanes.
const LEAST: usize = 24;

/// Whether to multiply by `b` in this way, which takes eight lanes to have enough sums. The height of
/// `a` has no say, or a row's bits would depend on its batch.
#[inline(always)]
pub(super) fn suits(b: Matrix) -> bool {
    (1..=MOST_COLS).contains(&b.cols)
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
    pub(super) fn narrow(&self, rows: Range<usize>) {
        dispatch!(simd => match self.b.cols {
            1 => self.narrow_tiles::<_, 1>(simd, rows),
            2 => self.narrow_tiles::<_, 2>(simd, rows),
            3 => self.narrow_tiles::<_, 3>(simd, rows),
            _ => self.narrow_tiles::<_, MOST_COLS>(simd, rows),
        })
    }

    /// A tile is as many rows as fit in one vector of results, so that its sums make a square.
    #[inline(always)]
    fn narrow_tiles<S: Isa, const COLS: usize>(&self, simd: S, rows: Range<usize>) {
        let Self { a, b, c, epilogue } = *self;
        let height = (S::LANES / COLS).max(1);
        let bias = Vector::from_fn(simd, |lane| *epilogue.bias.get(lane % COLS).unwrap_or(&0.));
        for tile in pieces(rows, height) {
            // Where a tile overhangs, it takes the last row again.
            let row = |r: usize| (tile.start + r).min(tile.end - 1);
            let mut sums = Square::zeros(simd);
            for_spans!(simd, at in a.cols => for r in 0..height {
                // SAFETY: a row of `a` and a column of `b` each have their terms side by side.
                unsafe {
                    let left = at.read(a.data.as_ptr().add(row(r) * a.strides.0));
                    for col in 0..COLS.min(S::LANES) {
                        let sum = &mut sums.lines()[r * COLS + col];
                        *sum = left.mul_add(at.read(b.data.as_ptr().add(col * b.strides.1)), *sum);
                    }
                }
            });
            let sums = sums.totals() + bias;
            let sums = if epilogue.relu { sums.relu() } else { sums };
            // SAFETY: the tile's rows are in this part of `c`.
            unsafe { sums.write(c.add(tile.start * COLS), tile.len() * COLS) }
        }
    }
}
