//! Sums along dimensions.

use super::integers::check_summable;
use crate::{Dim, Dims, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// The dimensions that an operation reduces.
#[derive(Clone)]
pub struct Over {
    /// In rising order.
    pub dims: Vec<usize>,
    /// Whether they stay, with a size of 1.
    pub keep: bool,
}

/// `sizes` with a 1 for each of `dims`.
pub fn kept_dims(sizes: &[usize], dims: &[usize]) -> Vec<usize> {
    (0..sizes.len()).map(|dim| if dims.contains(&dim) { 1 } else { sizes[dim] }).collect()
}

impl Over {
    pub fn new(mut dims: Vec<usize>, keep: bool) -> Self {
        dims.sort_unstable();
        Self { dims, keep }
    }

    /// A result that still has the dimensions, as it was asked for.
    pub fn squeezed(&self, y: crate::candle::Tensor) -> Result<Outputs> {
        let mut gone = self.dims.iter().rev().filter(|_| !self.keep);
        Ok(gone.try_fold(y, |y, &dim| y.squeeze(dim))?.into())
    }

    /// A result or its gradient, in a shape that broadcasts to the input's.
    pub fn unsqueezed(&self, y: &Tensor) -> Result<Tensor> {
        self.dims.iter().filter(|_| !self.keep).try_fold(y.clone(), |y, &dim| y.unsqueeze(dim))
    }
}

pub struct Sum(pub Over);

impl Operation for Sum {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (x, dims) = (x[0], &*self.0.dims);
        check_summable("sum", x, x.count_over(dims))?;
        self.0.squeezed(match x.elem_count() {
            0 => Tensor::zeros(kept_dims(x.dims(), dims), x.dtype(), x.device())?.data,
            _ => x.contiguous()?.data.sum_keepdim(dims)?,
        })
    }

    /// Each term has a slope of 1, so each gets the gradient of its sum.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| self.0.unsqueezed(pass.grad())?.broadcast_as(pass.dims(0)))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

/// The sums so far along a dimension.
pub struct Cumsum(pub usize);

impl Operation for Cumsum {
    fn name(&self) -> &'static str {
        "cumsum"
    }

    /// Each round adds what lies twice as far back.
    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (mut sums, len, mut reach) = (x[0].force_contiguous()?, x[0].dims()[self.0], 1);
        while reach < len {
            sums = (&sums + sums.narrow(self.0, 0, len - reach)?.pad_with_zeros(self.0, reach, 0))?;
            reach *= 2;
        }
        Ok(sums.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| pass.grad().flip(self.0)?.cumsum(self.0)?.flip(self.0))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

impl Tensor {
    /// The sum over `dims`. That of integers is `i64`.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[[1f32, 2.], [3., 4.]], &Device::Cpu)?;
    /// assert_eq!(x.sum(-1)?.to_vec1::<f32>()?, [3., 7.]);
    /// assert_eq!(x.sum_all()?.to_scalar::<f32>()?, 10.);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn sum<D: Dims>(&self, dims: D) -> Result<Self> {
        Sum(Over::new(dims.to_indexes(self.shape(), "sum")?, false)).call(&[&self.to_summable()?])
    }

    /// [`sum`](Self::sum), leaving sizes of 1.
    #[track_caller]
    pub fn sum_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        Sum(Over::new(dims.to_indexes(self.shape(), "sum")?, true)).call(&[&self.to_summable()?])
    }

    /// The sum of all the numbers.
    #[track_caller]
    pub fn sum_all(&self) -> Result<Self> {
        Sum(Over::new(self.every_dim(), false)).call(&[&self.to_summable()?])
    }

    /// The sums so far along `dim`. Those of integers are `i64`.
    #[track_caller]
    pub fn cumsum<D: Dim>(&self, dim: D) -> Result<Self> {
        self.along("cumsum", dim, |x, dim| Cumsum(dim).call(&[&x.to_summable()?]))
    }

    pub(super) fn every_dim(&self) -> Vec<usize> {
        (0..self.rank()).collect()
    }

    /// How many numbers each result over `dims` comes from.
    pub(super) fn count_over(&self, dims: &[usize]) -> usize {
        dims.iter().map(|&dim| self.dims()[dim]).product()
    }
}
