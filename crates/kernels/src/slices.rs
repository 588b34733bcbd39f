//! Small kernels over one or two slices.

use crate::isa::Isa;
use crate::vector::{Vector, for_spans};

/// The dot product of `a` and `b`.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    /// Runs are summed in `f32`, and those sums in `f64`.
    const RUN: usize = 4096;
    let run = |(a, b)| f64::from(dispatch!(simd => dot_on(simd, a, b)));
    a.chunks(RUN).zip(b.chunks(RUN)).map(run).fold(0., |total, run| total + run) as f32
}

#[inline(always)]
fn dot_on<S: Isa>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    // Four sums take turns, because a multiply-add needs four cycles to deliver its result.
    let mut sums = [Vector::splat(simd, 0.); 4];
    let (a, b) = (a.chunks_exact(4 * S::LANES), b.chunks_exact(4 * S::LANES));
    let (a_rest, b_rest) = (a.remainder(), b.remainder());
    let mut add = {
        #[inline(always)]
        |a: &[f32], b: &[f32]| {
            for_spans!(simd, at in a.len() => {
                sums = [sums[1], sums[2], sums[3], at.load(a).mul_add(at.load(b), sums[0])];
            })
        }
    };
    for (a, b) in a.zip(b) {
        add(a, b);
    }
    add(a_rest, b_rest);
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
}

/// `y += scale * x`
pub fn add_scaled(y: &mut [f32], scale: f32, x: &[f32]) {
    assert_eq!(x.len(), y.len());
    dispatch!(simd => for_spans!(simd, at in x.len() => {
        at.store(y, at.load(x).mul_add(scale, at.load(y)))
    }))
}

/// The position of the first NaN or infinity.
pub fn first_non_finite(values: &[f32]) -> Option<usize> {
    // Without an early exit the compiler vectorises the common case.
    let clean = dispatch!(_simd => values.iter().fold(true, |clean, v| clean & v.is_finite()));
    if clean { None } else { values.iter().position(|v| !v.is_finite()) }
}

/// Runs nothing but multiply-adds on registers and returns how many: the processor's peak, to time.
pub fn multiply_adds(rounds: usize) -> usize {
    #[inline(always)]
    fn spin<S: Isa>(simd: S, rounds: usize) -> usize {
        // Twelve chains cover the latency of two units, and fit in sixteen registers.
        let mut sums = [Vector::splat(simd, 0.); 12];
        for sum in &mut sums {
            *sum = Vector::splat(simd, std::hint::black_box(1.));
        }
        let half = Vector::splat(simd, std::hint::black_box(0.5));
        for _ in 0..rounds {
            for sum in &mut sums {
                *sum = sum.mul_add(half, half);
            }
        }
        for sum in sums {
            std::hint::black_box(sum.sum());
        }
        rounds * sums.len() * S::LANES
    }
    dispatch!(simd => spin(simd, rounds))
}
