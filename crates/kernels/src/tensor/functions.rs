//! Functions of one number and of two, on slices. The compiler vectorises the plain loops.

use crate::vector::for_spans;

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

impl Unary {
    /// `y = f(x)`
    pub fn apply(self, x: &[f32], y: &mut [f32]) {
        assert_eq!(x.len(), y.len());
        macro_rules! each {
            ($x:ident => $value:expr) => {
                for (y, &$x) in y.iter_mut().zip(x) {
                    *y = $value;
                }
            };
        }
        dispatch!(simd => match self {
            Self::Affine(factor, term) => each!(x => x * factor as f32 + term as f32),
            Self::Over(divisor) => each!(x => x / divisor as f32),
            Self::Sqr | Self::Power(2.) => each!(x => x * x),
            Self::Power(exponent) => each!(x => x.powf(exponent as f32)),
            Self::Recip => each!(x => 1. / x),
            Self::Sqrt => each!(x => x.sqrt()),
            Self::Exp => for_spans!(simd, at in x.len() => at.store(y, at.load(x).exp_of_any())),
            Self::Log => each!(x => x.ln()),
            Self::Log1p => each!(x => x.ln_1p()),
            Self::Sin => each!(x => x.sin()),
            Self::Cos => each!(x => x.cos()),
            Self::Erf => each!(x => libm::erff(x)),
            Self::Abs => each!(x => x.abs()),
            Self::Sign => each!(x => f32::from(x > 0.) - f32::from(x < 0.)),
            Self::Floor => each!(x => x.floor()),
            Self::Ceil => each!(x => x.ceil()),
            Self::Round => each!(x => x.round_ties_even()),
        })
    }
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    /// a + b
    Add,
    /// a - b
    Sub,
    /// a b
    Mul,
    /// a / b
    Div,
    /// The greater, or NaN if either is.
    Maximum,
    /// The lesser, or NaN if either is.
    Minimum,
    /// aᵇ
    Pow,
}

impl Binary {
    /// `y = f(a, b)`
    pub fn apply(self, a: &[f32], b: &[f32], y: &mut [f32]) {
        assert!(a.len() == y.len() && b.len() == y.len());
        macro_rules! each {
            ($a:ident, $b:ident => $value:expr) => {
                for ((y, &$a), &$b) in y.iter_mut().zip(a).zip(b) {
                    *y = $value;
                }
            };
        }
        dispatch!(_simd => match self {
            Self::Add => each!(a, b => a + b),
            Self::Sub => each!(a, b => a - b),
            Self::Mul => each!(a, b => a * b),
            Self::Div => each!(a, b => a / b),
            Self::Maximum => each!(a, b => greater(a, b)),
            Self::Minimum => each!(a, b => lesser(a, b)),
            Self::Pow => each!(a, b => a.powf(b)),
        })
    }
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
