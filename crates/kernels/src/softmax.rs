//! Softmax along rows, as `e^(z - max) / Σ e^(z - max)`, in which no exponential overflows.

use crate::isa::Isa;
use crate::square::Square;
use crate::threads;
use crate::vector::{Vector, for_spans};

/// The fewest numbers worth a thread.
const LEAST_PART: usize = 1 << 13;

/// The softmax of each row of `width` numbers.
pub fn softmax(z: &[f32], width: usize, y: &mut [f32]) {
    share_rows(z, width, y, |_, z, y| {
        let rows = Rows::<false> { z, width, share: 1. };
        dispatch!(simd for width => rows.each(simd, y, |_, _, _, _| {}))
    })
}

/// The logarithm of [`softmax`], which stays finite where that rounds to zero.
pub fn log_softmax(z: &[f32], width: usize, y: &mut [f32]) {
    share_rows(z, width, y, |_, z, y| {
        dispatch!(simd for width => Rows::<false> { z, width, share: 1. }.each(
            simd,
            y,
            #[inline(always)]
            |row, y, max, sum| {
                let (z, log) = (&z[row * width..][..width], sum.ln());
                for_spans!(simd, at in width => at.store(y, at.load(z) - max - log))
            },
        ))
    })
}

/// The gradient before the softmax `y`, or before its logarithm if `log`, given the one after it.
pub fn backward(y: &[f32], grad: &[f32], width: usize, log: bool) -> Vec<f32> {
    let mut below = vec![0.; grad.len()];
    share_rows(y, width, &mut below, |start, y, below| {
        let rows = y.chunks_exact(width).zip(grad[start..].chunks_exact(width));
        dispatch!(simd for width => for ((y, grad), below) in rows.zip(below.chunks_exact_mut(width)) {
            let mut sum = Vector::splat(simd, 0.);
            for_spans!(simd, at in width => sum = if log { sum + at.load(grad) } else { at.load(grad).mul_add(at.load(y), sum) });
            let sum = sum.sum();
            for_spans!(simd, at in width => {
                let (y, grad) = (at.load(y), at.load(grad));
                at.store(below, if log { y.exp().mul_add(-sum, grad) } else { y * (grad - sum) }.flushed())
            })
        })
    });
    below
}

/// Gives `work` some whole rows of each, and where they start.
fn share_rows(
    from: &[f32],
    width: usize,
    to: &mut [f32],
    work: impl Fn(usize, &[f32], &mut [f32]) + Sync,
) {
    assert!(from.len() == to.len() && from.len().is_multiple_of(width));
    if !from.is_empty() {
        let size =
            from.len().div_ceil(threads::parts_for(from.len(), LEAST_PART)).next_multiple_of(width);
        threads::share(
            from.chunks(size).zip(to.chunks_mut(size)).enumerate(),
            |(part, (from, to))| work(part * size, from, to),
        )
    }
}

/// Rows whose softmax is to be multiplied by `share`. `FLUSH` makes zeros of what is nearly denormal.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, const FLUSH: bool> {
    pub z: &'a [f32],
    pub width: usize,
    pub share: f32,
}

impl<const FLUSH: bool> Rows<'_, FLUSH> {
    /// Fills `y`, and shows `finish` each row's number, its part of `y`, its maximum and its sum.
    #[inline(always)]
    pub fn each<S: Isa>(
        self,
        simd: S,
        y: &mut [f32],
        mut finish: impl FnMut(usize, &mut [f32], f32, f32),
    ) {
        let Self { z, width, .. } = self;
        assert!(z.len() == y.len() && z.len().is_multiple_of(width));
        let (count, mut top) = (z.len().checked_div(width).unwrap_or(0), 0);
        while top < count {
            let rows = if width <= S::LANES { S::LANES.min(count - top) } else { 1 };
            let (z, y) = (&z[top * width..][..rows * width], &mut y[top * width..][..rows * width]);
            if width <= S::LANES {
                let (max, sum) = self.short_rows(simd, z, y, rows);
                for row in 0..rows {
                    finish(
                        top + row,
                        &mut y[row * width..][..width],
                        max.numbers()[row],
                        sum.numbers()[row],
                    );
                }
            } else {
                let (max, sum) = self.long_row(simd, z, y);
                finish(top, y, max, sum);
            }
            top += rows;
        }
    }

    #[inline(always)]
    fn tidy<S: Isa>(power: Vector<S>) -> Vector<S> {
        if FLUSH { power.flushed() } else { power }
    }

    /// With a lane for each column.
    #[inline(always)]
    fn long_row<S: Isa>(self, simd: S, z: &[f32], y: &mut [f32]) -> (f32, f32) {
        // The row's last numbers make a whole vector with some that are seen twice.
        let mut max = S::as_simd_f32s(&z[z.len() - S::LANES..]).0[0];
        for &z in S::as_simd_f32s(z).0 {
            max = simd.max_f32s(max, z);
        }
        let max = simd.reduce_max_f32s(max);
        // The last vector stays in a register, since a partial store is slow to read back.
        let (head, tail) = z.split_at((z.len() - 1) / S::LANES * S::LANES);
        let (mut sum, mut last) = (Vector::splat(simd, 0.), Vector::splat(simd, 0.));
        for_spans!(simd, at in head.len() => {
            let power = (at.load(z) - max).exp();
            at.store(y, power);
            sum = sum + power;
        });
        for_spans!(simd, at in tail.len() => last = at.only((at.load(tail) - max).exp()));
        let sum = (sum + last).sum();
        let scale = self.share / sum;
        for_spans!(simd, at in head.len() => at.store(y, Self::tidy(at.load(y)) * scale));
        for_spans!(simd, at in tail.len() => at.store(&mut y[head.len()..], Self::tidy(last) * scale));
        (max, sum)
    }

    /// With a lane for each row, since a few columns would leave most lanes idle.
    #[inline(always)]
    fn short_rows<S: Isa>(
        self,
        simd: S,
        z: &[f32],
        y: &mut [f32],
        rows: usize,
    ) -> (Vector<S>, Vector<S>) {
        let width = self.width;
        assert!(
            rows <= S::LANES && width <= S::LANES && z.len() == rows * width && y.len() == z.len()
        );
        // SAFETY: `z` has `rows` rows of `width` numbers.
        let mut square =
            unsafe { Square::read(simd, z.as_ptr(), width, (rows, width)) }.transposed();
        let columns = &mut square.lines()[..width];
        let (mut max, mut sum) = (columns[0], Vector::splat(simd, 0.));
        for z in &*columns {
            max.lanes = simd.max_f32s(max.lanes, z.lanes);
        }
        for z in &mut *columns {
            *z = (*z - max).exp();
            sum = sum + *z;
        }
        let scale = sum.filled(self.share) / sum;
        for power in columns {
            *power = Self::tidy(*power) * scale;
        }
        // SAFETY: so has `y`.
        unsafe { square.transposed().write(y.as_mut_ptr(), width, (rows, width)) }
        (max, sum)
    }
}
