//! Functions of one number.

use crate::{Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor, candle};
use std::f64::consts::FRAC_2_SQRT_PI;

/// The input is of floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    /// x times the first, plus the second.
    Affine(f64, f64),
    /// x divided by this, which is more exact than times its reciprocal.
    Over(f64),
    Power(f64),
    /// x raised to the first, and then lowered to the second.
    Clamp(f64, f64),
    Recip,
    Sqr,
    Sqrt,
    Exp,
    Log,
    Log1p,
    Sin,
    Cos,
    Erf,
    Abs,
    Sign,
    Floor,
    Ceil,
    Round,
}

impl Operation for Unary {
    fn name(&self) -> &'static str {
        match self {
            Self::Affine(..) => "affine",
            Self::Over(_) => "div",
            Self::Power(_) => "powf",
            Self::Clamp(..) => "clamp",
            Self::Recip => "recip",
            Self::Sqr => "sqr",
            Self::Sqrt => "sqrt",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Log1p => "log1p",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Erf => "erf",
            Self::Abs => "abs",
            Self::Sign => "sign",
            Self::Floor => "floor",
            Self::Ceil => "ceil",
            Self::Round => "round",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (filled, x) = (|value: f64| x[0].filled(value).map(|it| it.data), &x[0].data);
        Ok(match *self {
            Self::Affine(factor, term) => x.affine(factor, term)?,
            Self::Over(divisor) => (x / filled(divisor)?)?,
            Self::Power(exponent) => x.powf(exponent)?,
            Self::Clamp(min, max) => Tensor::from(x.clone()).maximum(min)?.minimum(max)?.data,
            Self::Recip => x.recip()?,
            Self::Sqr => x.sqr()?,
            Self::Sqrt => x.sqrt()?,
            Self::Exp => x.exp()?,
            Self::Log => x.log()?,
            Self::Log1p => log1p(x)?,
            Self::Sin => x.sin()?,
            Self::Cos => x.cos()?,
            Self::Erf => x.erf()?,
            Self::Abs => x.abs()?,
            Self::Sign => x.sign()?,
            Self::Floor => x.floor()?,
            Self::Ceil => x.ceil()?,
            // Candle rounds a half away from zero.
            Self::Round => {
                (x - x.floor()?)?.eq(0.5)?.where_cond(&((x * 0.5)?.round()? * 2.)?, &x.round()?)?
            }
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, x, y) = (pass.grad(), || pass.input(0), || pass.output(0));
        let gradient = match *self {
            Self::Sign | Self::Floor | Self::Ceil | Self::Round | Self::Power(0.) => {
                return pass.each(|_| Ok(Part::Zero));
            }
            Self::Affine(1., _) => grad.clone(),
            Self::Affine(factor, _) => (grad * factor)?,
            Self::Over(divisor) => (grad / divisor)?,
            Self::Power(exponent) => (grad * (x()?.powf(exponent - 1.)? * exponent))?,
            Self::Clamp(min, max) => {
                x()?.ge(min)?.logical_and(&x()?.le(max)?)?.where_cond(grad, &grad.filled(0)?)?
            }
            Self::Recip => (grad.neg()? * y()?.sqr())?,
            Self::Sqr => (grad * (x()? * 2.))?,
            Self::Sqrt => (grad / (y()? * 2.))?,
            Self::Exp => (grad * y())?,
            Self::Log => (grad / x())?,
            Self::Log1p => (grad / (x()? + 1.))?,
            Self::Sin => (grad * x()?.cos())?,
            Self::Cos => (grad * x()?.sin()?.neg())?,
            Self::Erf => (grad * (x()?.sqr()?.neg()?.exp()? * FRAC_2_SQRT_PI))?,
            Self::Abs => (grad * x()?.sign())?,
        };
        pass.each(|_| Ok(gradient.clone()))
    }

    fn keeps(&self) -> Keeps {
        match self {
            Self::Affine(..)
            | Self::Over(_)
            | Self::Sign
            | Self::Floor
            | Self::Ceil
            | Self::Round => Keeps::Nothing,
            Self::Recip | Self::Sqrt | Self::Exp => Keeps::Outputs,
            _ => Keeps::Inputs,
        }
    }
}

/// Adding 1 rounds a small `x`. The ratio of `x` to what is left of it makes up for that.
fn log1p(x: &candle::Tensor) -> Result<candle::Tensor> {
    let sum = (x + 1.)?;
    let corrected = (sum.log()? * (x / (&sum - 1.)?)?)?;
    sum.eq(1.)?.where_cond(x, &x.lt(1.)?.where_cond(&corrected, &sum.log()?)?)
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident => $function:ident $(, of integers |$x:ident| $exact:expr)?;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self) -> Result<Self> {
            $(if self.dtype().is_int() {
                let $x = self;
                return $exact;
            })?
            Unary::$function.call(&[&self.to_float()?])
        }
    )*};
}

impl Tensor {
    methods! {
        /// 1 / x
        recip => Recip;
        /// x²
        sqr => Sqr, of integers |x| x * x;
        /// √x
        sqrt => Sqrt;
        /// eˣ
        exp => Exp;
        /// ln x
        log => Log;
        /// ln(1 + x), which keeps the digits of a small x.
        log1p => Log1p;
        /// sin x
        sin => Sin;
        /// cos x
        cos => Cos;
        /// The error function.
        erf => Erf;
        /// |x|, with a slope of 0 at 0.
        abs => Abs, of integers |x| x * x.sign();
        /// -1, 0 or 1.
        sign => Sign, of integers |x| x.clamp(-1, 1)?.to_dtype(x.dtype());
        /// ⌊x⌋
        floor => Floor, of integers |x| x.copy();
        /// ⌈x⌉
        ceil => Ceil, of integers |x| x.copy();
        /// The nearest integer, and the even one of two.
        round => Round, of integers |x| x.copy();
    }

    /// -x
    #[track_caller]
    pub fn neg(&self) -> Result<Self> {
        self * -1.
    }

    /// `x * mul + add`
    #[track_caller]
    pub fn affine(&self, mul: f64, add: f64) -> Result<Self> {
        if self.dtype().is_int() && mul.fract() == 0. && add.fract() == 0. {
            return ((self.to_summable()? * mul)? + add)?.to_dtype(self.to_signed()?.dtype());
        }
        Unary::Affine(mul, add).call(&[&self.to_float()?])
    }

    /// x to the power `e`, as floating-point numbers.
    #[track_caller]
    pub fn powf(&self, e: f64) -> Result<Self> {
        Unary::Power(e).call(&[&self.to_float()?])
    }

    /// Rounds to this many digits after the point.
    #[track_caller]
    pub fn round_to(&self, decimals: i32) -> Result<Self> {
        let scale = 10f64.powi(decimals);
        (self * scale)?.round()? / scale
    }
}
