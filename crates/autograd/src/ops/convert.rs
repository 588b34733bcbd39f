//! To other dtypes and devices, to Rust's own types, and to and from NumPy's files.

use crate::candle;
use crate::internal::as_one_call;
use crate::{DType, Device, Error, Result, Tensor};
use std::path::Path;

/// Runs `body` on `x`, in `f32` if that has fewer digits, and gives the result in the dtype of `x`.
/// Its operations count as the caller's line.
#[track_caller]
pub fn in_f32(x: &Tensor, body: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    as_one_call(|| {
        if x.is_half() { body(&x.to_dtype(DType::F32)?)?.to_dtype(x.dtype()) } else { body(x) }
    })
}

impl Tensor {
    /// The numbers as another type. Integers have no gradient, so they leave the tape.
    #[track_caller]
    pub fn to_dtype(&self, dtype: DType) -> Result<Self> {
        match self.dtype() {
            from if from == dtype => Ok(self.unchanged()),
            // Candle's direct conversion calls itself without end.
            DType::F8E4M3 if dtype == DType::F64 => self.to_dtype(DType::F32)?.to_dtype(dtype),
            from => {
                let convert = move |x: &Self| match x.elem_count() {
                    0 => Self::zeros(x.shape(), dtype, x.device()),
                    _ => Ok(x.data.to_dtype(dtype)?.into()),
                };
                self.mapped("to_dtype", convert, move |grad| grad.to_dtype(from))
            }
        }
    }

    /// The numbers on another device.
    #[track_caller]
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if self.device().same_device(device) {
            return Ok(self.unchanged());
        }
        let (from, to) = (self.device().clone(), device.clone());
        self.mapped(
            "to_device",
            move |x| Ok(x.data.to_device(&to)?.into()),
            move |grad| grad.to_device(&from),
        )
    }

    /// Whether the numbers are floating-point ones with fewer digits than `f32`.
    #[inline]
    pub(crate) fn is_half(&self) -> bool {
        self.dtype().is_float() && !matches!(self.dtype(), DType::F32 | DType::F64)
    }

    /// Integers as `f32`, and anything else as it is.
    pub(super) fn to_float(&self) -> Result<Self> {
        if self.dtype().is_int() { self.to_dtype(DType::F32) } else { Ok(self.clone()) }
    }

    /// From the numbers' bytes, row after row.
    pub fn from_raw_buffer(
        data: &[u8],
        dtype: DType,
        shape: &[usize],
        device: &Device,
    ) -> Result<Self> {
        Ok(candle::Tensor::from_raw_buffer(data, dtype, shape, device)?.into())
    }

    /// Writes the numbers' bytes, row after row.
    pub fn write_bytes<W: std::io::Write>(&self, to: &mut W) -> Result<()> {
        self.data.write_bytes(to)
    }

    /// Reads a NumPy `.npy` file.
    pub fn read_npy<T: AsRef<Path>>(path: T) -> Result<Self> {
        Ok(candle::Tensor::read_npy(path)?.into())
    }

    /// Reads each tensor of a NumPy `.npz` file, with its name.
    pub fn read_npz<T: AsRef<Path>>(path: T) -> Result<Vec<(String, Self)>> {
        Ok(candle::Tensor::read_npz(path)?
            .into_iter()
            .map(|(name, data)| (name, data.into()))
            .collect())
    }

    /// Reads the named tensors of a NumPy `.npz` file.
    pub fn read_npz_by_name<T: AsRef<Path>>(path: T, names: &[&str]) -> Result<Vec<Self>> {
        Ok(candle::Tensor::read_npz_by_name(path, names)?.into_iter().map(Self::from).collect())
    }

    /// Writes a NumPy `.npy` file.
    pub fn write_npy<T: AsRef<Path>>(&self, path: T) -> Result<()> {
        self.data.write_npy(path)
    }

    /// Writes a NumPy `.npz` file.
    pub fn write_npz<S: AsRef<str>, T: AsRef<Self>, P: AsRef<Path>>(
        tensors: &[(S, T)],
        path: P,
    ) -> Result<()> {
        let tensors =
            Vec::from_iter(tensors.iter().map(|(name, tensor)| (name, &tensor.as_ref().data)));
        candle::Tensor::write_npz(&tensors, path)
    }

    /// Writes a safetensors file with Candle. `checkpoint::save_tensors` is atomic, and adds a checksum.
    pub fn save_safetensors<P: AsRef<Path>>(&self, name: &str, path: P) -> Result<()> {
        self.data.save_safetensors(name, path)
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty, |$it:ident| $body:expr;)*) => {$(
        impl TryFrom<$from> for $to {
            type Error = Error;

            fn try_from($it: $from) -> Result<Self> {
                $body
            }
        }
    )*};
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        conversions! {
            $number => Tensor, |number| Tensor::new(number, &Device::Cpu);
            &[$number] => Tensor, |numbers| Tensor::new(numbers, &Device::Cpu);
            Vec<$number> => Tensor, |numbers| Tensor::new(numbers, &Device::Cpu);
            &Tensor => $number, |x| x.to_scalar();
            &Tensor => Vec<$number>, |x| x.to_vec1();
            &Tensor => Vec<Vec<$number>>, |x| x.to_vec2();
            &Tensor => Vec<Vec<Vec<$number>>>, |x| x.to_vec3();
            Tensor => $number, |x| x.to_scalar();
            Tensor => Vec<$number>, |x| x.to_vec1();
            Tensor => Vec<Vec<$number>>, |x| x.to_vec2();
            Tensor => Vec<Vec<Vec<$number>>>, |x| x.to_vec3();
        }
    )*};
}

numbers!(u8, u32, i64, f32, f64);
