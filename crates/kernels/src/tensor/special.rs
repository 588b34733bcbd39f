//! The rarer functions of one number, each a formula of those in [`wide`](super::wide).

use super::wide::{atan2, exp2, log2, sine, with_exceptions};
use super::{Packed, Strided, each};
use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use crate::threads::EXPONENTIAL;
use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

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
}

impl Special {
    /// The function of each number. Huge ones go to `exact`, which is the same function.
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
                        ($value) as f32
                    },
                    #[inline(always)]
                    |x| (x.abs() > 1e7) | x.is_nan(),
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
        }
    }
}

#[inline(always)]
fn exp<S: Isa>(x: f64) -> f64 {
    exp2::<S>(x * LOG2_E)
}

#[inline(always)]
fn ln<S: Isa>(x: f64) -> f64 {
    if x >= 0. { log2::<S>(x) * LN_2 } else { f64::NAN }
}

/// An odd function with a slope of 1 at zero, where its formula would lose digits.
#[inline(always)]
fn odd(x: f64, size: f64) -> f64 {
    if x.abs() < 1e-4 { x } else { size.copysign(x) }
}
