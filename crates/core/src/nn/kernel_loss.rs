//! The mean losses that have a kernel, for the tape and for the compiled step.

use super::Loss;
use crate::internal::{Floats, check, ensure, fits_kernels, from_floats, snapshot};
use crate::{Result, Tensor};
use tealight_autograd::{Form, Operation, Outputs, Parts, Pass};
use tealight_kernels::loss::{Pointwise, cross_entropy};
use tealight_kernels::tensor::Strided;

/// A mean loss that the kernels compute together with its gradient.
#[derive(Debug)]
pub struct KernelLoss {
    loss: Loss,
    /// None for cross-entropy.
    pointwise: Option<Pointwise>,
    labels: Vec<u32>,
}

impl KernelLoss {
    /// None if `loss` has no kernel.
    pub fn new(loss: Loss) -> Option<Self> {
        let pointwise = match loss {
            Loss::CrossEntropy => None,
            Loss::Mse => Some(Pointwise::Mse),
            Loss::L1 => Some(Pointwise::L1),
            Loss::Huber | Loss::SmoothL1 => Some(Pointwise::Huber),
            Loss::BceWithLogits => Some(Pointwise::BceWithLogits),
            Loss::Nll | Loss::Bce | Loss::KlDiv => return None,
        };
        Some(Self { loss, pointwise, labels: Vec::new() })
    }

    /// Checks `y` against predictions `z` of shape `dims`, returns the loss and writes its gradient.
    pub fn evaluate(
        &mut self,
        z: &[f32],
        dims: &[usize],
        y: &Tensor,
        grad: &mut [f32],
    ) -> Result<f32> {
        let Some(loss) = self.pointwise else {
            check::labels(dims, y, &mut self.labels)?;
            return Ok(cross_entropy(z, &self.labels, grad));
        };
        check::same_shape(dims, y.dims())?;
        ensure!(
            fits_kernels(y),
            "the predictions are F32 on the CPU, but the targets are {:?} on {:?}; convert them with to_dtype or to_device",
            y.dtype(),
            y.device()
        );
        Ok(loss.mean(z, &Floats::of(&y.detach().contiguous()?)?, grad))
    }

    /// The loss of `z` against untracked targets, as one operation on the tape.
    #[track_caller]
    pub(super) fn apply(self, z: &Tensor, y: &Tensor) -> Result<Tensor> {
        MeanLoss { kernel: self, targets: snapshot(y)?, slopes: None }.call(&[z])
    }
}

struct MeanLoss {
    kernel: KernelLoss,
    targets: Tensor,
    /// The gradient, which the kernel finds on its way.
    slopes: Option<Tensor>,
}

impl Operation for MeanLoss {
    fn name(&self) -> &'static str {
        match self.kernel.pointwise {
            None => "cross_entropy",
            Some(Pointwise::Mse) => "mse_loss",
            Some(Pointwise::L1) => "l1_loss",
            Some(_) if self.kernel.loss == Loss::SmoothL1 => "smooth_l1_loss",
            Some(Pointwise::Huber) => "huber_loss",
            Some(Pointwise::BceWithLogits) => "binary_cross_entropy_with_logits",
        }
    }

    fn forward(&self, z: &[&Tensor]) -> Result<Outputs> {
        Ok(self.kernel.loss.with().compute(z[0], &self.targets, true)?.into())
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, z: &[Strided]) -> Result<Outputs> {
        let mut slopes = vec![0.; z[0].count()];
        let loss =
            self.kernel.evaluate(&z[0].contiguous(), z[0].dims, &self.targets, &mut slopes)?;
        self.slopes = Some(from_floats(slopes, z[0].dims)?);
        Ok(from_floats(vec![loss], &[])?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        match (&self.slopes, pass.grad().to_scalar::<f32>()?) {
            (Some(slopes), 1.) => pass.each(|_| Ok(slopes.clone())),
            (Some(slopes), scale) => pass.each(|_| slopes * f64::from(scale)),
            (None, _) => self.backward(pass),
        }
    }
}
