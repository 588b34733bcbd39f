//! The mean losses that have a kernel, as the compiled step calls them.

use super::Loss;
use crate::internal::{Floats, check, ensure, fits_kernels};
use crate::{Result, Tensor};
use tealight_kernels::loss::{Pointwise, cross_entropy};

/// A mean loss that the kernels compute together with its gradient.
#[derive(Debug)]
pub struct KernelLoss {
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
        Some(Self { pointwise, labels: Vec::new() })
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
}
