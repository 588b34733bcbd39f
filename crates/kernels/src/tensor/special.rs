//! The rarer functions of one number and of two, each a formula of those in [`wide`](super::wide).

use super::wide::{atan2, exp2, is_finite, ln, only_if, power, sine, with_exceptions};
use super::{Packed, Strided, each, gamma};
use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use crate::threads::EXPONENTIAL;
use std::f64::consts::{LOG2_E, LOG10_2};

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names are PyTorch's")]
pub enum Special {
    Expm1,
    Log2,
    Log10,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Asinh,
    Acosh,
    Atanh,
    Lgamma,
    Digamma,
    Trigamma,
}

impl Special {
    /// The function of each number. Huge ones, and others that a formula is not sure of, go to `exact`, which is the same function.
    pub fn of(self, x: Strided, exact: &(dyn Fn(f64) -> f64 + Sync)) -> Packed {
        each([x], 2 * EXPONENTIAL, &|[x], y| dispatch!(simd => self.fill(simd, x, y, exact)))
    }

    #[inline(always)]
    fn fill<S: Isa>(self, _: S, x: &[f32], y: Stretch, exact: &dyn Fn(f64) -> f64) -> Filled {
        macro_rules! formula {
            ($x:ident => $value:expr) => {
                with_exceptions(
                    [x],
                    y,
                    #[inline(always)]
                    |[x]| {
                        let $x = f64::from(x);
                        only_if(x.abs() <= 1e7, $value) as f32
                    },
                    |[x]| exact(x.into()) as f32,
                )
            };
        }
        match self {
            Self::Expm1 => formula!(x => if x.abs() < 1e-8 { x } else { exp::<S>(x) - 1. }),
            Self::Log2 => formula!(x => ln::<S>(x) * LOG2_E),
            Self::Log10 => formula!(x => ln::<S>(x) * (LOG2_E * LOG10_2)),
            Self::Tan => formula!(x => sine::<S, false>(x) / sine::<S, true>(x)),
            Self::Asin => formula!(x => atan2::<S>(x, (1. - x * x).sqrt())),
            Self::Acos => formula!(x => atan2::<S>((1. - x * x).sqrt(), x)),
            Self::Atan => formula!(x => atan2::<S>(x, 1.)),
            Self::Sinh => formula!(x => odd(x, (exp::<S>(x) - 1. / exp::<S>(x)) * 0.5)),
            Self::Cosh => formula!(x => (exp::<S>(x) + 1. / exp::<S>(x)) * 0.5),
            Self::Asinh => formula!(x => odd(x, ln::<S>(x.abs() + (x * x + 1.).sqrt()))),
            Self::Acosh => formula!(x => ln::<S>(x + ((x + 1.).abs() * (x - 1.)).sqrt())),
            Self::Atanh => formula!(x => odd(x, ln::<S>((1. - x.abs()) / (1. + x.abs())) * 0.5)),
            Self::Lgamma => formula!(x => gamma::lgamma::<S>(x)),
            Self::Digamma => formula!(x => gamma::digamma::<S>(x)),
            Self::Trigamma => formula!(x => gamma::trigamma::<S>(x)),
        }
    }
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names are PyTorch's")]
pub enum SpecialOfTwo {
    Pow,
    Atan2,
    FloorDivide,
    Remainder,
}

type OfTwo<'a> = &'a (dyn Fn(f64, f64) -> f64 + Sync);

impl SpecialOfTwo {
    /// The function of each pair, with `exact` as for a [`Special`].
    pub fn of(self, a: Strided, b: Strided, exact: OfTwo) -> Packed {
        each([a, b], EXPONENTIAL, &|x, y| dispatch!(simd => self.fill(simd, x, y, exact)))
    }

    #[inline(always)]
    fn fill<S: Isa>(self, _: S, x: [&[f32]; 2], y: Stretch, exact: OfTwo) -> Filled {
        macro_rules! formula {
            ($a:ident, $b:ident => $value:expr) => {
                with_exceptions(
                    x,
                    y,
                    #[inline(always)]
                    |[$a, $b]| $value,
                    |[a, b]| exact(a.into(), b.into()) as f32,
                )
            };
        }
        match self {
            Self::Pow => formula!(a, b => power::<S>(a, b)),
            Self::Atan2 => formula!(a, b => {
                only_if(is_finite(a) & is_finite(b), atan2::<S>(a.into(), b.into())) as f32
            }),
            Self::FloorDivide => formula!(a, b => quotient(a, b) as f32),
            Self::Remainder => formula!(a, b => {
                let rest = (f64::from(a) - quotient(a, b) * f64::from(b)) as f32;
                rest.copysign(if rest == 0. { a } else { b })
            }),
        }
    }
}

/// ⌊a / b⌋, where it is so small that it is exact, and its product with `b` too.
#[inline(always)]
fn quotient(a: f32, b: f32) -> f64 {
    let quotient = (f64::from(a) / f64::from(b)).floor();
    only_if((quotient.abs() <= 1e7) & is_finite(b), quotient)
}

#[inline(always)]
fn exp<S: Isa>(x: f64) -> f64 {
    exp2::<S>(x * LOG2_E)
}

/// An odd function with a slope of 1 at zero, where its formula would lose digits.
#[inline(always)]
fn odd(x: f64, size: f64) -> f64 {
    if x.abs() < 1e-4 { x } else { size.copysign(x) }
}
