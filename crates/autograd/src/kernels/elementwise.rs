//! Kernels that go number by number.

use super::locks::{Locked, from_packed};
use super::{Computed, Kernel, only, with_backward};
use crate::candle::op::CmpOp;
use crate::ops::compare::{Compare, Where};
use crate::ops::{activation::Activate, arithmetic::Arithmetic, binary::Binary};
use crate::ops::{special::Special, unary::Unary};
use crate::{DType, Result, Tensor};
use tealight_kernels::activation;
use tealight_kernels::tensor::{self as loops, Comparison, SpecialOfTwo};

fn zipped(function: loops::Binary, x: &Locked) -> Result<Computed> {
    let (a, b) = (x.at(0)?, x.at(1)?);
    only(from_packed(function.of(a, b), a.dims))
}

fn are_masks(x: &[&Tensor]) -> bool {
    x.iter().all(|x| x.dtype() == DType::U8)
}

impl Kernel for Arithmetic {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let function = match self {
            Self::Add => loops::Binary::Add,
            Self::Sub => loops::Binary::Sub,
            Self::Mul => loops::Binary::Mul,
            Self::Div => loops::Binary::Div,
        };
        zipped(function, x)
    }
}

impl Kernel for Binary {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let function = match self {
            Self::Maximum => return zipped(loops::Binary::Maximum, x),
            Self::Minimum => return zipped(loops::Binary::Minimum, x),
            Self::Pow => SpecialOfTwo::Pow,
            Self::Atan2 => SpecialOfTwo::Atan2,
            Self::FloorDivide => SpecialOfTwo::FloorDivide,
            Self::Remainder => SpecialOfTwo::Remainder,
        };
        let (a, b) = (x.at(0)?, x.at(1)?);
        only(from_packed(function.of(a, b, &|a, b| self.of_floats(a, b)), a.dims))
    }
}

impl Kernel for Unary {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        macro_rules! same {
            ($($name:ident $(($($setting:ident),*))?),*) => {
                match *self {
                    $(Self::$name $(($($setting),*))? => loops::Unary::$name $(($($setting),*))?,)*
                    Self::Clamp(min, max) => return clamped(x, [min as f32, max as f32]),
                }
            };
        }
        let function = same!(
            Affine(factor, term),
            Over(divisor),
            Power(exponent),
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
            Round
        );
        only(from_packed(function.of(x), x.dims))
    }
}

fn clamped(x: loops::Strided, bounds: [f32; 2]) -> Result<Computed> {
    with_backward(from_packed(loops::clamp(x, bounds), x.dims), move |pass| {
        let slices = pass.lock();
        let (x, grad) = (slices.input(0)?, slices.grad(0)?);
        pass.each(|_| from_packed(loops::back_through_clamp(x, grad, bounds), x.dims))
    })
}

impl Kernel for Special {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        macro_rules! same {
            ($($name:ident)*) => {
                match self {
                    $(Self::$name => loops::Special::$name,)*
                    Self::Polygamma(0) => loops::Special::Digamma,
                    Self::Polygamma(_) => loops::Special::Trigamma,
                }
            };
        }
        let function =
            same!(Expm1 Log2 Log10 Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Lgamma);
        let x = x.at(0)?;
        only(from_packed(function.of(x, &|x| self.of(x)), x.dims))
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        !matches!(self, Self::Polygamma(2..))
    }
}

impl Kernel for Activate {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (function, x) = (self.0, x.at(0)?);
        let y = from_packed(activation::of(function, x), x.dims);
        with_backward(y, move |pass| {
            let slices = pass.lock();
            let read = if function.reads_output() { slices.output(0)? } else { slices.input(0)? };
            pass.each(|_| {
                from_packed(activation::back_through(function, read, slices.grad(0)?), read.dims)
            })
        })
    }

    fn is_composed(&self) -> bool {
        !self.0.reads_output()
    }
}

impl Kernel for Compare {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let comparison = Comparison {
            less: matches!(self.0, CmpOp::Lt | CmpOp::Le | CmpOp::Ne),
            equal: matches!(self.0, CmpOp::Eq | CmpOp::Le | CmpOp::Ge),
            greater: matches!(self.0, CmpOp::Gt | CmpOp::Ge | CmpOp::Ne),
            unordered: self.0 == CmpOp::Ne,
        };
        let mask = match x.inputs[0].dtype() {
            DType::U8 => comparison.mask::<u8>(x.typed(0)?, x.typed(1)?),
            DType::U32 => comparison.mask::<u32>(x.typed(0)?, x.typed(1)?),
            DType::I64 => comparison.mask::<i64>(x.typed(0)?, x.typed(1)?),
            _ => comparison.mask(x.at(0)?, x.at(1)?),
        };
        only(from_packed(mask, x.inputs[0].dims()))
    }

    fn covers_other(&self, x: &[&Tensor]) -> bool {
        matches!(x[0].dtype(), DType::U8 | DType::U32 | DType::I64)
    }

    fn widens(&self) -> bool {
        false
    }
}

impl Kernel for Where {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let mask = x.typed(0)?;
        only(match are_masks(x.inputs) {
            true => from_packed(loops::select_bytes(mask, x.typed(1)?, x.typed(2)?), mask.dims),
            false => from_packed(loops::select(mask, x.at(1)?, x.at(2)?), mask.dims),
        })
    }

    fn covers_other(&self, x: &[&Tensor]) -> bool {
        are_masks(x)
    }

    fn widens(&self) -> bool {
        false
    }
}
