//! Kernels that go number by number, or only move numbers.

use super::locks::{Locked, from_floats, from_packed};
use super::{Computed, Kernel, only, with_backward};
use crate::candle::{Layout, op::CmpOp};
use crate::ops::compare::{Compare, Where};
use crate::ops::{activation::Activate, arithmetic::Arithmetic, binary::Binary, unary::Unary};
use crate::ops::{pieces::Assemble, shape::Contiguous, view::Cut};
use crate::{Result, Tensor};
use tealight_kernels::activation::{self, Activation};
use tealight_kernels::tensor::{
    self as loops, Comparison, Packed, Strided, add_into, map, select, zip,
};

fn zipped(function: loops::Binary, x: &Locked) -> Result<Computed> {
    let (a, b) = (x.at(0)?, x.at(1)?);
    only(from_packed(zip(a, b, &|a, b, y| function.apply(a, b, y)), a.dims))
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
            Self::Maximum => loops::Binary::Maximum,
            Self::Minimum => loops::Binary::Minimum,
            _ => loops::Binary::Pow,
        };
        zipped(function, x)
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        matches!(self, Self::Maximum | Self::Minimum | Self::Pow)
    }
}

impl Kernel for Unary {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        macro_rules! same {
            ($($name:ident $(($($setting:ident),*))?),*) => {
                match *self {
                    $(Self::$name $(($($setting),*))? => loops::Unary::$name $(($($setting),*))?,)*
                    Self::Clamp(..) => crate::internal::bail!("clamp has no kernel"),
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
        let x = x.at(0)?;
        only(from_packed(map(x, &|x, y| function.apply(x, y)), x.dims))
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        !matches!(self, Self::Clamp(..))
    }
}

impl Kernel for Activate {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (function, x) = (self.0, x.at(0)?);
        let y = from_packed(map(x, &|z, y| activation::forward(function, z, y)), x.dims);
        with_backward(y, move |pass| {
            let slices = pass.lock();
            let read = if function.reads_output() { slices.output(0)? } else { slices.input(0)? };
            pass.each(|_| from_packed(back_through(function, read, slices.grad(0)?), read.dims))
        })
    }

    fn is_composed(&self) -> bool {
        !self.0.reads_output()
    }
}

/// The gradient before an activation, given what its slope is `read` from.
pub(super) fn back_through(function: Activation, read: Strided, grad: Strided) -> Packed {
    zip(read, grad, &|read, grad, below| {
        activation::backward_from(function, read, Some(grad), below)
    })
}

impl Kernel for Compare {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let comparison = Comparison {
            less: matches!(self.0, CmpOp::Lt | CmpOp::Le | CmpOp::Ne),
            equal: matches!(self.0, CmpOp::Eq | CmpOp::Le | CmpOp::Ge),
            greater: matches!(self.0, CmpOp::Gt | CmpOp::Ge | CmpOp::Ne),
            unordered: self.0 == CmpOp::Ne,
        };
        let (a, b) = (x.at(0)?, x.at(1)?);
        only(from_packed(comparison.mask(a, b), a.dims))
    }

    fn widens(&self) -> bool {
        false
    }
}

impl Kernel for Where {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let mask = x.integers(0)?;
        only(from_packed(select(mask, x.at(1)?, x.at(2)?), mask.dims))
    }

    fn widens(&self) -> bool {
        false
    }
}

impl Kernel for Contiguous {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        only(from_floats(x.contiguous().into_owned(), x.dims))
    }

    fn widens(&self) -> bool {
        false
    }
}

impl Kernel for Assemble {
    fn run(&self, pieces: &Locked, _: bool) -> Result<Computed> {
        let (whole, mut sums) =
            (Layout::contiguous(&*self.dims), vec![0.; self.dims.iter().product()]);
        for (index, cut) in self.cuts.iter().enumerate() {
            let (mut start, mut strides) = (0, whole.stride().to_vec());
            match *cut {
                Cut::Ranges(ref ranges) => {
                    start = ranges.iter().map(|(dim, at)| at.start * strides[*dim]).sum()
                }
                Cut::Windows { dim, step, .. } => {
                    strides.push(strides[dim]);
                    strides[dim] *= step.min(self.dims[dim]);
                }
            }
            add_into(&mut sums[start..], &strides, pieces.at(index)?);
        }
        only(from_floats(sums, &self.dims))
    }

    fn largest(&self, _: &[&Tensor]) -> Option<Vec<usize>> {
        Some(self.dims.clone())
    }
}
