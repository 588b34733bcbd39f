//! A tensor's numbers as a slice, for the kernels.

use super::{bail, error};
use crate::{DType, Device, Parameter, Result, Tensor};
use candle_core::{CpuStorage, InplaceOp1, Layout, Storage, StorageRef};
use std::cell::Cell;
use std::ops::{Deref, Range};

/// Whether the kernels cover this tensor. Everything else runs on plain Candle operations.
#[inline]
pub fn fits_kernels(tensor: &Tensor) -> bool {
    tensor.dtype() == DType::F32 && tensor.device().is_cpu()
}

/// `tensor` as contiguous `f32` on the CPU, off the tape. It is copied only if it has to be.
pub fn contiguous_f32(tensor: &Tensor) -> Result<Tensor> {
    tensor.detach().to_device(&Device::Cpu)?.to_dtype(DType::F32)?.contiguous()
}

/// The numbers of a contiguous `f32` tensor on the CPU, locked against writing.
pub struct Floats<'a> {
    storage: StorageRef<'a>,
    range: Range<usize>,
}

impl<'a> Floats<'a> {
    /// Borrows the tensor's storage.
    #[inline(always)]
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        let (storage, layout) = tensor.storage_and_layout();
        match &*storage {
            Storage::Cpu(CpuStorage::F32(_)) if layout.is_contiguous() => {
                // Not `range`, whose call costs a small layer more than these two do.
                let start = layout.start_offset();
                Ok(Self { storage, range: start..start + tensor.elem_count() })
            }
            _ => Err(not_floats(tensor)),
        }
    }

    /// The same without the check of the layout, since a parameter has its storage to itself.
    #[inline(always)]
    pub fn of_parameter(parameter: &'a Parameter) -> Result<Self> {
        let (storage, _) = parameter.var().storage_and_layout();
        match &*storage {
            Storage::Cpu(CpuStorage::F32(all)) => Ok(Self { range: 0..all.len(), storage }),
            _ => Err(not_floats(parameter)),
        }
    }
}

#[cold]
fn not_floats(tensor: &Tensor) -> crate::Error {
    let (dtype, device) = (tensor.dtype(), tensor.device());
    error!("expected contiguous f32 numbers on the CPU, but got {dtype:?} on {device:?}")
}

impl Deref for Floats<'_> {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        match &*self.storage {
            Storage::Cpu(CpuStorage::F32(all)) => &all[self.range.clone()],
            _ => unreachable!("checked when the lock was taken"),
        }
    }
}

pub(crate) fn range(layout: &Layout) -> Result<Range<usize>> {
    let (start, end) =
        layout.contiguous_offsets().ok_or_else(|| error!("expected a contiguous tensor"))?;
    Ok(start..end)
}

/// A contiguous tensor whose numbers can be changed in place, with no allocation.
pub(crate) struct Writable {
    /// A view of the first number alone. It locks the same storage, and spares the check for
    /// overlap that Candle makes on any larger view, which allocates.
    corner: Tensor,
    range: Range<usize>,
}

impl Writable {
    pub fn new(tensor: &Tensor) -> Result<Self> {
        let range = range(tensor.layout())?;
        let all = tensor.detach().flatten_all()?;
        Ok(Self { corner: if range.is_empty() { all } else { all.get(0)? }, range })
    }

    /// Lends out the numbers, which are `f32` on the CPU.
    #[inline]
    pub fn with(&self, write: impl FnOnce(&mut [f32])) -> Result<()> {
        struct Write<F>(Cell<Option<F>>);

        impl<F: FnOnce(&mut [f32])> InplaceOp1 for Write<F> {
            fn name(&self) -> &'static str {
                "write"
            }

            #[inline]
            fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
                match (storage, self.0.take()) {
                    (CpuStorage::F32(all), Some(write)) => write(all),
                    _ => bail!("expected f32 numbers to write to"),
                }
                Ok(())
            }
        }

        let write = |all: &mut [f32]| write(&mut all[self.range.clone()]);
        self.corner.inplace_op1(&Write(Cell::new(Some(write))))
    }
}
