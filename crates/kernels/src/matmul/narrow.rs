//! The product with a few columns, as in a network's last layer. A lane for each column would leave
//! most of a vector idle, so the lanes share out the terms instead, and are added up at the end.

use super::matrix::{Matrix, pieces};
use super::parts::FEWEST_ROWS;
use super::product::{Epilogue, Product};
use crate::isa::Isa;
use crate::level::Available;
use crate::square::Square;
use crate::threads;
use crate::vector::{Vector, for_spans};
use std::ops::Range;

/// With AVX2, more columns would leave a tile one row high, and no faster than the usual ones.
pub(super) const MOST_COLS: usize = 4;
/// Fewer terms do not repay adding up the lanes.
const LEAST_TERMS: usize = 24;

/// Whether to multiply by `b` in this way, which takes two rows of sums to a vector. The height of `a`
/// has no say, or a row's bits would depend on its batch.
#[inline(always)]
pub(super) fn suits_operand(b: Matrix, level: Available) -> bool {
    (1..=MOST_COLS).contains(&b.cols())
        && b.rows() >= LEAST_TERMS
        && b.t().is_row_major()
        && level.lanes() >= 2 * MOST_COLS
}

#[inline(always)]
pub(super) fn suits(product: &Product) -> bool {
    let (a, b) = product.operands();
    suits_operand(b, product.level) && a.is_row_major() && product.epilogue().gate.is_empty()
}

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    assert!(suits(product));
    let (product, (m, _, n)) = (&*product, product.size());
    let compute = |rows: Range<usize>| {
        // SAFETY: the product suits, it is borrowed exclusively, and no row is given out twice.
        dispatch!(simd at product.level => unsafe {
            match n {
                1 => tiles::<_, 1>(simd, product, rows),
                2 => tiles::<_, 2>(simd, product, rows),
                3 => tiles::<_, 3>(simd, product, rows),
                _ => tiles::<_, MOST_COLS>(simd, product, rows),
            }
        })
    };
    threads::in_parts(m, FEWEST_ROWS, product.work(), compute)
}

/// A tile is as many rows as fit in one vector of results, so that its sums make a square.
///
/// # Safety
/// The product [`suits`] at this level and has `COLS` columns. No other thread writes these `rows` of it.
#[inline(always)]
unsafe fn tiles<S: Isa, const COLS: usize>(simd: S, product: &Product, rows: Range<usize>) {
    if const { S::LANES < 2 * MOST_COLS } {
        unreachable!("so few lanes take another route")
    }
    let ((a, b), c, height) = (product.operands(), product.c(), S::LANES / COLS);
    let Epilogue { accumulate, bias, relu, .. } = product.epilogue();
    let bias = Vector::from_fn(simd, |lane| *bias.get(lane % COLS).unwrap_or(&0.));
    for tile in pieces(rows, height) {
        // Where a tile overhangs, it takes the last row again.
        let row = |r: usize| (tile.start + r).min(tile.end - 1);
        let mut sums = Square::zeros(simd);
        for_spans!(simd, at in a.cols() => for r in 0..height {
            // SAFETY: a row of `a` and a column of `b` each have their terms side by side.
            unsafe {
                let left = at.read(a.data().as_ptr().add(row(r) * a.strides().0));
                for col in 0..COLS {
                    let sum = &mut sums.lines()[r * COLS + col];
                    *sum = left.mul_add(at.read(b.data().as_ptr().add(col * b.strides().1)), *sum);
                }
            }
        });
        let cell = |lane: usize| c.at(row(lane / COLS), lane % COLS);
        // SAFETY: the tile's rows are among the caller's.
        unsafe {
            let start = if accumulate { Vector::from_fn(simd, |lane| *cell(lane)) } else { bias };
            let sums = sums.totals() + start;
            let sums = if relu { sums.relu() } else { sums };
            if c.stride() == COLS {
                sums.write(cell(0), tile.len() * COLS)
            } else {
                (0..tile.len() * COLS).for_each(|lane| cell(lane).write(sums.numbers()[lane]))
            }
        }
    }
}
