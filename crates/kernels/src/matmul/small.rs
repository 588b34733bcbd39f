//! The product whose `b` fits in a square of registers, as in the networks that people learn on.
//! Blocks, panels and tiles would take several times as long to set up as it takes to compute.

use super::Product;
use super::output::Place;
use crate::address::in_register;
use crate::isa::Isa;
use crate::square::Square;

/// With more rows, tiles repay their setting up.
const MOST_ROWS: usize = 16;
/// Rows that go together share their tests and jumps, which outnumber their multiply-adds.
const TOGETHER: usize = 4;

impl Product<'_> {
    /// Computes all of `c` if the product is small, and tells whether it did.
    #[inline(always)]
    pub(super) fn in_registers<S: Isa>(&self, simd: S) -> bool {
        let (a, b) = (self.a, self.b);
        if a.rows > MOST_ROWS || a.cols > S::LANES || !(1..=S::LANES).contains(&b.cols) {
            return false;
        }
        // SAFETY: a whole `Matrix` holds all of its rows and columns, and the loops stay within `a`.
        unsafe {
            let square = match b.strides {
                (step, 1) => Square::read(simd, b.data.as_ptr(), step, (b.rows, b.cols)),
                (_, across) => {
                    Square::read(simd, b.data.as_ptr(), across, (b.cols, b.rows)).transposed()
                }
            };
            for group in 0..a.rows / TOGETHER {
                self.small_rows::<S, TOGETHER>(simd, group * TOGETHER, square)
            }
            for top in a.rows / TOGETHER * TOGETHER..a.rows {
                self.small_rows::<S, 1>(simd, top, square)
            }
        }
        true
    }

    /// Computes `R` rows of `c` from `top`.
    ///
    /// # Safety
    /// `a` has those rows, and `b` fits in a square.
    #[inline(always)]
    unsafe fn small_rows<S: Isa, const R: usize>(&self, simd: S, top: usize, mut b: Square<S>) {
        let (a, (across, step)) = (self.a, self.a.strides);
        let mut column = a.data.as_ptr().wrapping_add(top * across);
        // SAFETY: the caller's promise, and `new` checked `c`.
        unsafe {
            self.output(0, 0, &(0..a.cols)).below(top).with_sums::<S, R, 1>(
                simd,
                Place { left: 0, width: self.b.cols },
                #[inline(always)]
                |sums| {
                    for (k, b) in b.lines().iter().enumerate() {
                        if k == a.cols {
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
}
