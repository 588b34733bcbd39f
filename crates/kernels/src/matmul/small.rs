//! The product whose `b` fits in a square of registers, as in the networks that people learn on.
//! Blocks, panels and tiles would take several times as long to set up as it takes to compute.

use super::Product;
use super::output::Place;
use crate::isa::Isa;
use crate::square::Square;

/// With more rows, tiles repay their setting up.
const MOST_ROWS: usize = 16;

impl Product<'_> {
    /// Computes all of `c` if the product is small, and tells whether it did.
    #[inline(always)]
    pub(super) fn in_registers<S: Isa>(&self, simd: S) -> bool {
        let (a, b) = (self.a, self.b);
        if a.rows > MOST_ROWS || a.cols > S::LANES || !(1..=S::LANES).contains(&b.cols) {
            return false;
        }
        // SAFETY: a whole `Matrix` holds all of its rows and columns, and `new` checked `c`.
        unsafe {
            let mut square = match b.strides {
                (step, 1) => Square::read(simd, b.data.as_ptr(), step, (b.rows, b.cols)),
                (_, across) => {
                    Square::read(simd, b.data.as_ptr(), across, (b.cols, b.rows)).transposed()
                }
            };
            let output = self.output(0, 0, &(0..a.cols));
            for top in 0..a.rows {
                let row = a.data.as_ptr().wrapping_add(top * a.strides.0);
                output.below(top).with_sums::<S, 1, 1>(
                    simd,
                    Place { left: 0, width: b.cols },
                    #[inline(always)]
                    |[[sum]]| {
                        for (k, b) in square.lines().iter().enumerate() {
                            if k == a.cols {
                                break;
                            }
                            *sum = b.mul_add(*row.add(k * a.strides.1), *sum);
                        }
                    },
                );
            }
        }
        true
    }
}
