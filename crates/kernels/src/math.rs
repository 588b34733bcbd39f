//! Exponentials, logarithms and their relatives on vectors.

use crate::isa::Isa;
use crate::vector::Vector;
use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

/// ln 2 in two pieces, the first so short that its product with an exponent is exact.
const LN_2: (f32, f32) = (355. / 512., -2.121_944_4e-4);

impl<S: Isa> Vector<S> {
    /// `c[0] + c[1] x + c[2] x² + ..`
    #[inline(always)]
    fn polynomial<const N: usize>(self, c: [f32; N]) -> Self {
        let mut sum = self.filled(c[N - 1]);
        for i in (0..N - 1).rev() {
            sum = sum.mul_add(self, c[i]);
        }
        sum
    }

    /// Splits eˣ, for x ≤ 0, into `2ⁿ (1 + p)` with `p` small, and returns `(2ⁿ, p)`.
    #[inline(always)]
    fn exp_parts(self) -> (Self, Self) {
        // Adding 1.5 × 2²³ rounds to an integer and leaves it, plus the exponent's bias, in the low bits.
        const ROUND: f32 = 12_582_912. + 127.;
        let simd = self.simd;
        // Below this, 2ⁿ has a zero exponent field and so is zero.
        let x = self.if_below(-88., -88., self);
        let rounded = x.mul_add(LOG2_E, ROUND);
        let n = rounded - ROUND;
        let r = n.mul_add(-LN_2.1, n.mul_add(-LN_2.0, x));
        let taylor = [1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040.];
        let bits = simd
            .wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded.lanes), simd.splat_u32s(23));
        (self.with(simd.transmute_f32s_u32s(bits)), r * r.polynomial(taylor))
    }

    /// eˣ, for x ≤ 0.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let (power, p) = self.exp_parts();
        power.mul_add(p, power)
    }

    /// eˣ, for any x.
    #[inline(always)]
    pub fn exp_of_any(self) -> Self {
        // Near either end of the range 2ⁿ has no exponent field, so e⁴⁰ is taken out and put back.
        const SHIFT: (f32, f32) = (40., 2.353_852_7e17);
        let shift = self.if_below(-80., -SHIFT.0, self.if_below(80., 0., SHIFT.0));
        let factor = self.if_below(-80., SHIFT.1.recip(), self.if_below(80., 1., SHIFT.1));
        (-self).if_below(-100., 60., self - shift).exp() * factor
    }

    /// eˣ - 1, for x ≤ 0, exact near zero.
    #[inline(always)]
    pub fn exp_m1(self) -> Self {
        let (power, p) = self.exp_parts();
        power.mul_add(p, power - 1.)
    }

    #[inline(always)]
    pub fn ln(self) -> Self {
        let (simd, least) = (self.simd, f32::MIN_POSITIVE);
        let bits = |value: f32| simd.splat_u32s(value.to_bits());
        let normal = self.if_below(least, self * 8_388_608., self);
        // x = 2ⁿ (1 + f), with 1 + f between √½ and √2.
        let lift = simd.sub_u32s(bits(1.), bits(FRAC_1_SQRT_2));
        let lifted = simd.add_u32s(simd.transmute_u32s_f32s(normal.lanes), lift);
        let field = simd.wrapping_dyn_shr_u32s(lifted, simd.splat_u32s(23));
        let n = self.with(simd.transmute_f32s_u32s(simd.or_u32s(field, bits(8_388_608.))))
            - self.if_below(least, 8_388_608. + 150., 8_388_608. + 127.);
        let fraction = simd.and_u32s(lifted, simd.splat_u32s((1 << 23) - 1));
        let f =
            self.with(simd.transmute_f32s_u32s(simd.add_u32s(fraction, bits(FRAC_1_SQRT_2)))) - 1.;
        // ln(1 + f) = 2 artanh(s), whose first term is 2s = f - s f.
        let s = f / (f + 2.);
        let rest = (s * s).mul_add((s * s).polynomial([2. / 3., 2. / 5., 2. / 7., 2. / 9.]), -f);
        let ln = n.mul_add(LN_2.0, s.mul_add(rest, n * LN_2.1) + f);
        let undefined = self.if_below(0., f32::NAN, f32::NEG_INFINITY);
        self.if_not_positive(undefined, self.if_below(f32::INFINITY, ln, self))
    }

    /// ln(1 + x), with what the sum loses put back.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let sum = self + 1.;
        let lost = sum.if_not_positive(0., (self - (sum - 1.)) / sum);
        sum.ln() + self.if_below(1e7, lost, 0.)
    }

    #[inline(always)]
    pub fn erf(self) -> Self {
        // Least-squares fits, to erf(x) / x - 1 in x² below 1, and from there to ln erfc(x) in x - 1.
        const NEAR: [f32; 7] = [
            0.128_379_17,
            -0.376_126_3,
            0.112_836_26,
            -0.026_855_398,
            5.191_216_7e-3,
            -8.034_828_4e-4,
            7.933_423e-5,
        ];
        const FAR: [f32; 7] = [
            -1.849_605_6,
            -2.638_965_4,
            -0.843_136_7,
            -0.041_419_25,
            9.741_157e-3,
            -1.708_581_9e-3,
            1.532_791_5e-4,
        ];
        let size = self.abs();
        let tail = ((-size).if_below(-4., 4., size) - 1.).polynomial(FAR).exp();
        let far = self.if_below(0., tail - 1., -tail + 1.);
        size.if_below(1., (self * self).polynomial(NEAR).mul_add(self, self), far)
    }

    /// ln(1 + eˣ)
    #[inline(always)]
    pub fn softplus(self) -> Self {
        // ln(1 + u) = 2 artanh(s) with s = u / (2 + u), whose series is short since s ≤ 1/3.
        let u = (-self.abs()).exp();
        let s = u / (u + 2.);
        let series = [2., 2. / 3., 2. / 5., 2. / 7., 2. / 9., 2. / 11., 2. / 13.];
        s.mul_add((s * s).polynomial(series), self.relu())
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let u = (-self.abs()).exp();
        self.if_below(0., u, 1.) / (u + 1.)
    }

    #[inline(always)]
    pub fn tanh(self) -> Self {
        let u = (self.abs() * -2.).exp_m1();
        self.if_below(0., u, -u) / (u + 2.)
    }

    /// The standard normal distribution's Φ(x) and φ(x).
    #[inline(always)]
    pub fn normal_cdf_and_pdf(self) -> (Self, Self) {
        // Abramowitz and Stegun's formula 7.1.26 for erfc, good to 1.5e-7.
        let c = [0.254_829_6, -0.284_496_72, 1.421_413_8, -1.453_152_1, 1.061_405_4];
        let t = self.filled(1.) / self.abs().mul_add(0.327_591_1 * FRAC_1_SQRT_2, 1.);
        let bell = (self * self * -0.5).exp();
        let tail = t * t.polynomial(c) * bell * 0.5;
        (self.if_below(0., tail, -tail + 1.), bell * 0.398_942_3)
    }
}
