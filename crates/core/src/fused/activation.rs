use super::{filled, floats};
use crate::internal::Floats;
use crate::{Result, Tensor};
use candle_core::{CpuStorage, CustomOp1, Layout, Shape};
use tealight_kernels::Activation;

pub(crate) fn activate(z: &Tensor, activation: Activation) -> Result<Tensor> {
    z.contiguous()?.apply_op1(Activate(activation))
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
        let mut grad = Floats::of(&grad.contiguous()?)?.to_vec();
        self.0.backward(&Floats::of(z)?, &mut grad);
        Tensor::from_vec(grad, z.shape(), z.device()).map(Some)
    }
}
