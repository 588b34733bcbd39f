//! From tensors to the slices that kernels take, and back.

use super::fits_kernels;
use crate::candle::{self, CpuStorage, InplaceOp1, Layout, Storage, StorageRef, WithDType};
use crate::internal::{Variable, bail, error};
use crate::trace::{self, Effect};
use crate::variable::moved_away;
use crate::{DType, Device, Pass, Result, Tensor};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::{Deref, Range};
use tealight_kernels::tensor::{Packed, Strided, add_into};

/// A kernel's result, row after row.
#[inline]
pub fn from_floats(values: Vec<f32>, dims: &[usize]) -> Result<Tensor> {
    Ok(candle::Tensor::from_vec(values, dims, &Device::Cpu)?.into())
}

/// A kernel's result, in whichever order it lies in memory.
#[inline]
pub fn from_packed<T: WithDType>(
    Packed { values, order }: Packed<T>,
    dims: &[usize],
) -> Result<Tensor> {
    if order.is_sorted() {
        return Ok(candle::Tensor::from_vec(values, dims, &Device::Cpu)?.into());
    }
    let in_memory = Vec::from_iter(order.iter().map(|&dim| dims[dim]));
    let data = candle::Tensor::from_vec(values, in_memory, &Device::Cpu)?;
    Ok(data.permute(crate::ops::shape::inverse(&order))?.into())
}

/// Several tensors on the CPU, locked against writing.
pub(crate) struct Locked<'a> {
    all: SmallVec<[(&'a candle::Tensor, StorageRef<'a>); 6]>,
    /// The tensors themselves, if they are an operation's inputs.
    pub inputs: &'a [&'a Tensor],
}

impl<'a> Locked<'a> {
    pub fn new(tensors: impl IntoIterator<Item = &'a candle::Tensor>) -> Self {
        // Candle hands out an ordinary read lock, and a second one of those waits for a writer that waits
        // for the first. So each is let go at once, and taken again in the way that cannot deadlock.
        let lock_of =
            |data: &'a candle::Tensor| (data, StorageRef::rwlock(&data.storage_and_layout().0));
        let locks: SmallVec<[_; 6]> = tensors.into_iter().map(lock_of).collect();
        let all = locks.into_iter().map(|(data, lock)| (data, lock.read_recursive())).collect();
        Self { all, inputs: &[] }
    }

    pub fn of_inputs(inputs: &'a [&'a Tensor]) -> Self {
        Self { inputs, ..Self::new(inputs.iter().map(|x| &x.data)) }
    }

    /// The tensor at `index`, which is `f32`.
    #[inline]
    pub fn at(&self, index: usize) -> Result<Strided<'_>> {
        strided(self.all[index].0, &self.all[index].1)
    }

    /// The same for any type.
    pub fn typed<T: WithDType>(&self, index: usize) -> Result<Strided<'_, T>> {
        strided(self.all[index].0, &self.all[index].1)
    }

    /// The numbers at `index` row after row, or none if there are not so many tensors.
    pub fn optional(&self, index: usize) -> Result<Cow<'_, [f32]>> {
        if index < self.all.len() { Ok(self.at(index)?.contiguous()) } else { Ok(Cow::default()) }
    }

    pub fn all(&self) -> Result<SmallVec<[Strided<'_>; 3]>> {
        (0..self.all.len()).map(|index| self.at(index)).collect()
    }

    fn of(&self, data: &candle::Tensor) -> Result<Strided<'_>> {
        match self.all.iter().position(|(locked, _)| locked.id() == data.id()) {
            Some(index) => self.at(index),
            None => bail!("a kernel asked for a tensor that is not locked"),
        }
    }
}

/// A [`Pass`] for a kernel.
pub(crate) struct Slices<'a> {
    pass: &'a Pass<'a>,
    locked: Locked<'a>,
}

impl Pass<'_> {
    /// The kept values and the gradients as slices. Run no tensor operation while they are held.
    pub(super) fn lock(&self) -> Slices<'_> {
        let kept = self.rule.inputs.iter().chain(&self.rule.outputs).flatten();
        let all = kept.map(|kept| &kept.data).chain(self.grads().iter().map(|grad| &grad.data));
        Slices { pass: self, locked: Locked::new(all) }
    }
}

impl Slices<'_> {
    pub fn input(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.unwritten(&self.pass.rule.inputs, index)?.data)
    }

    pub fn output(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.unwritten(&self.pass.rule.outputs, index)?.data)
    }

    pub fn grad(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.grads()[index].data)
    }
}

fn strided<'a, T: WithDType>(
    data: &'a candle::Tensor,
    storage: &'a Storage,
) -> Result<Strided<'a, T>> {
    let Storage::Cpu(storage) = storage else { return Err(not_floats(data)) };
    let numbers = storage.as_slice().ok().and_then(|all| all.get(data.layout().start_offset()..));
    let numbers = numbers.filter(|all| !all.is_empty() || data.elem_count() == 0);
    let numbers = numbers.ok_or_else(|| moved_away(data.dims()))?;
    Ok(Strided { data: numbers, dims: data.dims(), strides: data.stride() })
}

/// Lends out the whole storage of `data`, which is `f32` on the CPU, under its write lock.
#[inline]
pub(crate) fn write(data: &candle::Tensor, change: impl FnOnce(&mut [f32])) -> Result<()> {
    struct Write<F>(Cell<Option<F>>);

    impl<F: FnOnce(&mut [f32])> InplaceOp1 for Write<F> {
        fn name(&self) -> &'static str {
            "write"
        }

        #[inline]
        fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
            match (storage, self.0.take()) {
                (CpuStorage::F32(all), Some(change)) => change(all),
                _ => bail!(
                    "expected f32 numbers to write to; has the module moved to another dtype meanwhile?"
                ),
            }
            Ok(())
        }
    }

    data.inplace_op1(&Write(Cell::new(Some(change))))
}

/// `sum += terms`, for a `sum` that a kernel made and that nothing else holds. False if none did.
pub(crate) fn add_in_place(sum: &Tensor, terms: &Tensor) -> Result<bool> {
    if !fits_kernels(sum) || sum.elem_count() == 0 || trace::is_on() {
        return Ok(false);
    }
    let locked = Locked::new([&terms.data]);
    let terms = locked.at(0)?;
    write(&sum.data, |sums| add_into(sums, sum.stride(), terms)).map(|()| true)
}

/// The numbers of one contiguous `f32` tensor on the CPU, locked against writing.
pub struct Floats<'a> {
    pub(crate) storage: StorageRef<'a>,
    range: Range<usize>,
}

impl<'a> Floats<'a> {
    /// Borrows the tensor's storage.
    #[inline(always)]
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        trace::effect(Effect::Read("a kernel", tensor))?;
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
    if dtype == DType::F32 && device.is_cpu() && data.is_contiguous() {
        return moved_away(data.dims());
    }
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
