//! What `Deref` does not carry over from a tensor: operators, printing, and use as an argument.

use crate::{Buffer, DType, Device, Parameter, Result, Tensor};
use std::borrow::Borrow;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

macro_rules! operators {
    ($holder:ty: $($trait:ident $method:ident),*) => {$(
        impl<'a, R> $trait<R> for &'a $holder
        where
            &'a Tensor: $trait<R, Output = Result<Tensor>>,
        {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: R) -> Result<Tensor> {
                $trait::$method(&**self, rhs)
            }
        }

        impl $trait<&$holder> for f64 {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: &$holder) -> Result<Tensor> {
                $trait::$method(self, &**rhs)
            }
        }

        impl<B: Borrow<Tensor>> $trait<&$holder> for Result<B> {
            type Output = Result<Tensor>;

            #[track_caller]
            fn $method(self, rhs: &$holder) -> Result<Tensor> {
                Tensor::$method(self?.borrow(), rhs)
            }
        }
    )*};
}

macro_rules! as_tensor {
    ($($holder:ty),*) => {$(
        operators!($holder: Add add, Sub sub, Mul mul, Div div);

        impl Neg for &$holder {
            type Output = Result<Tensor>;

            #[track_caller]
            fn neg(self) -> Result<Tensor> {
                Tensor::neg(self)
            }
        }

        impl Borrow<Tensor> for &$holder {
            fn borrow(&self) -> &Tensor {
                self
            }
        }

        impl AsRef<Tensor> for $holder {
            fn as_ref(&self) -> &Tensor {
                self
            }
        }

        impl fmt::Display for $holder {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(&**self, f)
            }
        }

        // It is a module too, whose methods of these names would otherwise hide the tensor's.
        impl $holder {
            /// The numbers in another dtype, as [`Tensor::to_dtype`] gives them.
            #[track_caller]
            pub fn to_dtype(&self, dtype: DType) -> Result<Tensor> {
                Tensor::to_dtype(self, dtype)
            }

            /// The numbers on another device, as [`Tensor::to_device`] gives them.
            #[track_caller]
            pub fn to_device(&self, device: &Device) -> Result<Tensor> {
                Tensor::to_device(self, device)
            }
        }
    )*};
}

as_tensor!(Parameter, Buffer);
