//! Comparisons, which give masks of `u8`, and choosing by a mask.

use super::Operand;
use super::operand::{Growth, Number, Side, paired, promoted};
use super::unary::Unary;
use crate::candle::op::CmpOp;
use crate::internal::{check, ensure, error, snapshot};
use crate::{DType, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// The two inputs have one shape and one dtype.
pub struct Compare(pub CmpOp);

impl Operation for Compare {
    fn name(&self) -> &'static str {
        "compare"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        if x[0].elem_count() == 0 {
            return Ok(Tensor::zeros(x[0].shape(), DType::U8, x[0].device())?.into());
        }
        check::rank_for_candle("a comparison", x[0])?;
        Ok(x[0].data.cmp(&x[1].data, self.0)?.into())
    }
}

/// It takes a mask, what to give where that is set, and what elsewhere. All three have one shape.
pub struct Where;

impl Operation for Where {
    fn name(&self) -> &'static str {
        "where_cond"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        if x[0].elem_count() == 0 {
            return Ok(x[1].zeros_like()?.into());
        }
        check::rank_for_candle(self.name(), x[1])?;
        Ok(x[0].data.where_cond(&x[1].data, &x[2].data)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (mask, grad, zeros) = (&pass.input(0)?, pass.grad(), &pass.grad().filled(0)?);
        pass.each(|input| {
            Self.call(&if input == 1 { [mask, grad, zeros] } else { [mask, zeros, grad] })
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Integers
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident, $broadcast:ident => $how:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<T: Operand>(&self, rhs: T) -> Result<Self> {
            Compare(CmpOp::$how).call(&rhs.side()?.beside(stringify!($name), self)?.each_ref())
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), where both sides may broadcast.")]
        #[track_caller]
        pub fn $broadcast(&self, rhs: &Self) -> Result<Self> {
            let both = paired(stringify!($broadcast), self, rhs, Growth::BothSides)?;
            Compare(CmpOp::$how).call(&both.each_ref())
        }
    )*};
}

impl Tensor {
    comparisons! {
        /// 1 where a = b, and 0 elsewhere.
        ///
        /// ```
        /// # use tealight_autograd::{Device, Tensor};
        /// let guesses = Tensor::new(&[2u32, 0, 1, 1], &Device::Cpu)?;
        /// let labels = Tensor::new(&[2i64, 0, 0, 1], &Device::Cpu)?;
        /// assert_eq!(guesses.eq(&labels)?.mean_all()?.to_scalar::<f32>()?, 0.75);
        /// # Ok::<(), tealight_autograd::Error>(())
        /// ```
        eq, broadcast_eq => Eq;
        /// 1 where a ≠ b, and 0 elsewhere.
        ne, broadcast_ne => Ne;
        /// 1 where a < b, and 0 elsewhere.
        lt, broadcast_lt => Lt;
        /// 1 where a ≤ b, and 0 elsewhere.
        le, broadcast_le => Le;
        /// 1 where a > b, and 0 elsewhere.
        gt, broadcast_gt => Gt;
        /// 1 where a ≥ b, and 0 elsewhere.
        ge, broadcast_ge => Ge;
    }

    /// The comparison that `op` names.
    #[track_caller]
    pub fn cmp<T: Operand>(&self, rhs: T, op: CmpOp) -> Result<Self> {
        Compare(op).call(&rhs.side()?.beside("cmp", self)?.each_ref())
    }

    /// `on_true` where this mask is not zero, and `on_false` elsewhere. Two of the three may
    /// broadcast to the shape of the third.
    #[track_caller]
    pub fn where_cond(&self, on_true: &Self, on_false: &Self) -> Result<Self> {
        self.choose("where_cond", on_true, on_false)
    }

    /// `value` where `mask` is not zero. The mask may broadcast to this tensor's shape. If `u32` cannot
    /// hold the value, the result is `i64`.
    ///
    /// ```
    /// # use tealight_autograd::{DType, Device, Tensor};
    /// let future = Tensor::tril2(2, DType::U8, &Device::Cpu)?.eq(0u8)?;
    /// let scores = Tensor::ones((2, 2), DType::F32, &Device::Cpu)?;
    /// let weights = scores.masked_fill(&future, f64::NEG_INFINITY)?.softmax(1)?;
    /// assert_eq!(weights.to_vec2::<f32>()?, [[1., 0.], [0.5, 0.5]]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn masked_fill(&self, mask: &Self, value: f64) -> Result<Self> {
        let x = if Number::from(value).fits(self.dtype()) { self } else { &self.to_signed()? };
        let value = x.filled(value).map_err(|fault| error!("in masked_fill, {fault}"))?;
        mask.choose("masked_fill", &value, x)
    }

    #[track_caller]
    fn choose(&self, name: &str, on_true: &Self, on_false: &Self) -> Result<Self> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_int(),
            "{name} got a mask of {dtype:?}; make it with a comparison, such as ne(0.)"
        );
        let [on_true, on_false] = &promoted(name, on_true, on_false)?;
        check::same_device(("the mask", self), ("the tensor", on_true))
            .map_err(|fault| error!("in {name}, {fault}"))?;
        let all = [self, on_true, on_false];
        let covers = |big: &&Self| all.iter().all(|x| x.layout().broadcast_as(big.shape()).is_ok());
        let shape = all.into_iter().find(covers).map(Self::shape).ok_or_else(|| {
            let [mask, a, b] = all.map(Self::dims);
            error!("{name} got a mask of shape {mask:?} for the shapes {a:?} and {b:?}; the others must broadcast to one of the three")
        })?;
        let mask = if dtype == DType::U8 { snapshot(self)? } else { self.ne(0)? };
        Where.call(&[
            &mask.broadcast_as(shape)?,
            &on_true.broadcast_as(shape)?,
            &on_false.broadcast_as(shape)?,
        ])
    }

    /// Raises what is below `min`, and then lowers what is above `max`. The slope at a bound is 1.
    #[track_caller]
    pub fn clamp<T1: Operand, T2: Operand>(&self, min: T1, max: T2) -> Result<Self> {
        let (min, max) = (min.side()?, max.side()?);
        if let (Side::Number(min), Side::Number(max), true) = (&min, &max, self.dtype().is_float())
        {
            return Unary::Clamp(min.value, max.value).call(&[self]);
        }
        let [x, min] = min.beside("clamp", self)?;
        let [x, max] =
            max.beside("clamp", &x.lt(&min)?.logical_or(&min.isnan()?)?.where_cond(&min, &x)?)?;
        let y = x.gt(&max)?.logical_or(&max.isnan()?)?.where_cond(&max, &x)?;
        // NaN is not between the bounds, so it gets no gradient.
        if y.requires_grad() { y.isnan()?.where_cond(&y.detach(), &y) } else { Ok(y) }
    }

    /// [`clamp`](Self::clamp) with no upper bound.
    #[track_caller]
    pub fn clamp_min<T: Operand>(&self, min: T) -> Result<Self> {
        if self.dtype().is_int() { self.maximum(min) } else { self.clamp(min, f64::INFINITY) }
    }

    /// [`clamp`](Self::clamp) with no lower bound.
    #[track_caller]
    pub fn clamp_max<T: Operand>(&self, max: T) -> Result<Self> {
        if self.dtype().is_int() { self.minimum(max) } else { self.clamp(f64::NEG_INFINITY, max) }
    }
}
