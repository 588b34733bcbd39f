//! The greatest and the least along dimensions, and where they are.

use super::sum::Over;
use crate::internal::ensure;
use crate::{Dim, Dims, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Max,
    Min,
}

/// It is NaN if any of the numbers is.
pub struct Extreme(pub End, pub Over);

impl Operation for Extreme {
    fn name(&self) -> &'static str {
        if self.0 == End::Max { "max" } else { "min" }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (Self(end, over), mut y) = (self, x[0].force_contiguous()?);
        for &dim in &over.dims {
            let extreme = Tensor::from(match end {
                _ if y.elem_count() == 0 => y.narrow(dim, 0, 1)?.data,
                End::Max => y.data.max_keepdim(dim)?,
                End::Min => y.data.min_keepdim(dim)?,
            });
            // Candle passes NaN by.
            y = match y.dtype().is_float() && y.elem_count() > 0 {
                true => extreme.masked_fill(&y.isnan()?.data.max_keepdim(dim)?.into(), f64::NAN)?,
                false => extreme,
            };
        }
        over.squeezed(y.data)
    }

    /// Ties share the gradient equally.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (over, x) = (&self.1, pass.input(0)?);
        let hits = x.eq(over.unsqueezed(&pass.output(0)?))?.to_dtype(x.dtype())?;
        let hits = (hits + x.isnan())?;
        pass.each(|_| over.unsqueezed(pass.grad())? / hits.sum_keepdim(&over.dims) * &hits)
    }

    fn keeps(&self) -> Keeps {
        Keeps::Both
    }
}

/// Where the first extreme is along a dimension, which stays. NaN is more extreme than any number.
pub struct ArgExtreme(pub End, pub usize);

impl Operation for ArgExtreme {
    fn name(&self) -> &'static str {
        if self.0 == End::Max { "argmax" } else { "argmin" }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (&Self(end, dim), x) = (self, x[0]);
        let extreme = Extreme(end, Over::new(vec![dim], true)).call(&[x])?;
        let misses = x.eq(extreme)?.logical_or(&x.isnan()?)?.logical_not()?;
        let places = x.places(dim)?.masked_fill(&misses, x.dims()[dim] as f64)?;
        Ok(places.min_keepdim(dim)?.into())
    }
}

macro_rules! extremes {
    ($end:ident, $word:literal: $one:ident, $keepdim:ident, $all:ident, $position:ident, $position_keepdim:ident) => {
        #[doc = concat!("The ", $word, " over `dims`, or NaN if there is one. Ties share the gradient.")]
        #[track_caller]
        pub fn $one<D: Dims>(&self, dims: D) -> Result<Self> {
            self.extreme(End::$end, dims.to_indexes(self.shape(), stringify!($one))?, false)
        }

        #[doc = concat!("[`", stringify!($one), "`](Self::", stringify!($one), "), leaving sizes of 1.")]
        #[track_caller]
        pub fn $keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
            self.extreme(End::$end, dims.to_indexes(self.shape(), stringify!($one))?, true)
        }

        #[doc = concat!("The ", $word, " of all the numbers.")]
        #[track_caller]
        pub fn $all(&self) -> Result<Self> {
            self.extreme(End::$end, self.every_dim(), false)
        }

        #[doc = concat!("Where the ", $word, " is along `dim`, as `u32`: the first of a tie.")]
        ///
        /// ```
        /// # use tealight_autograd::{Device, Tensor};
        /// let scores = Tensor::new(&[[0.1f32, 0.7, 0.2], [0.5, 0.3, 0.2]], &Device::Cpu)?;
        /// assert_eq!(scores.argmax(-1)?.to_vec1::<u32>()?, [1, 0]);
        /// assert_eq!(scores.argmin(-1)?.to_vec1::<u32>()?, [0, 2]);
        /// # Ok::<(), tealight_autograd::Error>(())
        /// ```
        #[track_caller]
        pub fn $position<D: Dim>(&self, dim: D) -> Result<Self> {
            self.along(stringify!($position), dim, |x, dim| x.$position_keepdim(dim)?.squeeze(dim))
        }

        #[doc = concat!("[`", stringify!($position), "`](Self::", stringify!($position), "), leaving a size of 1.")]
        #[track_caller]
        pub fn $position_keepdim<D: Dim>(&self, dim: D) -> Result<Self> {
            self.along(stringify!($position), dim, |x, dim| {
                x.check_has_choice(stringify!($position), &[dim])?;
                ArgExtreme(End::$end, dim).call(&[&x.detach()])
            })
        }
    };
}

impl Tensor {
    extremes!(Max, "greatest": max, max_keepdim, max_all, argmax, argmax_keepdim);
    extremes!(Min, "least": min, min_keepdim, min_all, argmin, argmin_keepdim);

    #[track_caller]
    fn extreme(&self, end: End, dims: Vec<usize>, keep: bool) -> Result<Self> {
        let extreme = Extreme(end, Over::new(dims, keep));
        self.check_has_choice(extreme.name(), &extreme.1.dims)?;
        extreme.call(&[self])
    }

    pub(super) fn check_has_choice(&self, name: &str, dims: &[usize]) -> Result<()> {
        ensure!(
            self.count_over(dims) > 0,
            "{name} over {dims:?} of the shape {:?} has no numbers to choose from; give it at least one",
            self.dims()
        );
        Ok(())
    }
}
