use crate::internal::{Floats, check, ensure, fits_kernels};
use crate::{Result, Tensor, nn::Loss};
use candle_core::{CpuStorage, CustomOp1, Layout, Shape};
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
            Loss::Huber => Some(Pointwise::Huber),
            Loss::BceWithLogits => Some(Pointwise::BceWithLogits),
            Loss::Nll => return None,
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
        Ok(loss.mean(z, &Floats::of(&y.contiguous()?)?, grad))
    }

    /// The loss of `z` against untracked targets, as one operation on the tape.
    pub(crate) fn apply(mut self, z: &Tensor, y: &Tensor) -> Result<Tensor> {
        let z = z.contiguous()?;
        let mut grad = vec![0.; z.elem_count()];
        let loss = self.evaluate(&Floats::of(&z)?, z.dims(), y, &mut grad)?;
        z.apply_op1(Evaluated { loss, grad: Tensor::from_vec(grad, z.shape(), z.device())? })
    }
}

struct Evaluated {
    loss: f32,
    grad: Tensor,
}

impl CustomOp1 for Evaluated {
    fn name(&self) -> &'static str {
        "loss"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(vec![self.loss]), ().into()))
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, upstream: &Tensor) -> Result<Option<Tensor>> {
        match upstream.to_scalar::<f32>()? {
            1. => Ok(Some(self.grad.clone())),
            scale => self.grad.affine(scale.into(), 0.).map(Some),
        }
    }
}
