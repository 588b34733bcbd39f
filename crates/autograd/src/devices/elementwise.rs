//! Functions of one or two numbers.

use super::integers::bounds;
use crate::candle::op::CmpOp;
use crate::internal::check;
use crate::ops::{binary::Binary, compare::Compare, softmax::Softmax, unary::Unary};
use crate::{D, Operation, Result, Tensor};

pub fn unary(function: &Unary, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let x = x[0];
    Ok(Some(match *function {
        // Metal has these two for contiguous numbers only.
        Unary::Sign | Unary::Recip if !x.is_contiguous() => function.call(&[&x.contiguous()?])?,
        Unary::Power(2.) => x.sqr()?,
        _ => return Ok(None),
    }))
}

pub fn binary(function: &Binary, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let (a, b) = (x[0], x[1]);
    check::rank_for_candle(function.name(), a)?;
    match function {
        Binary::Pow if a.dtype().is_float() => power(a, b).map(Some),
        Binary::FloorDivide | Binary::Remainder if a.dtype().is_int() => {
            // A GPU rounds towards zero, which is down only for these.
            let [[dividend, _], [divisor, _]] = bounds([a, b])?;
            if dividend < 0 || divisor < 1 {
                return Ok(None);
            }
            let quotient = a.data.div(&b.data)?;
            let is_rest = *function == Binary::Remainder;
            Ok(Some(if is_rest { (&a.data - (quotient * &b.data)?)? } else { quotient }.into()))
        }
        _ => Ok(None),
    }
}

/// |a|ᵇ through the logarithm, with the sign and the special cases of C's `pow`.
fn power(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let is_whole = |x: &Tensor| x.floor()?.eq(x);
    let (base, has_whole_exponent) = (a.abs()?, is_whole(b)?);
    let size = (b * base.log())?.exp()?.masked_fill(&base.eq(1)?.logical_and(&b.isinf()?)?, 1.)?;
    // 2³ must not be a little under 8.
    let is_exact = is_whole(a)?.logical_and(&has_whole_exponent)?.logical_and(&b.gt(0)?)?;
    let size = is_exact.where_cond(&size.round()?, &size)?;

    let is_odd = has_whole_exponent.logical_xor(&is_whole(&(b * 0.5)?)?)?;
    // The reciprocal shows the sign of a zero.
    let has_sign = a.lt(0)?.logical_or(&a.recip()?.lt(0)?)?;
    let has_no_root = a.lt(0)?.logical_and(&a.isfinite()?)?;
    let signed = has_sign.logical_and(&is_odd)?.where_cond(&size.neg()?, &size)?;
    signed
        .masked_fill(&has_no_root.logical_and(&has_whole_exponent.logical_not()?)?, f64::NAN)?
        .masked_fill(&b.eq(0)?.logical_or(&a.eq(1)?)?, 1.)
}

/// Under Metal's fast math, the compiler chooses what `!=` says of NaN. If it says no, then NaN alone
/// differs from neither 0 nor 1.
pub fn compare(Compare(how): &Compare, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let (x, asks_for_nan) = (x[0], *how == CmpOp::Ne && x[0].id() == x[1].id());
    if !(asks_for_nan && x.dtype().is_float() && x.device().is_metal()) {
        return Ok(None);
    }
    check::rank_for_candle("a comparison", x)?;
    let differs = x.ne(0)?.data.maximum(&x.ne(1)?.data)?;
    Ok(Some(x.data.ne(&x.data)?.ge(&differs)?.into()))
}

/// A NaN reaches its whole row through the sum, so the maximum need not look for one.
pub fn softmax(&Softmax { log }: &Softmax, x: &[&Tensor]) -> Result<Option<Tensor>> {
    check::rank_for_candle("softmax", x[0])?;
    // This makes it contiguous, with the usual strides even where a size is 1.
    let x = x[0].data.reshape(x[0].shape())?;
    let shifted = x.broadcast_sub(&x.max_keepdim(D::Minus1)?)?;
    let powers = shifted.exp()?;
    let sum = powers.sum_keepdim(D::Minus1)?;
    Ok(Some(
        if log { shifted.broadcast_sub(&sum.log()?) } else { powers.broadcast_div(&sum) }?.into(),
    ))
}
