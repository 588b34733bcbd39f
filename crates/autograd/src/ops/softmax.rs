//! Softmax and its logarithm.

use crate::candle::shape::Dim;
use crate::internal::{check, from_floats};
use crate::{D, Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::{softmax, tensor::Strided};

/// Along the last dimension.
struct Softmax {
    log: bool,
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
        let shifted = (x[0] - x[0].max_keepdim(D::Minus1))?;
        let (powers, sum) =
            shifted.exp().map(|powers| (powers.clone(), powers.sum_keepdim(D::Minus1)))?;
        Ok(if self.log { shifted - sum?.log() } else { powers / sum }?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, y) = (pass.grad(), &pass.output(0)?);
        pass.each(|_| match self.log {
            true => grad - y.exp()? * grad.sum_keepdim(D::Minus1),
            false => y * (grad - (grad * y)?.sum_keepdim(D::Minus1)),
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        let (dims, x) = (x[0].dims, x[0].contiguous());
        let (width, mut y) = (dims[dims.len() - 1], vec![0.; x.len()]);
        if self.log {
            softmax::log_softmax(&x, width, &mut y)
        } else {
            softmax::softmax(&x, width, &mut y)
        }
        Ok(from_floats(y, dims)?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let (slices, dims) = (pass.lock(), pass.dims(0));
        let (y, grad) = (slices.output(0)?.contiguous(), slices.grad(0)?.contiguous());
        pass.each(|_| {
            from_floats(softmax::backward(&y, &grad, dims[dims.len() - 1], self.log), dims)
        })
    }
}

impl Softmax {
    #[track_caller]
    fn along(self, x: &Tensor, dim: impl Dim) -> Result<Tensor> {
        check::floating(self.name(), x)?;
        let dim = dim.to_index(x.shape(), self.name())?;
        self.call(&[&x.transpose(dim, D::Minus1)?])?.transpose(dim, D::Minus1)
    }
}

impl Tensor {
    /// eˣ / Σ eˣ along `dim`.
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
