//! Where tensors become a file's bytes, and bytes become tensors.

use crate::internal::{bail, check, ensure};
use crate::{DType, Device, Result, Tensor};
use safetensors::{Dtype, View, tensor::TensorView};

/// The types that go into a file, and come out as they went in.
const KEPT: [DType; 10] = {
    use DType::*;
    [U8, U32, I16, I32, I64, F8E4M3, F16, BF16, F32, F64]
};

/// `tensor` as safetensors takes it, if it could be read back.
pub(super) fn to_view(name: &str, tensor: &Tensor) -> Result<impl View + use<>> {
    let dtype = tensor.dtype();
    ensure!(KEPT.contains(&dtype), "{name:?} is {dtype:?}, which tealight does not save; use F32");
    ensure!(name != "__metadata__", "safetensors reserves the name {name:?}; choose another");
    check_shape(tensor.dims())?;
    // Candle would panic if the copy from a device failed while the file is put together.
    Ok(tensor.detach().to_device(&Device::Cpu)?.to_candle())
}

pub(super) fn from_view(name: &str, view: &TensorView) -> Result<Tensor> {
    let (bytes, shape) = (view.data(), view.shape());
    check_shape(shape)?;
    let raw = |bytes: &[u8], dtype| Tensor::from_raw_buffer(bytes, dtype, shape, &Device::Cpu);
    match view.dtype() {
        Dtype::BOOL => raw(bytes, DType::U8),
        Dtype::I8 => {
            let wide = bytes.iter().flat_map(|&byte| i16::from(byte as i8).to_le_bytes());
            raw(&wide.collect::<Vec<_>>(), DType::I16)
        }
        Dtype::U16 => {
            let wide = bytes.chunks(2).flat_map(|pair| [pair[0], pair[1], 0, 0]);
            raw(&wide.collect::<Vec<_>>(), DType::U32)
        }
        stored => match DType::try_from(stored) {
            Ok(dtype) if KEPT.contains(&dtype) => raw(bytes, dtype),
            _ => bail!("{name:?} is {stored}, which tealight does not read; convert it to F32"),
        },
    }
}

/// A file's length bounds the shape of each of its tensors, except an empty one.
fn check_shape(dims: &[usize]) -> Result<()> {
    if dims.contains(&0) { check::size(dims).map(drop) } else { Ok(()) }
}
