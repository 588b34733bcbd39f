//! Sines, powers and their like, which need more digits on the way than an `f32` has. They are worked out in `f64`,
//! with no branches, so that the compiler vectorises them. Rare arguments go to the standard library.

use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

/// Adding 1.5 × 2⁵² rounds to an integer, and leaves it in the low bits.
const ROUND: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn mul_add<S: Isa>(a: f64, b: f64, c: f64) -> f64 {
    if S::FUSES { a.mul_add(b, c) } else { a * b + c }
}

/// `c[0] + c[1] x + c[2] x² + ..`
#[inline(always)]
pub(super) fn polynomial<S: Isa, const N: usize>(x: f64, c: [f64; N]) -> f64 {
    let mut sum = c[N - 1];
    for i in (0..N - 1).rev() {
        sum = mul_add::<S>(sum, x, c[i]);
    }
    sum
}

/// Fills `y` with `usual`, which gives NaN where it is not sure. Those places get `exact`.
#[inline(always)]
pub(super) fn with_exceptions<const N: usize>(
    x: [&[f32]; N],
    y: Stretch,
    usual: impl Fn([f32; N]) -> f32,
    exact: impl Fn([f32; N]) -> f32,
) -> Filled {
    y.then(
        #[inline(always)]
        |y| y.map(x, usual),
        #[inline(always)]
        |y| {
            let mut any = false;
            for y in &*y {
                any |= y.is_nan();
            }
            for (at, y) in y.iter_mut().enumerate().take_while(|_| any) {
                if y.is_nan() {
                    *y = exact(x.map(|x| x[at]));
                }
            }
        },
    )
}

#[inline(always)]
pub(super) fn only_if(is_sure: bool, value: f64) -> f64 {
    if is_sure { value } else { f64::NAN }
}

/// `f32::is_finite` can become an ordered "not equal", which valgrind takes to hold for NaN.
#[inline(always)]
pub(super) fn is_finite(x: f32) -> bool {
    x.abs() <= f32::MAX
}

/// sin x, or cos x.
#[inline(always)]
pub(super) fn sines<S: Isa, const COS: bool>(x: &[f32], y: Stretch) -> Filled {
    with_exceptions(
        [x],
        y,
        #[inline(always)]
        |[x]| only_if(x.abs() <= 1e7, sine::<S, COS>(x.into())) as f32,
        |[x]| if COS { x.cos() } else { x.sin() },
    )
}

/// sin x, or cos x, up to 10⁷.
#[inline(always)]
pub(super) fn sine<S: Isa, const COS: bool>(x: f64) -> f64 {
    // π in two pieces, the first so short that its product with the turns is exact.
    const PIECES: (f64, f64) = (PI as f32 as f64, -8.742_278_000_372_485e-8);
    let shift = if COS { 0.5 } else { 0. };
    let rounded = mul_add::<S>(x.abs(), FRAC_1_PI, shift) + ROUND;
    let turns = rounded - ROUND - shift;
    let r = mul_add::<S>(turns, -PIECES.1, mul_add::<S>(turns, -PIECES.0, x.abs()));
    let taylor = [1., -6., 120., -5040., 362_880., -39_916_800., 6_227_020_800.];
    let sine = r * polynomial::<S, 7>(r * r, taylor.map(f64::recip));
    let sign = rounded.to_bits() << 63 ^ if COS { 0 } else { x.to_bits() };
    f64::from_bits(sine.to_bits() ^ (sign & 1 << 63))
}

/// The angle of a point that is not the origin.
#[inline(always)]
pub(super) fn atan2<S: Isa>(y: f64, x: f64) -> f64 {
    // Mirrored and turned until it is within an eighth of π from an axis.
    let is_steep = y.abs() > x.abs();
    let (low, high) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_turned = low > high * (SQRT_2 - 1.);
    let (above, below) = if is_turned { (low - high, low + high) } else { (low, high) };
    let (t, series) = (above / below, [1., -3., 5., -7., 9., -11., 13., -15., 17.].map(f64::recip));
    let angle =
        mul_add::<S>(t, polynomial::<S, 9>(t * t, series), if is_turned { FRAC_PI_4 } else { 0. });
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    if x < 0. { PI - angle } else { angle }.copysign(y)
}

/// aᵇ, or NaN if either is not finite.
#[inline(always)]
pub(super) fn power<S: Isa>(a: f32, b: f32) -> f32 {
    let size = exp2::<S>(log2::<S>(a.into()) * f64::from(b)) as f32;
    let (is_whole, is_even) = (b.trunc() == b, (b * 0.5).trunc() * 2. == b);
    let signed = if is_whole & !is_even { size.copysign(a) } else { size };
    if is_finite(a) & is_finite(b) & ((a >= 0.) | is_whole) { signed } else { f32::NAN }
}

#[inline(always)]
pub(super) fn ln<S: Isa>(x: f64) -> f64 {
    only_if(x >= 0., log2::<S>(x) * LN_2)
}

/// Of the size of `x`. For zero it is so far below zero that any power overflows or vanishes, except the zeroth.
#[inline(always)]
fn log2<S: Isa>(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    // x = 2ⁿ m with m between √½ and √2, and ln m = 2 artanh(s).
    let bits = x.abs().to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64::from_bits(ROUND.to_bits() | bits >> 52) - (ROUND + 1023.);
    let m = f64::from_bits((bits & FRACTION) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.) / (m + 1.);
    let series = [1., 3., 5., 7., 9., 11.].map(|odd| 2. * LOG2_E / odd);
    if x == 0. { -1e60 } else { mul_add::<S>(s, polynomial::<S, 6>(s * s, series), n) }
}

#[inline(always)]
pub(super) fn exp2<S: Isa>(x: f64) -> f64 {
    let x = x.clamp(-200., 200.);
    let rounded = x + (ROUND + 1023.);
    let r = (x - (rounded - (ROUND + 1023.))) * LN_2;
    let taylor = [1., 1., 2., 6., 24., 120., 720., 5040.].map(f64::recip);
    f64::from_bits(rounded.to_bits() << 52) * polynomial::<S, 8>(r, taylor)
}
