//! Means and spreads, all composed of sums.

use super::convert::in_f32;
use super::norm::root;
use super::sum::{Over, Sum, kept_dims};
use crate::internal::check;
use crate::{Dims, Operation, Result, Tensor};

impl Tensor {
    /// The mean over `dims`. That of integers or of a mask is `f32`.
    #[track_caller]
    pub fn mean<D: Dims>(&self, dims: D) -> Result<Self> {
        self.mean_over(dims.to_indexes(self.shape(), "mean")?, false)
    }

    /// [`mean`](Self::mean), leaving sizes of 1.
    #[track_caller]
    pub fn mean_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        self.mean_over(dims.to_indexes(self.shape(), "mean")?, true)
    }

    /// The mean of all the numbers.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// assert_eq!(Tensor::new(&[1f32, 2., 6.], &Device::Cpu)?.mean_all()?.to_scalar::<f32>()?, 3.);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn mean_all(&self) -> Result<Self> {
        self.mean_over(self.every_dim(), false)
    }

    #[track_caller]
    fn mean_over(&self, dims: Vec<usize>, keep: bool) -> Result<Self> {
        let count = self.count_over(&dims);
        in_f32(&self.to_summable()?, |x| Sum(Over::new(dims, keep)).call(&[x])? / count)
    }

    /// The unbiased variance over `dims`.
    #[track_caller]
    pub fn var<D: Dims>(&self, dims: D) -> Result<Self> {
        check::floating("var", self)?;
        let dims = dims.to_indexes(self.shape(), "var")?;
        let freedom = self.count_over(&dims).saturating_sub(1);
        in_f32(self, |x| x.centred(&dims)?.sqr()?.sum(&dims)? / freedom)
    }

    /// [`var`](Self::var), leaving sizes of 1.
    #[track_caller]
    pub fn var_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        let dims = dims.to_indexes(self.shape(), "var")?;
        self.var(&dims)?.reshape(kept_dims(self.dims(), &dims))
    }

    /// The unbiased variance of all the numbers.
    #[track_caller]
    pub fn var_all(&self) -> Result<Self> {
        self.var(self.every_dim())
    }

    /// The numbers less their mean over `dims`.
    #[doc(hidden)]
    #[track_caller]
    pub fn centred(&self, dims: &[usize]) -> Result<Self> {
        // The mean of large numbers is rounded, and a second round takes out what that leaves. The
        // first changes nothing in exact arithmetic, so it stays off the tape.
        let near = (self - self.detach().mean_keepdim(dims))?;
        &near - near.mean_keepdim(dims)
    }

    /// The square root of [`var`](Self::var).
    #[track_caller]
    pub fn std<D: Dims>(&self, dims: D) -> Result<Self> {
        check::floating("std", self)?;
        let dims = dims.to_indexes(self.shape(), "std")?;
        in_f32(self, |x| root(&x.var(dims)?))
    }

    /// [`std`](Self::std), leaving sizes of 1.
    #[track_caller]
    pub fn std_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        let dims = dims.to_indexes(self.shape(), "std")?;
        self.std(&dims)?.reshape(kept_dims(self.dims(), &dims))
    }

    /// The square root of [`var_all`](Self::var_all).
    #[track_caller]
    pub fn std_all(&self) -> Result<Self> {
        self.std(self.every_dim())
    }

    /// ln Σ eˣ over `dims`, with no overflow.
    #[track_caller]
    pub fn log_sum_exp<D: Dims>(&self, dims: D) -> Result<Self> {
        let dims = dims.to_indexes(self.shape(), "log_sum_exp")?;
        in_f32(&self.to_float()?, |x| {
            if x.elem_count() == 0 {
                return x.sum(dims)?.log();
            }
            // Any shift gives the same result, so this one stays off the tape.
            let max = x.detach().max_keepdim(&dims)?;
            let shift = max.masked_fill(&max.isinf()?, 0.)?;
            let logs = (x - &shift)?.exp()?.sum(dims)?.log()?;
            &logs + shift.reshape(logs.shape())
        })
    }
}
