//! Lengths of vectors, and distances between them. A length of 0 has a slope of 0.

use super::convert::in_f32;
use super::operand::{common_shape, promoted};
use super::product::in_widest;
use super::sum::kept_dims;
use crate::internal::{check, ensure};
use crate::{Dims, Operation, Outputs, Result, Tensor};

/// The root of a sum of squares. At zero its slope is taken as 0, where the chain rule gives NaN.
pub(super) fn root(squares: &Tensor) -> Result<Tensor> {
    let is_zero = squares.le(0.)?;
    squares.masked_fill(&is_zero, 1.)?.sqrt()?.masked_fill(&is_zero, 0.)
}

/// The distance in this norm from each row of one input to each of another. As one operation, it keeps
/// none of their differences, and its backward pass computes them again.
pub struct Distances(pub f64);

impl Operation for Distances {
    fn name(&self) -> &'static str {
        "cdist"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        Ok(x[0].unsqueeze(-2)?.broadcast_sub(&x[1].unsqueeze(-3)?)?.vector_norm(self.0, -1)?.into())
    }
}

impl Tensor {
    /// The square root of the sum of all the squares.
    #[track_caller]
    pub fn norm(&self) -> Result<Self> {
        check::floating("norm", self)?;
        self.vector_norm_all(2.)
    }

    /// (Σ |x|ᵖ)^(1/p) over `dims`. A `p` of infinity gives the greatest size, and 0 counts what is not zero.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[[3f32, -4.], [0., 0.]], &Device::Cpu)?;
    /// assert_eq!(x.vector_norm(2., -1)?.to_vec1::<f32>()?, [5., 0.]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn vector_norm<D: Dims>(&self, p: impl Into<f64>, dims: D) -> Result<Self> {
        check::floating("vector_norm", self)?;
        let dims = dims.to_indexes(self.shape(), "vector_norm")?;
        in_f32(self, |x| match p.into() {
            2. => root(&x.sqr()?.sum(dims)?),
            1. => x.abs()?.sum(dims),
            0. => x.sign()?.abs()?.sum(dims),
            f64::INFINITY => x.abs()?.max(dims),
            f64::NEG_INFINITY => x.abs()?.min(dims),
            p => {
                let (is_zero, of_zero) = (x.eq(0.)?, 0f64.powf(p));
                let powers = x.abs()?.masked_fill(&is_zero, 1.)?.powf(p)?;
                let sums = powers.masked_fill(&is_zero, of_zero)?.sum(dims)?;
                let is_zero = sums.eq(of_zero)?;
                sums.masked_fill(&is_zero, 1.)?.powf(p.recip())?.masked_fill(&is_zero, 0.)
            }
        })
    }

    /// [`vector_norm`](Self::vector_norm), leaving sizes of 1.
    #[track_caller]
    pub fn vector_norm_keepdim<D: Dims>(&self, p: impl Into<f64>, dims: D) -> Result<Self> {
        let dims = dims.to_indexes(self.shape(), "vector_norm")?;
        self.vector_norm(p, &dims)?.reshape(kept_dims(self.dims(), &dims))
    }

    /// The [`vector_norm`](Self::vector_norm) of all the numbers.
    #[track_caller]
    pub fn vector_norm_all(&self, p: impl Into<f64>) -> Result<Self> {
        self.vector_norm(p, self.every_dim())
    }

    /// The Euclidean distance from each row of `[.., m, width]` to each of `[.., n, width]`, as `[.., m, n]`.
    #[track_caller]
    pub fn cdist(&self, rhs: &Self) -> Result<Self> {
        self.cdist_with(rhs, 2.)
    }

    /// [`cdist`](Self::cdist) in the norm of another `p`.
    #[track_caller]
    pub fn cdist_with(&self, rhs: &Self, p: f64) -> Result<Self> {
        /// How many differences are made at a time.
        const AT_ONCE: usize = 1 << 18;
        let ([a, b], left, right) = (promoted("cdist", self, rhs)?, self.dims(), rhs.dims());
        check::floating("cdist", &a)?;
        ensure!(p >= 0., "the p of cdist is {p}; it must be at least 0");
        ensure!(
            left.len().min(right.len()) >= 2 && left.last() == right.last(),
            "cdist got the shapes {left:?} and {right:?}; it takes matrices whose rows have one width"
        );
        let stack = common_shape(
            "cdist, pairing its matrices,",
            &left[..left.len() - 2],
            &right[..right.len() - 2],
        )?;
        let for_each_row = check::countable(&[stack.elem_count(), b.dim(-2)?, b.dim(-1)?])?;
        if for_each_row == 0 {
            return a.matmul(&b.t()?);
        }
        let rows = (AT_ONCE / for_each_row).max(1);
        if p == 2. && rows < a.dim(-2)? {
            // |a|² - 2 a·b + |b|² is far faster, and loses digits unless the points are near the origin.
            return in_widest(&a, |a| {
                let b = b.to_dtype(a.dtype())?;
                let centre = b.detach().nan_to_num_with(0., 0., 0.)?.mean_keepdim(-2)?;
                let (a, b) = (a.broadcast_sub(&centre)?, (b - centre)?.t()?);
                root(
                    &((a.matmul(&b)? * -2.)?
                        + a.sqr()?.sum_keepdim(-1)?
                        + b.sqr()?.sum_keepdim(-2)?)?,
                )
            });
        }
        let blocks = a.split(rows, -2)?;
        let blocks = blocks.iter().map(|block| Distances(p).call(&[block, &b]));
        Self::cat(&blocks.collect::<Result<Vec<_>>>()?, -2)
    }
}
