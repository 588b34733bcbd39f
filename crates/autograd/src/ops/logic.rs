//! Masks from masks, and from numbers that are not finite. Any number but zero is true.

use super::operand::{Growth, paired};
use crate::internal::{as_one_call, ensure};
use crate::{DType, Dims, Result, Tensor};

macro_rules! quantifiers {
    ($($doc:literal $one:ident, $keepdim:ident, $all:ident => $counted:ident, $holds:ident;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $one<D: Dims>(&self, dims: D) -> Result<Self> {
            let dims = dims.to_indexes(self.shape(), stringify!($one))?;
            // Only whether the count is zero matters, so it may be rounded.
            self.$counted(0)?.to_dtype(DType::F32)?.sum(dims)?.$holds(0)
        }

        #[doc = concat!("[`", stringify!($one), "`](Self::", stringify!($one), "), leaving sizes of 1.")]
        #[track_caller]
        pub fn $keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
            let dims = dims.to_indexes(self.shape(), stringify!($one))?;
            self.$one(&dims)?.reshape(super::sum::kept_dims(self.dims(), &dims))
        }

        #[doc = concat!("[`", stringify!($one), "`](Self::", stringify!($one), ") over every dimension.")]
        #[track_caller]
        pub fn $all(&self) -> Result<Self> {
            self.$one(self.every_dim())
        }
    )*};
}

impl Tensor {
    quantifiers! {
        "1 where every number over `dims` is true." all, all_keepdim, all_all => eq, eq;
        "1 where some number over `dims` is true." any, any_keepdim, any_all => ne, ne;
    }

    /// 1 where a number is zero. It is PyTorch's `~` on a mask.
    #[track_caller]
    pub fn logical_not(&self) -> Result<Self> {
        self.eq(0)
    }

    /// 1 where both are true. Both sides may broadcast, here and in the next two.
    #[track_caller]
    pub fn logical_and(&self, rhs: &Self) -> Result<Self> {
        let [a, b] = paired("logical_and", &self.ne(0)?, &rhs.ne(0)?, Growth::BothSides)?;
        a.where_cond(&b, &a)
    }

    /// 1 where either is true.
    #[track_caller]
    pub fn logical_or(&self, rhs: &Self) -> Result<Self> {
        let [a, b] = paired("logical_or", &self.ne(0)?, &rhs.ne(0)?, Growth::BothSides)?;
        a.where_cond(&a, &b)
    }

    /// 1 where exactly one is true.
    #[track_caller]
    pub fn logical_xor(&self, rhs: &Self) -> Result<Self> {
        let [a, b] = paired("logical_xor", &self.ne(0)?, &rhs.ne(0)?, Growth::BothSides)?;
        a.ne(b)
    }

    /// 1 where a number is NaN.
    #[track_caller]
    pub fn isnan(&self) -> Result<Self> {
        // Only NaN differs from itself.
        self.ne(self)
    }

    /// 1 where a number is infinite.
    #[track_caller]
    pub fn isinf(&self) -> Result<Self> {
        self.detach().to_float()?.abs()?.eq(f64::INFINITY)
    }

    /// 1 where a number is neither NaN nor infinite.
    #[track_caller]
    pub fn isfinite(&self) -> Result<Self> {
        self.detach().to_float()?.abs()?.lt(f64::INFINITY)
    }

    /// 0 for NaN, and the dtype's largest number, with its sign, for an infinity.
    #[track_caller]
    pub fn nan_to_num(&self) -> Result<Self> {
        let largest = match self.dtype() {
            DType::F64 => f64::MAX,
            DType::F16 => half::f16::MAX.into(),
            DType::BF16 => half::bf16::MAX.into(),
            _ => f32::MAX.into(),
        };
        self.nan_to_num_with(0., largest, -largest)
    }

    /// [`nan_to_num`](Self::nan_to_num) with other numbers for NaN and the two infinities.
    #[track_caller]
    pub fn nan_to_num_with(&self, nan: f64, posinf: f64, neginf: f64) -> Result<Self> {
        if self.dtype().is_int() {
            return Ok(self.unchanged());
        }
        self.masked_fill(&self.isnan()?, nan)?
            .masked_fill(&self.eq(f64::INFINITY)?, posinf)?
            .masked_fill(&self.eq(f64::NEG_INFINITY)?, neginf)
    }

    /// 1 where `|a - b| ≤ atol + rtol |b|`. PyTorch's defaults are 1e-5 and 1e-8.
    #[track_caller]
    pub fn isclose(&self, rhs: &Self, rtol: f64, atol: f64) -> Result<Self> {
        ensure!(
            rtol >= 0. && atol >= 0.,
            "the tolerances of isclose are {rtol} and {atol}; neither may be negative"
        );
        as_one_call(|| {
            let [a, b] = paired("isclose", &self.detach(), &rhs.detach(), Growth::BothSides)?;
            let gap = (a.to_summable()? - b.to_summable())?.abs()?;
            let is_near = gap.le(b.to_float()?.abs()?.affine(rtol, atol))?;
            is_near.logical_and(&gap.isfinite()?)?.logical_or(&a.eq(b)?)
        })
    }

    /// Whether all numbers are [close](Self::isclose), with PyTorch's default tolerances.
    #[track_caller]
    pub fn allclose(&self, rhs: &Self) -> Result<bool> {
        Ok(self.isclose(rhs, 1e-5, 1e-8)?.all_all()?.to_scalar::<u8>()? == 1)
    }
}
