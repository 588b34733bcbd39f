//! From tensors to the slices that kernels take, and back.

use super::{Variable, bail, error};
use crate::candle::{self, CpuStorage, InplaceOp1, Layout, Storage, StorageRef, WithDType};
use crate::{DType, Device, Result, Tensor};
use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::{Deref, Range};
use tealight_kernels::keep_pages;
use tealight_kernels::tensor::{Packed, Strided, add_into};

/// Whether the kernels cover this tensor. Everything else runs the plain forms.
#[inline]
pub fn fits_kernels(tensor: &Tensor) -> bool {
    tensor.dtype() == DType::F32 && tensor.device().is_cpu()
}

/// `tensor` as contiguous `f32` on the CPU, off the tape. It is copied only if it has to be.
pub fn contiguous_f32(tensor: &Tensor) -> Result<Tensor> {
    tensor.detach().to_device(&Device::Cpu)?.to_dtype(DType::F32)?.contiguous()
}

/// All the numbers, row after row, converted to `T`.
pub fn numbers<T: WithDType>(tensor: &Tensor) -> Result<Vec<T>> {
    match tensor.elem_count() {
        0 => Ok(Vec::new()),
        // See `Tensor::to_dtype`.
        _ if tensor.dtype() == DType::F8E4M3 => numbers(&tensor.to_dtype(DType::F32)?),
        _ => tensor.data.to_device(&Device::Cpu)?.to_dtype(T::DTYPE)?.flatten_all()?.to_vec1(),
    }
}

/// A kernel's result, row after row.
#[inline]
pub fn from_floats(values: Vec<f32>, dims: &[usize]) -> Result<Tensor> {
    keep_pages(values.len());
    Tensor::from_vec(values, dims, &Device::Cpu)
}

/// A kernel's result, in whichever order it lies in memory.
#[inline]
pub fn from_packed<T: WithDType>(
    Packed { values, order }: Packed<T>,
    dims: &[usize],
) -> Result<Tensor> {
    keep_pages(values.len());
    if order.is_empty() {
        return Tensor::from_vec(values, dims, &Device::Cpu);
    }
    let in_memory = Vec::from_iter(order.iter().map(|&dim| dims[dim]));
    let data = candle::Tensor::from_vec(values, in_memory, &Device::Cpu)?;
    Ok(data.permute(crate::ops::inverse(&order))?.into())
}

/// Several tensors on the CPU, locked against writing.
pub(crate) struct Locked<'a>(SmallVec<[(&'a candle::Tensor, StorageRef<'a>); 6]>);

impl<'a> Locked<'a> {
    pub fn new(tensors: impl IntoIterator<Item = &'a candle::Tensor>) -> Self {
        // Candle hands out a plain read lock, and a second one of those waits for a writer that waits
        // for the first. So each is let go at once, and taken again in the way that cannot deadlock.
        let lock_of =
            |data: &'a candle::Tensor| (data, StorageRef::rwlock(&data.storage_and_layout().0));
        let locks: SmallVec<[_; 6]> = tensors.into_iter().map(lock_of).collect();
        Self(locks.into_iter().map(|(data, lock)| (data, lock.read_recursive())).collect())
    }

    /// One of the tensors, which holds numbers of type `T`.
    pub fn of<T: WithDType>(&self, data: &candle::Tensor) -> Result<Strided<'_, T>> {
        match self.0.iter().find(|(locked, _)| locked.id() == data.id()) {
            Some((data, storage)) => strided(data, storage),
            None => bail!("a kernel asked for a tensor that is not locked"),
        }
    }

    pub fn all(&self) -> Result<SmallVec<[Strided<'_>; 3]>> {
        self.0.iter().map(|(data, storage)| strided(data, storage)).collect()
    }
}

fn strided<'a, T: WithDType>(
    data: &'a candle::Tensor,
    storage: &'a Storage,
) -> Result<Strided<'a, T>> {
    let Storage::Cpu(storage) = storage else { return Err(not_floats(data)) };
    let numbers = storage.as_slice()?.get(data.layout().start_offset()..).unwrap_or_default();
    Ok(Strided { data: numbers, dims: data.dims(), strides: data.stride() })
}

/// Lends out the whole storage of `data`, which is `f32` on the CPU, under its write lock.
#[inline]
pub(super) fn write(data: &candle::Tensor, change: impl FnOnce(&mut [f32])) -> Result<()> {
    struct Write<F>(Cell<Option<F>>);

    impl<F: FnOnce(&mut [f32])> InplaceOp1 for Write<F> {
        fn name(&self) -> &'static str {
            "write"
        }

        #[inline]
        fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
            match (storage, self.0.take()) {
                (CpuStorage::F32(all), Some(change)) => change(all),
                _ => bail!("expected f32 numbers to write to"),
            }
            Ok(())
        }
    }

    data.inplace_op1(&Write(Cell::new(Some(change))))
}

/// `sum += terms`, for a `sum` that a kernel made and that nothing else holds.
pub(crate) fn add_in_place(sum: &Tensor, terms: &Tensor) -> Result<()> {
    let locked = Locked::new([&terms.data]);
    let terms = locked.of(&terms.data)?;
    write(&sum.data, |sums| add_into(sums, sum.stride(), terms))
}

/// The numbers of one contiguous `f32` tensor on the CPU, locked against writing.
pub struct Floats<'a> {
    pub(super) storage: StorageRef<'a>,
    range: Range<usize>,
}

impl<'a> Floats<'a> {
    /// Borrows the tensor's storage.
    #[inline(always)]
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        let (storage, layout) = tensor.data.storage_and_layout();
        match &*storage {
            Storage::Cpu(CpuStorage::F32(all)) if layout.is_contiguous() => {
                // An empty slice of a tensor may start past its end.
                let start = layout.start_offset().min(all.len());
                Ok(Self { storage, range: start..start + tensor.elem_count() })
            }
            _ => Err(not_floats(&tensor.data)),
        }
    }

    /// The same without the check of the layout, since a variable has its storage to itself.
    #[inline(always)]
    pub fn of_variable(variable: &'a Variable) -> Result<Self> {
        let data = &variable.tracked().data;
        let (storage, _) = data.storage_and_layout();
        match &*storage {
            Storage::Cpu(CpuStorage::F32(all)) => Ok(Self { range: 0..all.len(), storage }),
            _ => Err(not_floats(data)),
        }
    }
}

#[cold]
fn not_floats(data: &candle::Tensor) -> crate::Error {
    let (dtype, device) = (data.dtype(), data.device());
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
