//! Functions of one number.

use crate::internal::{check, ensure, from_packed, numbers};
use crate::{DType, Form, Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor, candle};
use std::f64::consts::FRAC_2_SQRT_PI;
use tealight_kernels::tensor::{Strided, Unary, map};

impl Operation for Unary {
    fn name(&self) -> &'static str {
        match self {
            Self::Affine(..) => "affine",
            Self::Over(_) => "div",
            Self::Power(_) => "powf",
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
        if x[0].dtype().is_int() {
            return on_integers(*self, x[0]).map(Outputs::from);
        }
        let (filled, x) = (|value| x[0].filled(value).map(|it| it.data), &x[0].data);
        Ok(match *self {
            Self::Affine(factor, term) => x.affine(factor, term)?,
            Self::Over(divisor) => (x / filled(divisor)?)?,
            Self::Power(exponent) => x.powf(exponent)?,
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

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        Ok(from_packed(map(x[0], &|x, y| self.apply(x, y)), x[0].dims)?.into())
    }
}

/// Adding 1 rounds a small `x`. The ratio of `x` to what is left of it makes up for that.
fn log1p(x: &candle::Tensor) -> Result<candle::Tensor> {
    let sum = (x + 1.)?;
    let corrected = (sum.log()? * (x / (&sum - 1.)?)?)?;
    sum.eq(1.)?.where_cond(x, &x.lt(1.)?.where_cond(&corrected, &sum.log()?)?)
}

/// A result that is a whole number keeps the dtype. Any other needs floating-point numbers, which
/// arithmetic with a constant takes by itself, as in PyTorch.
fn on_integers(function: Unary, x: &Tensor) -> Result<Tensor> {
    let whole = |value: f64| value.fract() == 0. && value.abs() < i64::MAX as f64;
    let exact: &dyn Fn(i128) -> i128 = match function {
        Unary::Affine(factor, term) if whole(factor) && whole(term) => {
            &move |x| x * factor as i128 + term as i128
        }
        Unary::Affine(..) | Unary::Over(_) => return function.call(&[&x.to_dtype(DType::F32)?]),
        Unary::Sqr => &|x| x * x,
        Unary::Abs => &i128::abs,
        Unary::Sign => &i128::signum,
        Unary::Floor | Unary::Ceil | Unary::Round => &|x| x,
        _ => return check::floating(function.name(), x).map(|()| x.clone()),
    };
    let wanted = Vec::from_iter(numbers::<i64>(x)?.into_iter().map(|x| exact(x.into())));
    let y = Tensor::from_iter(wanted.iter().map(|&y| y as i64), x.device())?.to_dtype(x.dtype())?;
    for (&wanted, got) in wanted.iter().zip(numbers::<i64>(&y)?) {
        let (name, dtype) = (function.name(), x.dtype());
        ensure!(
            wanted == got.into(),
            "{name} gives {wanted}, which {dtype:?} cannot hold; convert the tensor with to_dtype"
        );
    }
    y.reshape(x.shape())
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident => $function:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self) -> Result<Self> {
            Unary::$function.call(&[self])
        }
    )*};
}

impl Tensor {
    methods! {
        /// 1 / x
        recip => Recip;
        /// x²
        sqr => Sqr;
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
        abs => Abs;
        /// -1, 0 or 1.
        sign => Sign;
        /// ⌊x⌋
        floor => Floor;
        /// ⌈x⌉
        ceil => Ceil;
        /// The nearest integer, and the even one of two.
        round => Round;
    }

    /// -x
    #[track_caller]
    pub fn neg(&self) -> Result<Self> {
        self * -1.
    }

    /// `x * mul + add`
    #[track_caller]
    pub fn affine(&self, mul: f64, add: f64) -> Result<Self> {
        Unary::Affine(mul, add).call(&[self])
    }

    #[track_caller]
    pub(super) fn over(&self, divisor: f64) -> Result<Self> {
        Unary::Over(divisor).call(&[self])
    }

    /// x to the power `e`.
    #[track_caller]
    pub fn powf(&self, e: f64) -> Result<Self> {
        Unary::Power(e).call(&[self])
    }

    /// Rounds to this many digits after the point.
    #[track_caller]
    pub fn round_to(&self, decimals: i32) -> Result<Self> {
        let scale = 10f64.powi(decimals);
        (self * scale)?.round()? / scale
    }
}
