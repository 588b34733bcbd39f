//! What a GPU has no kernel for is computed on the CPU, and sent back.

use crate::ops::activation::Activate;
use crate::ops::compare::{Compare, Where};
use crate::ops::index::{IndexSelect, IndexSum, Indices};
use crate::ops::scatter::{Gather, Placing};
use crate::ops::{arithmetic::Arithmetic, binary::Binary, unary::Unary};
use crate::ops::{convert::Cast, create::Fill, join::Cat, shape::Contiguous};
use crate::ops::{extreme::Extreme, matmul::Matmul, softmax::Softmax, sum::Sum};
use crate::{DType, Device, Operation, Result, Tensor, candle};
use std::any::Any;
use tealight_kernels::Activation;

/// The output of `operation`, if its device cannot compute it.
pub fn if_needed(operation: &dyn Operation, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let any = operation as &dyn Any;
    if let Some(fill) = any.downcast_ref::<Fill>() {
        if !fill.shape.dims().contains(&0) && computes(&fill.device, fill.dtype) {
            return Ok(None);
        }
        let on_cpu = Fill { shape: fill.shape.clone(), device: Device::Cpu, ..*fill };
        return moved(&on_cpu.call(&[])?, &fill.device).map(Some);
    }
    let (device, dtype) = (x[0].device(), x[0].dtype());
    // A plain copy moves bytes, whatever they stand for.
    if !calls_candle(any) || (any.is::<Contiguous>() && x[0].is_contiguous()) {
        return Ok(None);
    }
    let result = any.downcast_ref::<Cast>().map(|cast| cast.to);
    let lacks_dtype = x.iter().map(|x| x.dtype()).chain(result).any(|it| !computes(device, it));
    // Metal has these for a few of the integers only.
    let lacks_kernel = (any.is::<Gather>() && dtype == DType::U8 && device.is_metal())
        || (any.is::<Placing>() && dtype == DType::I64)
        || (any.is::<Placing>() && dtype == DType::U8 && device.is_metal());
    // CUDA refuses to launch on nothing.
    if !(lacks_dtype || lacks_kernel || x.iter().all(|x| x.elem_count() == 0)) {
        return Ok(None);
    }
    let copies = x.iter().map(|x| moved(x, &Device::Cpu)).collect::<Result<Vec<_>>>()?;
    moved(&operation.forward(&Vec::from_iter(&copies))?.0[0], device).map(Some)
}

/// Whether `forward` hands its inputs to Candle. Any other is made of these, and may be a user's own,
/// with more tensors on the device than its inputs.
fn calls_candle(operation: &dyn Any) -> bool {
    macro_rules! among {
        ($($kind:ty),*) => { $(operation.is::<$kind>())||* };
    }
    among!(Arithmetic, Unary, Binary, Compare, Where, Cast, Contiguous, Cat, Sum, Extreme)
        || among!(Matmul, Softmax, Indices, IndexSelect, IndexSum, Gather, Placing)
        || matches!(operation.downcast_ref::<Activate>(), Some(Activate(Activation::Tanh)))
}

/// Whether Candle has kernels for this dtype there. It can store any.
fn computes(device: &Device, dtype: DType) -> bool {
    match dtype {
        DType::U8 | DType::U32 | DType::I64 | DType::F16 | DType::BF16 | DType::F32 => true,
        DType::F64 => device.is_cuda() || candle::Tensor::ones((), dtype, device).is_ok(),
        _ => false,
    }
}

/// With the whole of its storage, which takes no kernel.
fn moved(x: &Tensor, to: &Device) -> Result<Tensor> {
    Ok(match x.elem_count() {
        0 => candle::Tensor::zeros(x.shape(), x.dtype(), to)?,
        _ => x.data.to_device(to)?,
    }
    .into())
}
