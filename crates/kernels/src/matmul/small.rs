//! The product whose `b` fits in a square of registers, as in the networks that people learn on.
//! Blocks, panels and tiles would take several times as long to set up as it takes to compute.

use super::output::Place;
use super::product::Product;
use crate::address::in_register;
use crate::isa::Isa;
use crate::square::Square;

/// With more rows, tiles repay their setting up.
const MOST_ROWS: usize = 16;
/// Rows that go together share their tests and jumps, which outnumber their multiply-adds.
const TOGETHER: usize = 4;

#[inline(always)]
pub(super) fn suits(product: &Product) -> bool {
    let (m, k, n) = product.size();
    m <= MOST_ROWS && k.max(n) <= product.level.lanes()
}

#[inline(always)]
pub(super) fn run(product: &mut Product) {
    let (_, k, n) = product.size();
    dispatch!(simd at product.level.for_lanes(k.max(n)) => run_on(simd, product))
}

#[inline(always)]
fn run_on<S: Isa>(simd: S, product: &mut Product) {
    let ((_, b), (m, k, n)) = (product.operands(), product.size());
    assert!(k <= S::LANES && (1..=S::LANES).contains(&n));
    // SAFETY: a `Matrix` holds all of its rows and columns, and the loops stay within `a`.
    unsafe {
        let square = match b.strides() {
            (step, 1) => Square::read(simd, b.data().as_ptr(), step, (k, n)),
            (_, across) => Square::read(simd, b.data().as_ptr(), across, (n, k)).transposed(),
        };
        for group in 0..m / TOGETHER {
            rows::<S, TOGETHER>(simd, product, group * TOGETHER, square)
        }
        for top in m / TOGETHER * TOGETHER..m {
            rows::<S, 1>(simd, product, top, square)
        }
    }
}

/// Computes `R` rows of `c` from `top`.
///
/// # Safety
/// There are those rows, no other thread writes them, and `b` fits in a square.
#[inline(always)]
unsafe fn rows<S: Isa, const R: usize>(simd: S, product: &Product, top: usize, mut b: Square<S>) {
    let ((a, _), (_, k, n)) = (product.operands(), product.size());
    let (across, step) = a.strides();
    let mut column = a.data().as_ptr().wrapping_add(top * across);
    // SAFETY: the caller's promise.
    unsafe {
        product.output(0, 0, &(0..k)).below(top).with_sums::<S, R, 1>(
            simd,
            Place { left: 0, width: n },
            #[inline(always)]
            |sums| {
                for (term, b) in b.lines().iter().enumerate() {
                    if term == k {
                        break;
                    }
                    for (r, [sum]) in sums.iter_mut().enumerate() {
                        *sum = b.mul_add(*column.add(r * across), *sum);
                    }
                    column = in_register(column.wrapping_add(step));
                }
            },
        )
    }
}
