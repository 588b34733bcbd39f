//! Integers are checked by their least and greatest, so that two numbers come back and not all.

use crate::internal::{check, numbers};
use crate::ops::{arithmetic::Arithmetic, convert::Cast, index::Indices, integers::range};
use crate::{DType, Result, Tensor, candle};

/// Unlike `flatten_all`, this leaves no stride of 0, which Candle's extremes cannot take.
fn line(x: &Tensor) -> Result<candle::Tensor> {
    x.data.reshape(x.elem_count())
}

/// The least and the greatest of each tensor of integers, in one download.
pub fn bounds<const N: usize>(all: [&Tensor; N]) -> Result<[[i128; 2]; N]> {
    let mut ends = Vec::new();
    for x in all {
        let x = line(x)?;
        ends.extend([x.min_keepdim(0)?, x.max_keepdim(0)?]);
    }
    let ends = numbers::<i64>(&candle::Tensor::cat(&ends, 0)?.into())?;
    Ok(std::array::from_fn(|at| [ends[2 * at].into(), ends[2 * at + 1].into()]))
}

pub fn indices(&Indices { size, wraps, .. }: &Indices, x: &[&Tensor]) -> Result<Option<Tensor>> {
    if !x[0].dtype().is_int() {
        return Ok(None);
    }
    let mut places = x[0].force_contiguous()?;
    let ([[least, greatest]], end) = (bounds([&places])?, size as i128);
    if least < (if wraps { -end } else { 0 }) || greatest >= end {
        return Ok(None);
    }
    if least < 0 {
        let from_end = Tensor::from(places.data.add(&places.filled(size)?.data)?);
        places = places.lt(0)?.where_cond(&from_end, &places)?;
    }
    Ok(Some(places.data.to_dtype(DType::U32)?.into()))
}

pub fn arithmetic(how: &Arithmetic, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let (a, b) = (x[0], x[1]);
    if !a.dtype().is_int() {
        return Ok(None);
    }
    check::rank_for_candle("arithmetic", a)?;
    type Ways =
        (fn(i128, i128) -> i128, fn(&candle::Tensor, &candle::Tensor) -> Result<candle::Tensor>);
    let (exact, launch): Ways = match how {
        Arithmetic::Add => (|a, b| a + b, candle::Tensor::add),
        Arithmetic::Sub => (|a, b| a - b, candle::Tensor::sub),
        Arithmetic::Mul => (|a, b| a * b, candle::Tensor::mul),
        Arithmetic::Div => return Ok(None),
    };
    // Each of the three is at its most extreme where both operands are.
    let ([left, right], held) = (bounds([a, b])?, range(a.dtype()));
    let fits = left.iter().all(|&a| right.iter().all(|&b| held.contains(&exact(a, b))));
    fits.then(|| Ok(launch(&a.data, &b.data)?.into())).transpose()
}

pub fn cast(&Cast { from, to }: &Cast, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let (x, is_half) = (x[0], |dtype| matches!(dtype, DType::F16 | DType::BF16));
    // CUDA has no cast between `i64` and half precision.
    if (is_half(from) && to.is_int()) || (from.is_int() && is_half(to)) {
        return x.to_dtype(DType::F32)?.to_dtype(to).map(Some);
    }
    if !to.is_int() {
        return Ok(None);
    }
    let holds = |ends: [i128; 2]| ends.iter().all(|end| range(to).contains(end));
    let fits = if from.is_int() {
        holds(range(from).into_inner().into()) || holds(bounds([x])?[0])
    } else {
        // The extremes pass NaN by, and the sum does not.
        let all = line(x)?;
        let found = [all.min_keepdim(0)?, all.max_keepdim(0)?, all.sum_keepdim(0)?];
        let found = numbers::<f64>(&candle::Tensor::cat(&found, 0)?.into())?;
        !found[2].is_nan() && holds([found[0] as i128, found[1] as i128])
    };
    fits.then(|| Ok(x.data.to_dtype(to)?.into())).transpose()
}

/// One more than an `i64` count, which stops at the largest. A GPU is not waited for.
pub fn incremented(count: &Tensor) -> Result<Tensor> {
    if count.device().is_cpu() {
        return Tensor::new(count.to_scalar::<i64>()?.saturating_add(1), count.device());
    }
    let below = count.minimum(i64::MAX - 1)?;
    Ok(below.data.add(&below.filled(1)?.data)?.into())
}
