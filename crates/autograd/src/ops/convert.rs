//! To other dtypes and devices, and to and from NumPy's files.

use super::integers::check_fits;
use crate::internal::{as_one_call, check};
use crate::{DType, Device, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor, candle};
use std::path::Path;

pub struct Cast {
    pub from: DType,
    pub to: DType,
}

impl Operation for Cast {
    fn name(&self) -> &'static str {
        "to_dtype"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let x = x[0];
        if check::room(x.dims(), self.to, x.device())? == 0 {
            return Ok(Tensor::zeros(x.shape(), self.to, x.device())?.into());
        }
        if self.to.is_int() {
            check_fits(x, self.to)?;
        }
        Ok(x.data.to_dtype(self.to)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| pass.grad().to_dtype(self.from))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

pub struct Transfer {
    pub from: Device,
    pub to: Device,
}

impl Operation for Transfer {
    fn name(&self) -> &'static str {
        "to_device"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        Ok(match x[0].elem_count() {
            0 => Tensor::zeros(x[0].shape(), x[0].dtype(), &self.to)?.into(),
            // Candle would move all the storage that a view looks into.
            _ => x[0].force_contiguous()?.data.to_device(&self.to)?.into(),
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| pass.grad().to_device(&self.from))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

/// Runs `body` on `x`, in `f32` if that has fewer digits, and gives the result in the dtype of `x`.
/// Its operations count as the caller's line.
#[track_caller]
pub fn in_f32(x: &Tensor, body: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    as_one_call(|| {
        if x.is_half() { body(&x.to_dtype(DType::F32)?)?.to_dtype(x.dtype()) } else { body(x) }
    })
}

impl Tensor {
    /// The numbers as another type. Integers drop a fraction, and have no gradient. A number that the
    /// type of integer cannot hold is an error.
    ///
    /// ```
    /// # use tealight_autograd::{DType, Device, Tensor};
    /// let x = Tensor::new(&[2.7f32, -1.], &Device::Cpu)?;
    /// assert_eq!(x.to_dtype(DType::I64)?.to_vec1::<i64>()?, [2, -1]);
    /// assert!(x.to_dtype(DType::U32).is_err());
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn to_dtype(&self, dtype: DType) -> Result<Self> {
        match self.dtype() {
            from if from == dtype => Ok(self.unchanged()),
            // Candle's direct conversion calls itself without end.
            DType::F8E4M3 if dtype == DType::F64 => self.to_dtype(DType::F32)?.to_dtype(dtype),
            from => Cast { from, to: dtype }.call(&[self]),
        }
    }

    /// The numbers on another device.
    #[track_caller]
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if self.device().same_device(device) {
            return Ok(self.unchanged());
        }
        Transfer { from: self.device().clone(), to: device.clone() }.call(&[self])
    }

    /// Whether the numbers are floating-point ones with fewer digits than `f32`.
    #[inline]
    pub(crate) fn is_half(&self) -> bool {
        self.dtype().is_float() && !matches!(self.dtype(), DType::F32 | DType::F64)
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
        self.read("write_bytes", |x| x.write_bytes(to))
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
        self.read("write_npy", |x| x.write_npy(path))
    }

    /// Writes a NumPy `.npz` file.
    pub fn write_npz<S: AsRef<str>, T: AsRef<Self>, P: AsRef<Path>>(
        tensors: &[(S, T)],
        path: P,
    ) -> Result<()> {
        let _held = Self::all_held(&Vec::from_iter(tensors.iter().map(|(_, x)| x.as_ref())))?;
        let tensors =
            Vec::from_iter(tensors.iter().map(|(name, tensor)| (name, &tensor.as_ref().data)));
        candle::Tensor::write_npz(&tensors, path)
    }

    /// Writes a safetensors file with Candle. `checkpoint::save_tensors` is atomic, and adds a checksum.
    pub fn save_safetensors<P: AsRef<Path>>(&self, name: &str, path: P) -> Result<()> {
        self.read("save_safetensors", |x| x.save_safetensors(name, path))
    }
}
