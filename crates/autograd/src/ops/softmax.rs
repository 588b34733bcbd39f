//! Softmax and its logarithm.

use crate::internal::check;
use crate::{Dim, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// Along the last dimension.
#[derive(Clone, Copy)]
pub struct Softmax {
    pub log: bool,
}

impl Operation for Softmax {
    fn name(&self) -> &'static str {
        if self.log { "log_softmax" } else { "softmax" }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        if x[0].elem_count() == 0 {
            return Ok(x[0].clone().into());
        }
        // Less their maximum, the numbers have the same softmax, and no exponential overflows.
        let shifted = (x[0] - x[0].max_keepdim(-1))?;
        let (powers, sum) = shifted.exp().map(|powers| (powers.clone(), powers.sum_keepdim(-1)))?;
        Ok(if self.log { shifted - sum?.log() } else { powers / sum }?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, y) = (pass.grad(), &pass.output(0)?);
        pass.each(|_| match self.log {
            true => grad - y.exp()? * grad.sum_keepdim(-1),
            false => y * (grad - (grad * y)?.sum_keepdim(-1)),
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }
}

impl Softmax {
    #[track_caller]
    fn along(self, x: &Tensor, dim: impl Dim) -> Result<Tensor> {
        check::floating(self.name(), x)?;
        x.along(self.name(), dim, |x, dim| self.call(&[&x.transpose(dim, -1)?])?.transpose(dim, -1))
    }
}

impl Tensor {
    /// eˣ / Σ eˣ along `dim`.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let scores = Tensor::new(&[3f32, 3.], &Device::Cpu)?;
    /// assert_eq!(scores.softmax(-1)?.to_vec1::<f32>()?, [0.5, 0.5]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn softmax<D: Dim>(&self, dim: D) -> Result<Self> {
        Softmax { log: false }.along(self, dim)
    }

    /// x - ln Σ eˣ along `dim`.
    #[track_caller]
    pub fn log_softmax<D: Dim>(&self, dim: D) -> Result<Self> {
        Softmax { log: true }.along(self, dim)
    }
}
