use super::{filled, floats};
use crate::internal::Floats;
use crate::{Result, Tensor};
use candle_core::{CpuStorage, CustomOp1, Layout, Shape};
use tealight_kernels::Activation;

pub(crate) fn activate(z: &Tensor, activation: Activation) -> Result<Tensor> {
    z.contiguous()?.apply_op1(Activate(activation))
}

/// `grad` where `z` is positive. One pass makes the new tensor, where the kernel would need a copy first.
pub(super) fn through_relu(z: &[f32], grad: &[f32]) -> Vec<f32> {
    z.iter().zip(grad).map(|(&z, &grad)| if z <= 0. { 0. } else { grad }).collect()
}

struct Activate(Activation);

impl CustomOp1 for Activate {
    fn name(&self) -> &'static str {
        "activation"
    }

    fn cpu_fwd(&self, z: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let z = floats(z, layout)?;
        Ok((CpuStorage::F32(filled(z.len(), |y| self.0.forward(z, y))), layout.shape().clone()))
    }

    fn bwd(&self, z: &Tensor, _: &Tensor, grad: &Tensor) -> Result<Option<Tensor>> {
        let grad = grad.contiguous()?;
        let (inputs, grad) = (Floats::of(z)?, Floats::of(&grad)?);
        let below = if self.0 == Activation::Relu {
            through_relu(&inputs, &grad)
        } else {
            let mut below = grad.to_vec();
            self.0.backward(&inputs, &mut below);
            below
        };
        Tensor::from_vec(below, z.shape(), z.device()).map(Some)
    }
}
