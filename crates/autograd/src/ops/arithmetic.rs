//! The four operations of arithmetic, number by number.

use super::integers;
use super::operand::{Growth, paired};
use crate::internal::check;
use crate::{Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// The two inputs have one shape and one dtype.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

impl Operation for Arithmetic {
    fn name(&self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Div => "div",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        if x[0].dtype().is_int() {
            return Ok(integers::arithmetic(*self, x[0], x[1])?.into());
        }
        check::rank_for_candle(self.name(), x[0])?;
        let (a, b) = (&x[0].data, &x[1].data);
        Ok(match self {
            Self::Add => a.add(b)?,
            Self::Sub => a.sub(b)?,
            Self::Mul => a.mul(b)?,
            Self::Div => a.div(b)?,
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, a, b) = (pass.grad(), || pass.input(0), || pass.input(1));
        pass.each(|input| match (self, input) {
            (Self::Add, _) | (Self::Sub, 0) => Ok(grad.clone()),
            (Self::Sub, _) => grad.neg(),
            (Self::Mul, 0) => grad * b(),
            (Self::Mul, _) => grad * a(),
            (Self::Div, 0) => grad / b(),
            (Self::Div, _) => grad.neg()? * (a()? / b() / b()?),
        })
    }

    fn keeps(&self) -> Keeps {
        if matches!(self, Self::Add | Self::Sub) { Keeps::Nothing } else { Keeps::Inputs }
    }
}

impl Arithmetic {
    #[track_caller]
    pub(super) fn of(self, a: &Tensor, b: &Tensor, growth: Growth) -> Result<Tensor> {
        let is_alike = a.dtype() == b.dtype() && a.device().same_device(b.device());
        if is_alike && crate::trace::skips(a.dims() == b.dims()) && a.dtype().is_float() {
            return self.call(&[a, b]);
        }
        let [a, b] = paired(self.name(), a, b, growth)?;
        let ready = if self == Self::Div { Tensor::to_float } else { Tensor::to_signed };
        self.call(&[&ready(&a)?, &ready(&b)?])
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident, $broadcast:ident => $function:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// One side may broadcast to the shape of the other.
        #[track_caller]
        pub fn $name(&self, rhs: &Self) -> Result<Self> {
            Arithmetic::$function.of(self, rhs, Growth::OneSide)
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), where both sides may broadcast.")]
        #[track_caller]
        pub fn $broadcast(&self, rhs: &Self) -> Result<Self> {
            Arithmetic::$function.of(self, rhs, Growth::BothSides)
        }
    )*};
}

impl Tensor {
    methods! {
        /// a + b. The operators `+`, `-`, `*` and `/` call this and the next three, and take numbers too.
        ///
        /// ```
        /// # use tealight_autograd::{Device, Tensor};
        /// let x = Tensor::new(&[[1f32, 2.], [3., 4.]], &Device::Cpu)?;
        /// let y = ((&x * 2)? + x.get(0)?)?;
        /// assert_eq!(y.to_vec2::<f32>()?, [[3., 6.], [7., 10.]]);
        /// # Ok::<(), tealight_autograd::Error>(())
        /// ```
        add, broadcast_add => Add;
        /// a - b
        sub, broadcast_sub => Sub;
        /// a b, number by number.
        mul, broadcast_mul => Mul;
        /// a / b. Integers give `f32`; see [`floor_divide`](Self::floor_divide).
        div, broadcast_div => Div;
    }
}
