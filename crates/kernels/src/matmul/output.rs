//! How sums leave `c` for the registers, and what happens to them on the way back.

use crate::address::{in_register, prefetch_from};
use crate::isa::Isa;
use crate::vector::Vector;

/// A block of `c`, during one stretch of the shared dimension.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub c: *mut f32,
    /// The distance between rows.
    pub stride: usize,
    /// What the sums start from, and the distance between its rows: `c` if it holds sums already,
    /// or else the bias, with one row for all.
    pub start: Option<(*const f32, usize)>,
    pub relu: bool,
    /// Laid out like `c`.
    pub gate: Option<*const f32>,
}

/// The first `R` rows of an [`Output`], by `width` columns from `left`, which end in the `V`th vector.
#[derive(Clone, Copy)]
pub(super) struct Place<const R: usize, const V: usize> {
    pub left: usize,
    pub width: usize,
}

impl<const R: usize, const V: usize> Place<R, V> {
    /// Calls `visit` with each sum, its address among the rows from `start`, and its number of lanes.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    fn each<S: Isa>(
        self,
        sums: &mut [[Vector<S>; V]; R],
        (start, stride): (*const f32, usize),
        visit: impl Fn(&mut Vector<S>, *const f32, usize),
    ) {
        let mut row = start.wrapping_add(self.left);
        for r in 0..R {
            // Or the compiler would keep each row's offset on the stack.
            row = in_register(row);
            for v in 0..V - 1 {
                visit(&mut sums[r][v], row.wrapping_add(v * S::LANES), S::LANES);
            }
            let last = (V - 1) * S::LANES;
            visit(&mut sums[r][V - 1], row.wrapping_add(last), self.width - last);
            row = row.wrapping_add(stride);
        }
    }
}

impl Output {
    /// The block without its first `rows`.
    #[inline(always)]
    pub fn below(self, rows: usize) -> Self {
        Self {
            c: self.c.wrapping_add(rows * self.stride),
            start: self.start.map(|(start, stride)| (start.wrapping_add(rows * stride), stride)),
            gate: self.gate.map(|gate| gate.wrapping_add(rows * self.stride)),
            ..self
        }
    }

    /// Asks for `width` numbers from column `left` of a row, which need not exist.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, left: usize, width: usize) {
        prefetch_from(self.c.wrapping_add(row * self.stride + left), width);
        if let Some(gate) = self.gate {
            prefetch_from(gate.wrapping_add(row * self.stride + left), width);
        }
    }

    /// Lends the sums at `place` to `add`, and writes them back.
    ///
    /// # Safety
    /// `place` is within the block, and no other thread touches it.
    #[inline(always)]
    pub unsafe fn with_sums<S: Isa, const R: usize, const V: usize>(
        &self,
        simd: S,
        place: Place<R, V>,
        add: impl FnOnce(&mut [[Vector<S>; V]; R]),
    ) {
        let mut sums = [[Vector::splat(simd, 0.); V]; R];
        macro_rules! each_sum {
            ($rows:expr, |$sum:pat_param, $at:pat_param, $count:pat_param| $body:expr) => {
                place.each(
                    &mut sums,
                    $rows,
                    #[inline(always)]
                    |$sum, $at, $count| $body,
                )
            };
        }
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(start) = self.start {
                each_sum!(start, |sum, at, count| *sum = Vector::read(simd, at, count));
            }
            add(&mut sums);
            if self.relu {
                each_sum!((self.c, 0), |sum, _, _| *sum = sum.relu());
            }
            if let Some(gate) = self.gate {
                each_sum!((gate, self.stride), |sum, at, count| {
                    *sum = sum.where_positive(Vector::read(simd, at, count))
                });
            }
            each_sum!((self.c, self.stride), |sum, at, count| sum.write(at.cast_mut(), count));
        }
    }
}
