//! Exact arithmetic on integers. A result that its dtype cannot hold is an error, and never wraps.

use super::arithmetic::Arithmetic;
use crate::internal::{bail, ensure, numbers};
use crate::{DType, Device, Result, Tensor};
use std::ops::RangeInclusive;

pub fn range(dtype: DType) -> RangeInclusive<i128> {
    match dtype {
        DType::U8 => 0..=u8::MAX.into(),
        DType::U32 => 0..=u32::MAX.into(),
        DType::I16 => i16::MIN.into()..=i16::MAX.into(),
        DType::I32 => i32::MIN.into()..=i32::MAX.into(),
        _ => i64::MIN.into()..=i64::MAX.into(),
    }
}

pub fn arithmetic(how: Arithmetic, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    match how {
        Arithmetic::Add => exactly("add", a, b, |a, b| Some(a + b)),
        Arithmetic::Sub => exactly("sub", a, b, |a, b| Some(a - b)),
        Arithmetic::Mul => exactly("mul", a, b, |a, b| Some(a * b)),
        Arithmetic::Div => bail!("div takes floating-point numbers"),
    }
}

/// `function` of each pair of numbers in two tensors of one shape and dtype.
pub fn exactly(
    name: &str,
    a: &Tensor,
    b: &Tensor,
    function: impl Fn(i128, i128) -> Option<i128>,
) -> Result<Tensor> {
    let (dtype, held, mut results) = (a.dtype(), range(a.dtype()), numbers::<i64>(a)?);
    for (at, (a, b)) in results.iter_mut().zip(numbers::<i64>(b)?).enumerate() {
        match function((*a).into(), b.into()) {
            Some(result) if held.contains(&result) => *a = result as i64,
            Some(result) => bail!(
                "{name} gives {result} at position {at}, which {dtype:?} cannot hold; convert the tensor with to_dtype"
            ),
            None => bail!(
                "{name} of {a} and {b}, at position {at}, has no value in {dtype:?}; convert the tensors with to_dtype"
            ),
        }
    }
    a.with_numbers(results)
}

/// Each number of `x`, less its fraction, is one of `dtype`.
pub fn check_fits(x: &Tensor, dtype: DType) -> Result<()> {
    let (own, held) = (range(x.dtype()), range(dtype));
    let odd = match x.dtype().is_int() {
        true if held.contains(own.start()) && held.contains(own.end()) => None,
        true => first(numbers::<i64>(x)?, |x| held.contains(&x.into())),
        false => first(numbers::<f64>(x)?, |x| !x.is_nan() && held.contains(&(x as i128))),
    };
    let Some((at, value)) = odd else { return Ok(()) };
    bail!(
        "{dtype:?} cannot hold the {value} at position {at}, being from {} to {}; clamp the numbers, or choose a wider dtype",
        held.start(),
        held.end()
    )
}

fn first<T: Copy + ToString>(all: Vec<T>, fits: impl Fn(T) -> bool) -> Option<(usize, String)> {
    all.iter().position(|&x| !fits(x)).map(|at| (at, all[at].to_string()))
}

/// No sum of up to `terms` numbers of `x` leaves `i64`. Only the CPU is asked, since a GPU would wait.
pub fn check_summable(name: &str, x: &Tensor, terms: usize) -> Result<()> {
    if x.dtype() != DType::I64 || !x.device().is_cpu() {
        return Ok(());
    }
    let sizes = numbers::<i64>(x)?.into_iter().map(|x| u128::from(x.unsigned_abs()));
    let (largest, total) = sizes.fold((0, 0), |(most, sum), x| (x.max(most), sum + x));
    ensure!(
        total.min(largest * terms as u128) <= i64::MAX as u128,
        "{name} adds integers as large as {largest}, whose sum I64 may not hold; convert them with to_dtype"
    );
    Ok(())
}

impl Tensor {
    /// These numbers, in this tensor's shape, dtype and device.
    pub(super) fn with_numbers<T: crate::candle::WithDType>(&self, all: Vec<T>) -> Result<Self> {
        let data = crate::candle::Tensor::from_vec(all, self.shape(), &Device::Cpu)?;
        Ok(data.to_dtype(self.dtype())?.to_device(self.device())?.into())
    }

    /// Integers as `f32`, and anything else as it is.
    #[track_caller]
    pub(crate) fn to_float(&self) -> Result<Self> {
        self.to_dtype(if self.dtype().is_int() { DType::F32 } else { self.dtype() })
    }

    /// Ready for arithmetic. `u32` stands for PyTorch's `int64`, and becomes that.
    #[track_caller]
    pub(super) fn to_signed(&self) -> Result<Self> {
        self.to_dtype(if self.dtype() == DType::U32 { DType::I64 } else { self.dtype() })
    }

    /// Ready to be added up or multiplied out, which integers are in `i64`.
    #[track_caller]
    pub(super) fn to_summable(&self) -> Result<Self> {
        self.to_dtype(if self.dtype().is_int() { DType::I64 } else { self.dtype() })
    }
}
