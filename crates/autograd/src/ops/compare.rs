//! Comparisons, which give masks of `u8`, and choosing by a mask.

use super::binary::{broadcast, matched};
use crate::candle::{self, WithDType, op::CmpOp};
use crate::internal::{Locked, check, ensure, error, fits_kernels, from_packed, snapshot};
use crate::{DType, Device, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::tensor::{Comparison, select};

/// A tensor or a plain number, as the other side of a comparison.
pub trait TensorOrScalar {
    /// `x` and this, in one shape and dtype.
    #[doc(hidden)]
    #[track_caller]
    fn beside(self, operation: &str, x: &Tensor) -> Result<[Tensor; 2]>;
}

impl TensorOrScalar for &Tensor {
    fn beside(self, operation: &str, x: &Tensor) -> Result<[Tensor; 2]> {
        matched(operation, x, self)
    }
}

impl<T: WithDType> TensorOrScalar for T {
    fn beside(self, _: &str, x: &Tensor) -> Result<[Tensor; 2]> {
        let number = candle::Tensor::new(self, &Device::Cpu)?;
        let holds = |dtype: DType| {
            let back = || number.to_dtype(dtype)?.to_dtype(DType::F64)?.to_scalar::<f64>();
            dtype.is_float() || back().is_ok_and(|back| back == self.to_f64())
        };
        // Integers are compared with 0.5 or -1 as they are, and not with what their dtype makes of it.
        let dtype =
            [x.dtype(), DType::I64].into_iter().find(|&dtype| holds(dtype)).unwrap_or(DType::F32);
        let number = number.to_dtype(dtype)?.to_device(x.device())?.broadcast_as(x.shape())?;
        Ok([x.to_dtype(dtype)?, number.into()])
    }
}

fn compare([a, b]: &[Tensor; 2], how: CmpOp) -> Result<Tensor> {
    if a.elem_count() == 0 {
        return Tensor::zeros(a.shape(), DType::U8, a.device());
    }
    if !fits_kernels(a) {
        check::rank_for_candle("a comparison", a)?;
        return Ok(a.data.cmp(&b.data, how)?.into());
    }
    let comparison = Comparison {
        less: matches!(how, CmpOp::Lt | CmpOp::Le | CmpOp::Ne),
        equal: matches!(how, CmpOp::Eq | CmpOp::Le | CmpOp::Ge),
        greater: matches!(how, CmpOp::Gt | CmpOp::Ge | CmpOp::Ne),
        unordered: how == CmpOp::Ne,
    };
    let locked = Locked::new([&a.data, &b.data]);
    from_packed(comparison.mask(locked.of(&a.data)?, locked.of(&b.data)?), a.dims())
}

/// The first input where the mask is set, and the second elsewhere. All three have one shape.
struct Where(Tensor);

impl Operation for Where {
    fn name(&self) -> &'static str {
        "where_cond"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (mask, a, b) = (&self.0.data, &x[0].data, &x[1].data);
        if mask.elem_count() == 0 {
            return Ok(a.clone().into());
        }
        if !fits_kernels(x[0]) {
            check::rank_for_candle(self.name(), x[0])?;
            return Ok(mask.where_cond(a, b)?.into());
        }
        let locked = Locked::new([mask, a, b]);
        Ok(from_packed(select(locked.of(mask)?, locked.of(a)?, locked.of(b)?), a.dims())?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, zeros) = (pass.grad(), &pass.grad().filled(0.)?);
        pass.each(|input| {
            if input == 0 { self.0.where_cond(grad, zeros) } else { self.0.where_cond(zeros, grad) }
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident, $broadcast:ident => $how:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: TensorOrScalar>(&self, rhs: T) -> Result<Self> {
            compare(&rhs.beside(stringify!($name), &self.detach())?, CmpOp::$how)
        }

        $(#[$doc])*
        ///
        /// Both sides may broadcast.
        pub fn $broadcast(&self, rhs: &Self) -> Result<Self> {
            compare(&broadcast(stringify!($broadcast), &self.detach(), &rhs.detach())?, CmpOp::$how)
        }
    )*};
}

impl Tensor {
    comparisons! {
        /// 1 where a = b, and 0 elsewhere.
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
    pub fn cmp<T: TensorOrScalar>(&self, rhs: T, op: CmpOp) -> Result<Self> {
        compare(&rhs.beside("cmp", &self.detach())?, op)
    }

    /// `on_true` where this mask is not zero, and `on_false` elsewhere. Two of the three may
    /// broadcast to the shape of the third.
    #[track_caller]
    pub fn where_cond(&self, on_true: &Self, on_false: &Self) -> Result<Self> {
        self.choose("where_cond", on_true, on_false)
    }

    /// `value` where `mask` is not zero. The mask may broadcast to this tensor's shape.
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
        mask.choose("masked_fill", &self.filled(value)?, self)
    }

    #[track_caller]
    fn choose(&self, name: &str, on_true: &Self, on_false: &Self) -> Result<Self> {
        let dtype = self.dtype();
        ensure!(
            dtype.is_int(),
            "{name} got a mask of {dtype:?}; make it with a comparison, such as ne(0.)"
        );
        check::operands(name, on_true, on_false)?;
        check::same_device((&format!("the mask of {name}"), self), ("the tensor", on_true))?;
        let all = [self, on_true, on_false];
        let covers = |big: &&Self| all.iter().all(|x| x.layout().broadcast_as(big.shape()).is_ok());
        let shape = all.into_iter().find(covers).map(Self::shape).ok_or_else(|| {
            let [mask, a, b] = all.map(Self::dims);
            error!("{name} got a mask of shape {mask:?} for the shapes {a:?} and {b:?}; the others must broadcast to one of the three")
        })?;
        let mask = if dtype == DType::U8 { snapshot(self)? } else { self.ne(0u8)? };
        Where(mask.broadcast_as(shape)?)
            .call(&[&on_true.broadcast_as(shape)?, &on_false.broadcast_as(shape)?])
    }

    /// Raises what is below `min`, and then lowers what is above `max`. The slope at a bound is 1.
    #[track_caller]
    pub fn clamp<T1: TensorOrScalar, T2: TensorOrScalar>(&self, min: T1, max: T2) -> Result<Self> {
        let [x, min] = min.beside("clamp", self)?;
        let [x, max] = max.beside("clamp", &x.lt(&min)?.where_cond(&min, &x)?)?;
        let y = x.gt(&max)?.where_cond(&max, &x)?;
        // NaN is not between the bounds, so it gets no gradient.
        if y.requires_grad() { y.ne(&y)?.where_cond(&y.detach(), &y) } else { Ok(y) }
    }
}
