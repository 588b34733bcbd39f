//! Bringing the two sides of an operation to one dtype and one shape.

use crate::internal::{bail, check, ensure, error};
use crate::trace::skips;
use crate::{DType, Result, Shape, Tensor};
use half::{bf16, f16};
use std::borrow::Borrow;

/// The other side of an operator or a comparison: a tensor, a `Result` of one, or a number of any
/// usual type.
pub trait Operand {
    #[doc(hidden)]
    fn side(self) -> Result<Side>;
}

pub enum Side {
    Tensor(Tensor),
    Number(Number),
}

/// A constant. It is whole or not by its value, so `labels + 1.` gives integers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    /// With the digits that `f64` has no room for.
    pub whole: Option<i64>,
}

impl From<f64> for Number {
    #[inline]
    fn from(value: f64) -> Self {
        let is_whole = value as i64 as f64 == value && value < i64::MAX as f64;
        Self { value, whole: is_whole.then_some(value as i64) }
    }
}

macro_rules! numbers {
    ($($float:ty),*; $($integer:ty),*) => {
        $(impl Operand for $float {
            #[inline]
            fn side(self) -> Result<Side> {
                Ok(Side::Number(f64::from(self).into()))
            }
        })*
        $(impl From<$integer> for Number {
            fn from(whole: $integer) -> Self {
                Self { value: whole as f64, whole: i64::try_from(whole as i128).ok() }
            }
        }

        impl Operand for $integer {
            fn side(self) -> Result<Side> {
                Ok(Side::Number(self.into()))
            }
        })*
    };
}

numbers!(f64, f32, f16, bf16; i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl<B: Borrow<Tensor>> Operand for B {
    #[inline]
    fn side(self) -> Result<Side> {
        Ok(Side::Tensor(self.borrow().clone()))
    }
}

impl<B: Borrow<Tensor>> Operand for Result<B> {
    #[inline]
    fn side(self) -> Result<Side> {
        self?.side()
    }
}

impl Borrow<Tensor> for &&Tensor {
    fn borrow(&self) -> &Tensor {
        self
    }
}

impl Side {
    /// `x` and this, in one shape and dtype.
    #[track_caller]
    pub fn beside(self, name: &str, x: &Tensor) -> Result<[Tensor; 2]> {
        match self {
            Self::Tensor(other) => paired(name, x, &other, Growth::OneSide),
            Self::Number(number) => {
                let x = x.to_dtype(number.dtype_with(x.dtype()))?;
                x.filled(number).map(|number| [x, number])
            }
        }
    }
}

impl Number {
    pub fn fits(self, dtype: DType) -> bool {
        let is_within = |whole: i64| super::integers::range(dtype).contains(&whole.into());
        dtype.is_float() || self.whole.is_some_and(is_within)
    }

    /// That of the tensor beside it, unless that cannot hold it.
    pub fn dtype_with(self, tensor: DType) -> DType {
        [tensor, DType::I64].into_iter().find(|&dtype| self.fits(dtype)).unwrap_or(DType::F32)
    }
}

/// Whether both sides may be repeated to meet. If both grow, as `[n, 1]` and `[n]` would to `[n, n]`,
/// it is more often a slip than meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    OneSide,
    BothSides,
}

/// The dtype in which tensors meet. Integers give way to floating-point numbers and to wider integers.
pub fn common_dtype(name: &str, all: &[&Tensor]) -> Result<DType> {
    let lead = all.iter().find(|x| x.dtype().is_float()).unwrap_or(&all[0]);
    let mut dtype = lead.dtype();
    for x in all {
        let own = x.dtype();
        match own.is_float() {
            true => check::operands(name, lead, x)?,
            false => check::same_device(("one tensor", lead), ("another", x))
                .map_err(|fault| error!("in {name}, {fault}"))?,
        }
        if dtype.is_int() && own != dtype {
            dtype = match [own, dtype].contains(&DType::U32) {
                true => DType::I64,
                false => std::cmp::max_by_key(own, dtype, DType::size_in_bytes),
            };
        }
    }
    Ok(dtype)
}

/// The two in one dtype.
#[track_caller]
pub fn promoted(name: &str, a: &Tensor, b: &Tensor) -> Result<[Tensor; 2]> {
    let dtype = common_dtype(name, &[a, b])?;
    Ok([a.to_dtype(dtype)?, b.to_dtype(dtype)?])
}

/// The shape in which two meet, by NumPy's rule.
pub fn common_shape(name: &str, a: &[usize], b: &[usize]) -> Result<Shape> {
    let Ok(shape) = Shape::from(a).broadcast_shape_binary_op(&b.into(), "") else {
        bail!(
            "{name} got the shapes {a:?} and {b:?}; counted from the end, each two sizes must be equal, or one of them 1"
        )
    };
    Ok(shape)
}

/// The two in one dtype and one shape.
#[track_caller]
pub fn paired(name: &str, a: &Tensor, b: &Tensor, growth: Growth) -> Result<[Tensor; 2]> {
    let [a, b] = promoted(name, a, b)?;
    if skips(a.dims() == b.dims()) {
        return Ok([a, b]);
    }
    let shape = common_shape(name, a.dims(), b.dims())?;
    ensure!(
        growth == Growth::BothSides || [a.shape(), b.shape()].contains(&&shape),
        "{name} got the shapes {:?} and {:?}, which would both grow, to {shape:?}; reshape one, or call broadcast_{} if that is meant",
        a.dims(),
        b.dims(),
        if name == "clamp" { "as" } else { name }
    );
    Ok([a.broadcast_as(&shape)?, b.broadcast_as(shape)?])
}
