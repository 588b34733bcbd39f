//! How sums leave `c` for the registers, and what happens to them on the way back.

use crate::isa::Isa;
use crate::slices::prefetch_from;
use crate::vector::Vector;

/// What happens to sums while they are in registers. An empty slice does nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Epilogue<'a> {
    /// Added to every row.
    pub bias: &'a [f32],
    pub relu: bool,
    /// Shaped like `c`, which becomes zero wherever this is not positive.
    pub gate: &'a [f32],
}

/// A block of `c`, during one stretch of the shared dimension.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub c: *mut f32,
    /// The distance between rows.
    pub stride: usize,
    /// What the sums start from, and the distance between its rows: `c` after an earlier stretch,
    /// or else the bias, with one row for all.
    pub start: Option<(*const f32, usize)>,
    pub relu: bool,
    /// Laid out like `c`.
    pub gate: Option<*const f32>,
}

/// `R` rows of an [`Output`] from `top`, by `width` columns from `left`, which end in the `V`th vector.
#[derive(Clone, Copy)]
pub(super) struct Place<const R: usize, const V: usize> {
    pub top: usize,
    pub left: usize,
    pub width: usize,
}

impl<const R: usize, const V: usize> Place<R, V> {
    /// Calls `visit` with each sum, its offset among rows `stride` apart, and its number of lanes.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    fn each<S: Isa>(
        self,
        sums: &mut [[Vector<S>; V]; R],
        stride: usize,
        visit: impl Fn(&mut Vector<S>, usize, usize),
    ) {
        for r in 0..R {
            for v in 0..V {
                let count = if v + 1 < V { S::LANES } else { self.width - v * S::LANES };
                visit(&mut sums[r][v], (self.top + r) * stride + self.left + v * S::LANES, count);
            }
        }
    }
}

impl Output {
    /// Asks for the first `width` numbers of a row, which need not exist.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, width: usize) {
        prefetch_from(self.c.wrapping_add(row * self.stride), width);
        if let Some(gate) = self.gate {
            prefetch_from(gate.wrapping_add(row * self.stride), width);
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
            ($stride:expr, |$sum:pat_param, $at:pat_param, $count:pat_param| $body:expr) => {
                place.each(
                    &mut sums,
                    $stride,
                    #[inline(always)]
                    |$sum, $at, $count| $body,
                )
            };
        }
        // SAFETY: the caller's promise.
        unsafe {
            if let Some((start, stride)) = self.start {
                each_sum!(stride, |sum, at, count| *sum = Vector::read(simd, start.add(at), count));
            }
            add(&mut sums);
            if self.relu {
                each_sum!(0, |sum, _, _| *sum = sum.relu());
            }
            if let Some(gate) = self.gate {
                each_sum!(self.stride, |sum, at, count| {
                    *sum = sum.where_positive(Vector::read(simd, gate.add(at), count))
                });
            }
            each_sum!(self.stride, |sum, at, count| sum.write(self.c.add(at), count));
        }
    }
}
