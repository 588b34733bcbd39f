//! The functions of one number that Candle does not have. They are computed on the CPU, in `f64`.

use super::operand::{Growth, Side, paired};
use super::{Operand, convert::in_f32};
use crate::internal::numbers;
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};
use std::f64::consts::{LN_2, LN_10, PI};

/// The input is of floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// This derivative of digamma.
    Polygamma(i32),
}

impl Operation for Special {
    fn name(&self) -> &'static str {
        match self {
            Self::Expm1 => "expm1",
            Self::Log2 => "log2",
            Self::Log10 => "log10",
            Self::Tan => "tan",
            Self::Asin => "asin",
            Self::Acos => "acos",
            Self::Atan => "atan",
            Self::Sinh => "sinh",
            Self::Cosh => "cosh",
            Self::Asinh => "asinh",
            Self::Acosh => "acosh",
            Self::Atanh => "atanh",
            Self::Lgamma => "lgamma",
            Self::Polygamma(_) => "digamma",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let values = numbers(x[0])?.into_iter().map(|x| self.of(x));
        Ok(x[0].with_numbers(values.collect())?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, x) = (pass.grad(), &pass.input(0)?);
        let one_less_square = || (1. - x)? * (x + 1.);
        pass.each(|_| match *self {
            Self::Expm1 => grad * x.exp(),
            Self::Log2 => grad / (x * LN_2),
            Self::Log10 => grad / (x * LN_10),
            Self::Tan => grad * (x.tan()?.sqr()? + 1.),
            Self::Asin => grad / one_less_square()?.sqrt(),
            Self::Acos => grad.neg()? / one_less_square()?.sqrt(),
            Self::Atan => grad / (x.sqr()? + 1.),
            Self::Sinh => grad * x.cosh(),
            Self::Cosh => grad * x.sinh(),
            Self::Asinh => grad / (x.sqr()? + 1.)?.sqrt(),
            Self::Acosh => grad / ((x - 1.)? * (x + 1.))?.sqrt(),
            Self::Atanh => grad / one_less_square(),
            Self::Lgamma => grad * x.digamma(),
            Self::Polygamma(order) => grad * Self::Polygamma(order + 1).call(&[x]),
        })
    }
}

impl Special {
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::Expm1 => x.exp_m1(),
            Self::Log2 => x.log2(),
            Self::Log10 => x.log10(),
            Self::Tan => x.tan(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            Self::Sinh => x.sinh(),
            Self::Cosh => x.cosh(),
            Self::Asinh => libm::asinh(x),
            Self::Acosh => {
                if x < 1. {
                    f64::NAN
                } else {
                    libm::acosh(x)
                }
            }
            Self::Atanh => libm::atanh(x),
            Self::Lgamma => libm::lgamma(x),
            Self::Polygamma(order) => polygamma(order, x),
        }
    }
}

/// The `n`th derivative of digamma.
fn polygamma(n: i32, mut x: f64) -> f64 {
    let sign = if n % 2 == 0 { 1. } else { -1. };
    if x == 0. {
        return -sign * x.recip().powi(n + 1);
    }
    if x < 0. {
        // ψ(x) = ψ(1 - x) - π cot πx. Each derivative of the cotangent is a polynomial in it.
        let mut terms = vec![0., 1.];
        for _ in 0..n {
            let slope = |power: usize| power as f64 * terms.get(power).unwrap_or(&0.);
            let next = |power: usize| -slope(power + 1) - slope(power.saturating_sub(1));
            terms = (0..=terms.len()).map(next).collect();
        }
        let cot = (PI * (x - x.round())).tan().recip();
        let reflection = terms.iter().rev().fold(0., |sum, term| sum * cot + term);
        return sign * polygamma(n, 1. - x) - PI.powi(n + 1) * reflection;
    }
    // The first terms of Σ (x + k)⁻ⁿ⁻¹ one by one, and the rest by Euler and Maclaurin's formula.
    let (order, mut sum) = (f64::from(n), 0.);
    while x < 20. + order {
        (sum, x) = (sum + x.powi(-n - 1), x + 1.);
    }
    sum += if n == 0 { -x.ln() } else { x.powi(-n) / order } + x.powi(-n - 1) / 2.;
    let mut factor = (order + 1.) / 2. * x.powi(-n - 2);
    for (k, bernoulli) in
        [(2., 1. / 6.), (4., -1. / 30.), (6., 1. / 42.), (8., -1. / 30.), (10., 5. / 66.)]
    {
        sum += bernoulli * factor;
        factor *= (order + k) * (order + k + 1.) / ((k + 1.) * (k + 2.) * x * x);
    }
    -sign * (1..=n).map(f64::from).product::<f64>() * sum
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident => $function:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self) -> Result<Self> {
            in_f32(&self.to_float()?, |x| $function.call(&[x]))
        }
    )*};
}

impl Tensor {
    methods! {
        /// eˣ - 1, which keeps the digits of a small x.
        expm1 => Special::Expm1;
        /// log₂ x
        log2 => Special::Log2;
        /// log₁₀ x
        log10 => Special::Log10;
        /// tan x
        tan => Special::Tan;
        /// arcsin x
        asin => Special::Asin;
        /// arccos x
        acos => Special::Acos;
        /// arctan x
        atan => Special::Atan;
        /// sinh x
        sinh => Special::Sinh;
        /// cosh x
        cosh => Special::Cosh;
        /// arsinh x
        asinh => Special::Asinh;
        /// arcosh x
        acosh => Special::Acosh;
        /// artanh x
        atanh => Special::Atanh;
        /// ln |Γ(x)|
        lgamma => Special::Lgamma;
        /// ψ(x), the slope of [`lgamma`](Self::lgamma).
        digamma => Special::Polygamma(0);
    }

    /// 1 / √x
    #[track_caller]
    pub fn rsqrt(&self) -> Result<Self> {
        in_f32(self, |x| x.sqrt()?.recip())
    }

    /// ln(eᵃ + eᵇ), with no overflow. Both sides may broadcast.
    #[track_caller]
    pub fn logaddexp(&self, rhs: &Self) -> Result<Self> {
        let [a, b] = paired("logaddexp", self, rhs, Growth::BothSides)?;
        in_f32(&a.to_float()?, |a| {
            let (b, leads) = (b.to_dtype(a.dtype())?, self.broadcast_ge(rhs)?);
            let (high, low) = (leads.where_cond(a, &b)?, leads.where_cond(&b, a)?);
            // Two equal infinities have no difference.
            let gap =
                (&low - &high)?.masked_fill(&high.isinf()?.logical_and(&low.eq(&high)?)?, 0.)?;
            high + gap.exp()?.log1p()
        })
    }

    /// This `weight` of the way from the tensor to `end`. The weight is a number or a tensor, and all may broadcast.
    #[track_caller]
    pub fn lerp<T: Operand>(&self, end: &Self, weight: T) -> Result<Self> {
        let span = end.broadcast_sub(self)?;
        // Going from the nearer end gives each end exactly.
        match weight.side()? {
            Side::Number(share) if share.value.abs() < 0.5 => self + span * share.value,
            Side::Number(share) => end - span * (1. - share.value),
            Side::Tensor(share) => {
                let forwards = (self + span.broadcast_mul(&share))?;
                share
                    .abs()?
                    .lt(0.5)?
                    .where_cond(&forwards, &(end - span.broadcast_mul(&(1. - share)?))?)
            }
        }
    }
}
