//! The softmax of a line of numbers, and its gradient. A vector runs along a long row, and otherwise
//! holds one number of each of several lines.

use crate::isa::Isa;
use crate::square::Square;
use crate::sums::{RUN, in_runs, sum_spans};
use crate::tensor::Lines;
use crate::vector::{Span, Vector, for_spans};

/// So many rows go through each stage together. One alone would wait for its maximum and its sum.
const TOGETHER: usize = 8;
const HIDDEN: f32 = f32::NEG_INFINITY;

/// `share` times the softmax of `scale` times the numbers, or else the logarithm of their softmax.
#[derive(Clone, Copy)]
pub(crate) struct Softmax {
    pub log: bool,
    pub scale: f32,
    pub share: f32,
    /// Whether what is nearly denormal becomes zero.
    pub flush: bool,
}

/// The greatest number of a line, and the sum of its powers. A line that is all -∞ has zero for both.
pub(crate) type Found<T> = (T, T);

impl Softmax {
    pub const PLAIN: Self = Self { log: false, scale: 1., share: 1., flush: false };

    /// # Safety
    /// `y` has room for as many numbers as `z`, which is whole blocks of `lines`.
    #[inline(always)]
    pub unsafe fn blocks<S: Isa>(self, simd: S, lines: Lines, z: &[f32], y: *mut f32) {
        let Lines { len, inner } = lines;
        // SAFETY: the caller's promise.
        unsafe {
            if inner == 1 {
                let rows = z.len().checked_div(len).unwrap_or(0);
                return self.rows(simd, z.as_ptr(), y, (rows, len), |_, _| {});
            }
            for start in (0..z.len()).step_by(lines.block()) {
                let (z, y) = (z.as_ptr().add(start), y.add(start));
                for_spans!(simd, at in inner => _ = self.columns(simd, at, z, y, lines))
            }
        }
    }

    /// Shows `finish` each row's number and what was found in it, once the row is written.
    ///
    /// # Safety
    /// `z` holds the rows, and `y` has room for them. The two may be the same.
    #[inline(always)]
    pub unsafe fn rows<S: Isa>(
        self,
        simd: S,
        z: *const f32,
        y: *mut f32,
        (count, width): (usize, usize),
        mut finish: impl FnMut(usize, Found<f32>),
    ) {
        let height = if width <= S::LANES { S::LANES } else { TOGETHER };
        for top in (0..count).step_by(height) {
            let (size, mut found) = ((height.min(count - top), width), [(0., 0.); 16]);
            // SAFETY: the caller's promise.
            unsafe {
                let (z, y) = (z.add(top * width), y.add(top * width));
                match width <= S::LANES {
                    true => self.short_rows(simd, z, y, size, &mut found),
                    false => self.long_rows(simd, z, y, width, &mut found[..size.0]),
                }
            }
            for (row, &found) in found[..size.0].iter().enumerate() {
                finish(top + row, found)
            }
        }
    }

    #[inline(always)]
    fn power<S: Isa>(self, below_max: Vector<S>) -> Vector<S> {
        let power = (below_max * self.scale).exp();
        if self.flush { power.flushed() } else { power }
    }

    /// # Safety
    /// As for [`rows`](Self::rows), with a row for each of `found`. They are longer than a vector.
    #[inline(always)]
    unsafe fn long_rows<S: Isa>(
        self,
        simd: S,
        z: *const f32,
        y: *mut f32,
        width: usize,
        found: &mut [Found<f32>],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            for (row, (max, _)) in found.iter_mut().enumerate() {
                // The row's last numbers make a whole vector with some that are seen twice.
                let z = z.add(row * width);
                let mut greatest = Vector::read(simd, z.add(width - S::LANES), S::LANES);
                for index in 0..width / S::LANES {
                    greatest = greatest.max(Span::whole(simd, index).read(z));
                }
                *max = simd.reduce_max_f32s(greatest.lanes);
                *max = if *max == HIDDEN { 0. } else { *max };
            }
            for (row, (max, total)) in found.iter_mut().enumerate() {
                let (z, y) = (z.add(row * width), y.add(row * width));
                [*total] = sum_spans!(simd, at in width, [sum] => {
                    let shifted = at.read(z) - *max;
                    let power = self.power(shifted);
                    at.write(y, if self.log { shifted } else { power });
                    *sum = *sum + at.only(power);
                });
            }
            for (row, &mut (_, sum)) in found.iter_mut().enumerate() {
                let y = y.add(row * width);
                let (factor, term) =
                    if self.log { (1., -sum.ln()) } else { (self.share / sum, 0.) };
                for_spans!(simd, at in width => at.write(y, at.read(y).mul_add(factor, term)))
            }
        }
    }

    /// Transposed, since a few columns would leave most lanes idle.
    ///
    /// # Safety
    /// As for [`rows`](Self::rows), and the rows fit in a square.
    #[inline(always)]
    unsafe fn short_rows<S: Isa>(
        self,
        simd: S,
        z: *const f32,
        y: *mut f32,
        (rows, width): (usize, usize),
        found: &mut [Found<f32>; 16],
    ) {
        // SAFETY: the caller's promise, and a square's lines are whole vectors side by side.
        unsafe {
            let mut square = Square::read(simd, z, width, (rows, width)).transposed();
            let (start, lines) =
                (square.lines().as_mut_ptr().cast(), Lines { len: width, inner: S::LANES });
            let (max, sum) = self.columns(simd, Span::whole(simd, 0), start, start, lines);
            square.transposed().write(y, width, (rows, width));
            for (row, found) in found[..S::LANES].iter_mut().enumerate() {
                *found = (max.numbers()[row], sum.numbers()[row]);
            }
        }
    }

    /// # Safety
    /// `z` holds a block of `lines`, and `y` has room for one. `at` is within their `inner` numbers.
    #[inline(always)]
    unsafe fn columns<S: Isa>(
        self,
        simd: S,
        at: Span<S>,
        z: *const f32,
        y: *mut f32,
        Lines { len, inner }: Lines,
    ) -> Found<Vector<S>> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut max = at.read(z);
            for row in 1..len {
                max = max.max(at.read(z.add(row * inner)));
            }
            let max = max.if_below(f32::MIN, 0., max);
            let [sum] = in_runs(
                simd,
                len,
                RUN,
                #[inline(always)]
                |rows, [sum]| {
                    for row in rows {
                        let shifted = at.read(z.add(row * inner)) - max;
                        let power = self.power(shifted);
                        at.write(y.add(row * inner), if self.log { shifted } else { power });
                        *sum = *sum + power;
                    }
                },
            );
            let (factor, term) = match self.log {
                true => (sum.filled(1.), -sum.ln()),
                false => (sum.filled(self.share) / sum, sum.filled(0.)),
            };
            for y in (0..len).map(|row| y.add(row * inner)) {
                at.write(y, at.read(y).mul_add(factor, term))
            }
            (max, sum)
        }
    }
}

/// The gradient before a [`Softmax`] whose share is 1.
#[derive(Clone, Copy)]
pub(crate) struct Backward {
    pub log: bool,
    pub scale: f32,
}

impl Backward {
    #[inline(always)]
    fn add<S: Isa>(self, y: Vector<S>, grad: Vector<S>, sum: Vector<S>) -> Vector<S> {
        if self.log { sum + grad } else { grad.mul_add(y, sum) }
    }

    #[inline(always)]
    fn below<S: Isa>(self, y: Vector<S>, grad: Vector<S>, sum: Vector<S>) -> Vector<S> {
        if self.log { y.exp().mul_add(-sum, grad) } else { (grad - sum) * self.scale * y }.flushed()
    }

    /// # Safety
    /// `y` is whole blocks of `lines`. `grad` is as long, and so is the room at `below`, which may be `grad`.
    #[inline(always)]
    pub unsafe fn blocks<S: Isa>(
        self,
        simd: S,
        lines: Lines,
        y: &[f32],
        grad: *const f32,
        below: *mut f32,
    ) {
        let (Lines { len, inner }, all, y) = (lines, y.len(), y.as_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            for first in (0..all).step_by(TOGETHER * lines.block().max(1)) {
                let starts = (first..all).step_by(lines.block()).take(TOGETHER);
                if inner > 1 {
                    for start in starts {
                        let (y, grad, below) = (y.add(start), grad.add(start), below.add(start));
                        for_spans!(simd, at in inner => self.columns(simd, at, [y, grad], below, lines))
                    }
                    continue;
                }
                let mut sums = [0.; TOGETHER];
                for (start, total) in starts.clone().zip(&mut sums) {
                    [*total] = sum_spans!(simd, at in len, [sum] => {
                        *sum = self.add(at.read(y.add(start)), at.read(grad.add(start)), *sum)
                    });
                }
                for (start, sum) in starts.zip(sums) {
                    for_spans!(simd, at in len => {
                        let (y, grad) = (at.read(y.add(start)), at.read(grad.add(start)));
                        at.write(below.add(start), self.below(y, grad, y.filled(sum)))
                    })
                }
            }
        }
    }

    /// # Safety
    /// As for [`blocks`](Self::blocks), with one block. `at` is within its `inner` numbers.
    #[inline(always)]
    unsafe fn columns<S: Isa>(
        self,
        simd: S,
        at: Span<S>,
        [y, grad]: [*const f32; 2],
        below: *mut f32,
        Lines { len, inner }: Lines,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let [sum] = in_runs(
                simd,
                len,
                RUN,
                #[inline(always)]
                |rows, [sum]| {
                    for start in rows.map(|row| row * inner) {
                        *sum = self.add(at.read(y.add(start)), at.read(grad.add(start)), *sum)
                    }
                },
            );
            for start in (0..len).map(|row| row * inner) {
                let (y, grad) = (at.read(y.add(start)), at.read(grad.add(start)));
                at.write(below.add(start), self.below(y, grad, sum))
            }
        }
    }
}
