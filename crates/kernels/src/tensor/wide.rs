//! Sines and powers, which need more digits on the way than an `f32` has. They are worked out in `f64`,
//! with no branches, so that the compiler vectorises them. Rare arguments go to the standard library.

use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding 1.5 × 2⁵² rounds to an integer, and leaves it in the low bits.
const ROUND: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn mul_add<S: Isa>(a: f64, b: f64, c: f64) -> f64 {
    if S::FUSES { a.mul_add(b, c) } else { a * b + c }
}

/// `c[0] + c[1] x + c[2] x² + ..`
#[inline(always)]
fn polynomial<S: Isa, const N: usize>(x: f64, c: [f64; N]) -> f64 {
    let mut sum = c[N - 1];
    for i in (0..N - 1).rev() {
        sum = mul_add::<S>(sum, x, c[i]);
    }
    sum
}

/// Fills `y` with `usual`, and then replaces what `is_rare` with `exact`.
#[inline(always)]
fn with_exceptions<const N: usize>(
    x: [&[f32]; N],
    y: Stretch,
    usual: impl Fn([f32; N]) -> f32,
    is_rare: impl Fn(f32) -> bool,
    exact: impl Fn([f32; N]) -> f32,
) -> Filled {
    let mut any = false;
    for x in x {
        for &x in x {
            any |= is_rare(x);
        }
    }
    y.then(
        #[inline(always)]
        |y| y.map(x, usual),
        |y| {
            for (at, y) in y.iter_mut().enumerate().take_while(|_| any) {
                if x.iter().any(|x| is_rare(x[at])) {
                    *y = exact(x.map(|x| x[at]));
                }
            }
        },
    )
}

/// sin x, or cos x.
#[inline(always)]
pub(super) fn sines<S: Isa, const COS: bool>(x: &[f32], y: Stretch) -> Filled {
    with_exceptions(
        [x],
        y,
        #[inline(always)]
        |[x]| {
            // π in two pieces, the first so short that its product with the turns is exact.
            const PI: (f64, f64) = (std::f32::consts::PI as f64, -8.742_278_000_372_485e-8);
            let (size, shift) = (f64::from(x.abs()), if COS { 0.5 } else { 0. });
            let rounded = mul_add::<S>(size, FRAC_1_PI, shift) + ROUND;
            let turns = rounded - ROUND - shift;
            let r = mul_add::<S>(turns, -PI.1, mul_add::<S>(turns, -PI.0, size));
            let taylor = [1., -6., 120., -5040., 362_880., -39_916_800., 6_227_020_800.];
            let sine = (r * polynomial::<S, 7>(r * r, taylor.map(f64::recip))) as f32;
            let sign = (rounded.to_bits() as u32) << 31 ^ if COS { 0 } else { x.to_bits() };
            f32::from_bits(sine.to_bits() ^ (sign & 1 << 31))
        },
        #[inline(always)]
        |x| x.abs() > 1e7,
        |[x]| if COS { x.cos() } else { x.sin() },
    )
}

/// aᵇ
#[inline(always)]
pub(super) fn powers<S: Isa>(_: S, a: &[f32], b: &[f32], y: Stretch) -> Filled {
    with_exceptions(
        [a, b],
        y,
        #[inline(always)]
        |[a, b]| {
            let size = exp2::<S>(log2::<S>(a.abs().into()) * f64::from(b)) as f32;
            let (is_whole, is_even) = (b.trunc() == b, (b * 0.5).trunc() * 2. == b);
            let signed = if is_whole & !is_even { size.copysign(a) } else { size };
            if (a < 0.) & !is_whole { f32::NAN } else { signed }
        },
        #[inline(always)]
        |x| !x.is_finite(),
        |[a, b]| a.powf(b),
    )
}

/// For zero it is so far below zero that any power overflows or vanishes, except the zeroth.
#[inline(always)]
fn log2<S: Isa>(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    // x = 2ⁿ m with m between √½ and √2, and ln m = 2 artanh(s).
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64::from_bits(ROUND.to_bits() | bits >> 52) - (ROUND + 1023.);
    let m = f64::from_bits((bits & FRACTION) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.) / (m + 1.);
    let series = [1., 3., 5., 7., 9., 11.].map(|odd| 2. * LOG2_E / odd);
    if x == 0. { -1e60 } else { mul_add::<S>(s, polynomial::<S, 6>(s * s, series), n) }
}

#[inline(always)]
fn exp2<S: Isa>(x: f64) -> f64 {
    let x = x.clamp(-200., 200.);
    let rounded = x + (ROUND + 1023.);
    let r = (x - (rounded - (ROUND + 1023.))) * LN_2;
    let taylor = [1., 1., 2., 6., 24., 120., 720., 5040.].map(f64::recip);
    f64::from_bits(rounded.to_bits() << 52) * polynomial::<S, 8>(r, taylor)
}
