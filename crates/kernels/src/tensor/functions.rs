//! Functions of one number, and their slopes. The compiler vectorises the plain loops.

use super::{Packed, Strided, each, wide};
use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use crate::threads::{EXPONENTIAL, NUMBER};

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    /// x times the first, plus the second.
    Affine(f64, f64),
    /// x divided by this, which is more exact than times its reciprocal.
    Over(f64),
    /// x to this power.
    Power(f64),
    /// 1 / x
    Recip,
    /// x²
    Sqr,
    /// √x
    Sqrt,
    /// eˣ
    Exp,
    /// ln x
    Log,
    /// ln(1 + x)
    Log1p,
    /// sin x
    Sin,
    /// cos x
    Cos,
    /// The error function.
    Erf,
    /// |x|
    Abs,
    /// -1, 0 or 1.
    Sign,
    /// ⌊x⌋
    Floor,
    /// ⌈x⌉
    Ceil,
    /// The nearest integer, and the even one of two.
    Round,
}

/// Fills a stretch with a formula of the numbers at each place.
macro_rules! formula {
    ($out:ident, $($x:ident),+ => $value:expr) => {
        $out.map(
            [$($x),+],
            #[inline(always)]
            |[$($x),+]| $value,
        )
    };
}

/// The same on vectors, for one operand.
macro_rules! on_vectors {
    ($simd:ident, $out:ident, $x:ident.$method:ident) => {
        $out.vectors(
            $simd,
            #[inline(always)]
            |at| at.load($x).$method(),
        )
    };
}

impl Unary {
    /// The function of each number.
    pub fn of(self, x: Strided) -> Packed {
        use Unary::*;
        let is_slow = matches!(self, Power(_) | Exp | Log | Log1p | Sin | Cos | Erf);
        each([x], if is_slow { EXPONENTIAL } else { NUMBER }, &|[x], y| self.fill(x, y))
    }

    fn fill(self, x: &[f32], y: Stretch) -> Filled {
        dispatch!(simd => self.fill_on(simd, x, y))
    }

    #[inline(always)]
    fn fill_on<S: Isa>(self, simd: S, x: &[f32], y: Stretch) -> Filled {
        match self {
            Self::Affine(factor, term) => formula!(y, x => x * factor as f32 + term as f32),
            Self::Over(divisor) => formula!(y, x => x / divisor as f32),
            Self::Power(1.) => y.copy(x),
            Self::Sqr | Self::Power(2.) => formula!(y, x => x * x),
            Self::Power(3.) => formula!(y, x => x * x * x),
            Self::Sqrt | Self::Power(0.5) => formula!(y, x => x.sqrt()),
            Self::Power(-0.5) => formula!(y, x => 1. / x.sqrt()),
            Self::Recip | Self::Power(-1.) => formula!(y, x => 1. / x),
            Self::Power(exponent) => {
                let exponent = exponent as f32;
                wide::with_exceptions(
                    [x],
                    y,
                    #[inline(always)]
                    |[x]| wide::power::<S>(x, exponent),
                    |[x]| x.powf(exponent),
                )
            }
            Self::Exp => on_vectors!(simd, y, x.exp_of_any),
            Self::Log => on_vectors!(simd, y, x.ln),
            Self::Log1p => on_vectors!(simd, y, x.ln_1p),
            Self::Erf => on_vectors!(simd, y, x.erf),
            Self::Sin => wide::sines::<S, false>(x, y),
            Self::Cos => wide::sines::<S, true>(x, y),
            Self::Abs => formula!(y, x => x.abs()),
            Self::Sign => formula!(y, x => f32::from(x > 0.) - f32::from(x < 0.)),
            Self::Floor => formula!(y, x => x.floor()),
            Self::Ceil => formula!(y, x => x.ceil()),
            Self::Round => formula!(y, x => x.round_ties_even()),
        }
    }
}

/// `x` raised to `min`, and then lowered to `max`.
pub fn clamp(x: Strided, [min, max]: [f32; 2]) -> Packed {
    each([x], NUMBER, &|[x], y| dispatch!(_simd => formula!(y, x => lesser(greater(x, min), max))))
}

/// `grad` where `x` is within the bounds, and zero elsewhere.
pub fn back_through_clamp(x: Strided, grad: Strided, [min, max]: [f32; 2]) -> Packed {
    each(
        [x, grad],
        NUMBER,
        &|[x, grad], below| dispatch!(_simd => formula!(below, x, grad => if (x >= min) & (x <= max) { grad } else { 0. })),
    )
}

/// a b (`factor` c + `term`)
pub fn triple_product(x: [Strided; 3], [factor, term]: [f32; 2]) -> Packed {
    each(
        x,
        NUMBER,
        &|[a, b, c], y| dispatch!(_simd => formula!(y, a, b, c => a * b * (c * factor + term))),
    )
}

/// Unlike `f32::max`, this keeps NaN.
#[inline(always)]
pub(super) fn greater(a: f32, b: f32) -> f32 {
    if (a > b) | a.is_nan() { a } else { b }
}

#[inline(always)]
pub(super) fn lesser(a: f32, b: f32) -> f32 {
    if (a < b) | a.is_nan() { a } else { b }
}
