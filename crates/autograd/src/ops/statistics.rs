//! Means, spreads and norms, all composed of sums.

use super::in_f32;
use crate::candle::shape::{Dim, Dims};
use crate::internal::check;
use crate::{Result, Tensor};
use tealight_kernels::tensor::Reduce;

impl Tensor {
    /// The mean over `dims`.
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
    #[track_caller]
    pub fn mean_all(&self) -> Result<Self> {
        self.mean_over((0..self.rank()).collect(), false)
    }

    #[track_caller]
    fn mean_over(&self, dims: Vec<usize>, keep: bool) -> Result<Self> {
        check::floating("mean", self)?;
        let count: usize = dims.iter().map(|&dim| self.dims()[dim]).product();
        in_f32(self, |x| x.reduce(Reduce::Sum, dims, keep)? / count as f64)
    }

    /// The unbiased variance along `dim`.
    #[track_caller]
    pub fn var<D: Dim>(&self, dim: D) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "var")?;
        self.var_keepdim(dim)?.squeeze(dim)
    }

    /// [`var`](Self::var), leaving a size of 1.
    #[track_caller]
    pub fn var_keepdim<D: Dim>(&self, dim: D) -> Result<Self> {
        check::floating("var", self)?;
        let dim = dim.to_index(self.shape(), "var")?;
        let freedom = self.dims()[dim].saturating_sub(1) as f64;
        in_f32(self, |x| x.centred(&[dim])?.sqr()?.sum_keepdim(dim)? / freedom)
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
    pub fn std<D: Dim>(&self, dim: D) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "std")?;
        self.std_keepdim(dim)?.squeeze(dim)
    }

    /// [`std`](Self::std), leaving a size of 1.
    #[track_caller]
    pub fn std_keepdim<D: Dim>(&self, dim: D) -> Result<Self> {
        check::floating("std", self)?;
        in_f32(self, |x| root(&x.var_keepdim(dim)?))
    }

    /// The square root of the sum of all the squares.
    #[track_caller]
    pub fn norm(&self) -> Result<Self> {
        check::floating("norm", self)?;
        in_f32(self, |x| root(&x.sqr()?.sum_all()?))
    }

    /// ln Σ eˣ over `dims`, with no overflow.
    #[track_caller]
    pub fn log_sum_exp<D: Dims>(&self, dims: D) -> Result<Self> {
        check::floating("log_sum_exp", self)?;
        let dims = dims.to_indexes(self.shape(), "log_sum_exp")?;
        in_f32(self, |x| {
            // Any shift gives the same result, so this one stays off the tape.
            let max = x.detach().reduce(Reduce::Max, dims.clone(), true)?;
            let shift = max.masked_fill(&max.abs()?.eq(f64::INFINITY)?, 0.)?;
            let logs = (x - &shift)?.exp()?.sum(dims)?.log()?;
            &logs + shift.reshape(logs.shape())
        })
    }
}

/// The root of a sum of squares. At zero its slope is taken as 0, where the chain rule gives NaN.
fn root(squares: &Tensor) -> Result<Tensor> {
    let is_zero = squares.eq(0.)?;
    squares.masked_fill(&is_zero, 1.)?.sqrt()?.masked_fill(&is_zero, 0.)
}
