//! Where tensors become a file's bytes, and bytes become tensors.

use crate::internal::{bail, check, ensure};
use crate::{DType, Device, Result, Tensor};
use safetensors::{Dtype, View};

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

/// The type that numbers which were `saved_as` this have as a tensor.
pub(super) fn read_as(name: &str, saved_as: Dtype) -> Result<DType> {
    match (saved_as, DType::try_from(saved_as)) {
        (Dtype::BOOL, _) => Ok(DType::U8),
        (Dtype::I8, _) => Ok(DType::I16),
        (Dtype::U16, _) => Ok(DType::U32),
        (_, Ok(dtype)) if KEPT.contains(&dtype) => Ok(dtype),
        _ => bail!("{name:?} is {saved_as}, which tealight does not read; convert it to F32"),
    }
}

/// A vector of the `dtype` that [`read_as`] gives.
pub(super) fn from_bytes(bytes: &[u8], saved_as: Dtype, dtype: DType) -> Result<Tensor> {
    let wide: Vec<u8>;
    let bytes = match saved_as {
        Dtype::I8 => {
            wide = bytes.iter().flat_map(|&byte| i16::from(byte as i8).to_le_bytes()).collect();
            &wide
        }
        Dtype::U16 => {
            wide = bytes.chunks(2).flat_map(|pair| [pair[0], pair[1], 0, 0]).collect();
            &wide
        }
        _ => bytes,
    };
    Tensor::from_raw_buffer(bytes, dtype, &[bytes.len() / dtype.size_in_bytes()], &Device::Cpu)
}

/// A file's length bounds the shape of each of its tensors, except an empty one.
pub(super) fn check_shape(dims: &[usize]) -> Result<()> {
    if dims.contains(&0) { check::size(dims).map(drop) } else { Ok(()) }
}
