//! Medians and quantiles, which are picked from the sorted numbers. Each is NaN if any number is.

use crate::internal::{as_one_call, check};
use crate::{Dim, Result, Tensor};

impl Tensor {
    /// The middle number along `dim`, or the lower of two, and its position (`u32`).
    #[track_caller]
    pub fn median<D: Dim>(&self, dim: D) -> Result<(Self, Self)> {
        let (values, places) = self.median_keepdim(dim)?;
        Ok((values.squeeze(dim)?, places.squeeze(dim)?))
    }

    /// [`median`](Self::median), leaving a size of 1.
    #[track_caller]
    pub fn median_keepdim<D: Dim>(&self, dim: D) -> Result<(Self, Self)> {
        let places = self.along("median", dim, |x, dim| {
            x.check_has_choice("median", &[dim])?;
            let middle = x.argsort(dim)?.narrow(dim, (x.dims()[dim] - 1) / 2, 1)?;
            x.isnan()?.any_keepdim(dim)?.where_cond(&x.argmax_keepdim(dim)?, &middle)
        })?;
        Ok((self.gather(&places, dim)?, places))
    }

    /// The middle of all the numbers, or NaN if there are none. Ties share the gradient.
    #[track_caller]
    pub fn median_all(&self) -> Result<Self> {
        if self.elem_count() == 0 {
            return self.mean_all();
        }
        let (middle, _) = self.detach().flatten_all()?.median(0)?;
        if self.dtype().is_int() {
            return Ok(middle);
        }
        let others = self.ne(middle)?.logical_xor(&self.isnan()?)?;
        self.masked_fill(&others, f64::NEG_INFINITY)?.max_all()
    }

    /// The number that a share `q` of those along `dim` lie below. Between two, it is interpolated.
    #[track_caller]
    pub fn quantile<D: Dim>(&self, q: f64, dim: D) -> Result<Self> {
        self.quantile_keepdim(q, dim)?.squeeze(dim)
    }

    /// [`quantile`](Self::quantile), leaving a size of 1.
    #[track_caller]
    pub fn quantile_keepdim<D: Dim>(&self, q: f64, dim: D) -> Result<Self> {
        check::fraction("the q of quantile", q)?;
        self.to_float()?.along("quantile", dim, |x, dim| {
            x.check_has_choice("quantile", &[dim])?;
            let (sorted, last) = (x.sort(dim)?.0, x.dims()[dim] - 1);
            let (at, rank) = (|place: f64| sorted.narrow(dim, place as usize, 1), q * last as f64);
            let (between, greatest) =
                (at(rank.floor())?.lerp(&at(rank.ceil())?, rank.fract())?, at(last as f64)?);
            greatest.isnan()?.where_cond(&greatest, &between)
        })
    }

    /// The [`quantile`](Self::quantile) of all the numbers.
    #[track_caller]
    pub fn quantile_all(&self, q: f64) -> Result<Self> {
        as_one_call(|| self.flatten_all()?.quantile(q, 0))
    }
}
