//! `+`, `-`, `*` and `/`. Each gives a `Result`, and takes one too, so that a formula needs few `?`.

use crate::{Result, Tensor};
use std::borrow::Borrow;
use std::ops::{Add, Div, Mul, Neg, Sub};

macro_rules! operator {
    (impl<$($generic:ident)?> $left:ty, $right:ty: $trait:ident $method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl<$($generic: Borrow<Tensor>)?> $trait<$right> for $left {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, $b: $right) -> Result<Tensor> {
                let $a = self;
                $body
            }
        }
    };
    ($trait:ident $method:ident, |$x:ident, $c:ident| $x_first:expr, $constant_first:expr) => {
        operator!(Tensor: $trait $method, |$x, $c| $x_first, $constant_first);
        operator!(&Tensor: $trait $method, |$x, $c| $x_first, $constant_first);
    };
    ($tensor:ty: $trait:ident $method:ident, |$x:ident, $c:ident| $x_first:expr, $constant_first:expr) => {
        operator!(impl<B> $tensor, B: $trait $method, |a, b| Tensor::$method(a.borrow(), b.borrow()));
        operator!(impl<B> $tensor, Result<B>: $trait $method, |a, b| Tensor::$method(a.borrow(), b?.borrow()));
        operator!(impl<B> Result<B>, $tensor: $trait $method, |a, b| Tensor::$method(a?.borrow(), b.borrow()));
        operator!(impl<> $tensor, f64: $trait $method, |$x, $c| $x_first);
        operator!(impl<> f64, $tensor: $trait $method, |$c, $x| $constant_first);
    };
}

operator!(Add add, |x, c| x.affine(1., c), x.affine(1., c));
operator!(Sub sub, |x, c| x.affine(1., c.neg()), x.affine(-1., c));
// Adding -0 changes nothing, not even the sign of a zero.
operator!(Mul mul, |x, c| x.affine(c, -0.), x.affine(c, -0.));
operator!(Div div, |x, c| x.over(c), x.to_float()?.recip()?.affine(c, -0.));

impl Neg for Tensor {
    type Output = Result<Tensor>;

    #[track_caller]
    fn neg(self) -> Result<Tensor> {
        Tensor::neg(&self)
    }
}

impl Neg for &Tensor {
    type Output = Result<Tensor>;

    #[track_caller]
    fn neg(self) -> Result<Tensor> {
        Tensor::neg(self)
    }
}
