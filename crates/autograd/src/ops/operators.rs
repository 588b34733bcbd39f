//! `+`, `-`, `*` and `/`. Each gives a `Result`, and takes one too, so that a formula needs few `?`.

use super::Operand;
use super::arithmetic::Arithmetic;
use super::operand::{Growth, Number, Side};
use super::unary::Unary;
use crate::{Operation, Result, Tensor};
use std::borrow::Borrow;
use std::ops::{Add, Div, Mul, Neg, Sub};

impl Arithmetic {
    /// `x` with the number `c`, which stands on the left if it `leads`.
    #[track_caller]
    pub(super) fn with_number(self, x: &Tensor, c: Number, leads: bool) -> Result<Tensor> {
        if x.dtype().is_int() && c.whole.is_some() && self != Self::Div {
            let [x, c] = Side::Number(c).beside(self.name(), &x.to_signed()?)?;
            return self.call(&if leads { [&c, &x] } else { [&x, &c] });
        }
        let (x, c) = (if x.dtype().is_int() { &x.to_float()? } else { x }, c.value);
        match (self, leads) {
            (Self::Add, _) => Unary::Affine(1., c),
            (Self::Sub, false) => Unary::Affine(1., -c),
            (Self::Sub, true) => Unary::Affine(-1., c),
            // Adding -0 changes nothing, not even the sign of a zero.
            (Self::Mul, _) => Unary::Affine(c, -0.),
            (Self::Div, false) => Unary::Over(c),
            (Self::Div, true) => return x.recip()?.affine(c, -0.),
        }
        .call(&[x])
    }
}

macro_rules! operators {
    ($tensor:ty: $($trait:ident $method:ident),*) => {
        // One impl for all right sides, so that the result's type is known before a literal's is.
        $(impl<R: Operand> $trait<R> for $tensor {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: R) -> Result<Tensor> {
                match rhs.side()? {
                    Side::Tensor(rhs) => Arithmetic::$trait.of(self.borrow(), &rhs, Growth::OneSide),
                    Side::Number(c) => Arithmetic::$trait.with_number(self.borrow(), c, false),
                }
            }
        }

        impl<B: Borrow<Tensor>> $trait<$tensor> for Result<B> {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: $tensor) -> Result<Tensor> {
                Tensor::$method(self?.borrow(), rhs.borrow())
            }
        }

        impl $trait<$tensor> for f64 {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: $tensor) -> Result<Tensor> {
                Arithmetic::$trait.with_number(rhs.borrow(), self.into(), true)
            }
        })*

        impl Neg for $tensor {
            type Output = Result<Tensor>;

            #[track_caller]
            fn neg(self) -> Result<Tensor> {
                Tensor::neg(self.borrow())
            }
        }
    };
}

operators!(Tensor: Add add, Sub sub, Mul mul, Div div);
operators!(&Tensor: Add add, Sub sub, Mul mul, Div div);
