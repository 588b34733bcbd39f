//! The checks on users' tensors that several operations share, each with its message.

use super::{bail, ensure, numbers};
use crate::candle::{CpuStorage, Storage};
use crate::trace::{self, Effect};
use crate::{DType, Device, Result, Tensor};

/// The most numbers in a tensor, whose positions must fit in a `u32`.
pub const MOST_NUMBERS: usize = u32::MAX as usize;
/// The most that a setting such as a stride may be, and the most cells in a table.
pub const MAX_ELEMENTS: usize = 1 << 28;

/// How many numbers a tensor of shape `dims` has, if that is within [`MOST_NUMBERS`].
#[inline]
pub fn countable(dims: &[usize]) -> Result<usize> {
    // Candle multiplies the other dimensions even when one is zero.
    let bound = dims.iter().try_fold(1usize, |size, &dim| size.checked_mul(dim.max(1)));
    ensure!(
        bound.is_some_and(|size| u32::try_from(size).is_ok()),
        "a tensor of shape {dims:?} is past the limit of {MOST_NUMBERS} numbers; use a smaller size"
    );
    Ok(dims.iter().product())
}

/// The same, if there is also the memory for it. Rust ends the process when an allocation fails, so
/// whatever makes a tensor asks here first.
#[inline]
pub fn room(dims: &[usize], dtype: DType, device: &Device) -> Result<usize> {
    /// Less than this is refused only when nothing else works either.
    const LARGE: usize = 32 << 20;
    let count = countable(dims)?;
    let bytes = count.saturating_mul(dtype.size_in_bytes());
    if bytes > LARGE && device.is_cpu() {
        // The memory is not touched, so asking for it takes no time.
        let mut trial = Vec::<u8>::new();
        ensure!(
            std::hint::black_box(&mut trial).try_reserve_exact(bytes).is_ok(),
            "a tensor of shape {dims:?} needs {} MiB as {dtype:?}, which is more memory than the process can get; use a smaller size or batch",
            bytes >> 20
        );
    }
    Ok(count)
}

/// [`room`] for `f32` on the CPU.
pub fn size(dims: &[usize]) -> Result<usize> {
    room(dims, DType::F32, &Device::Cpu)
}

/// Candle's loops over two tensors panic past this many dimensions. The kernels have no such limit.
pub(crate) fn rank_for_candle(operation: &str, x: &Tensor) -> Result<()> {
    let (dims, dtype) = (x.dims(), x.dtype());
    ensure!(
        dims.len() <= 8,
        "{operation} takes at most 8 dimensions in {dtype:?}, but got {dims:?}; flatten some of them"
    );
    Ok(())
}

/// `x` can go into a layer that takes `width` features and has this `weight`.
#[inline]
pub fn input(layer: &str, x: &Tensor, width: usize, weight: &Tensor) -> Result<()> {
    ensure!(
        x.dims().last() == Some(&width),
        "{layer} takes {width} features, but the input has shape {:?}; its last size must be {width}",
        x.dims()
    );
    alike((layer, weight), ("the input", x))
}

/// Two tensors have one dtype and one device.
#[inline]
pub fn alike((first, a): (&str, &Tensor), (second, b): (&str, &Tensor)) -> Result<()> {
    ensure!(
        a.dtype() == b.dtype(),
        "{first} is {:?}, but {second} is {:?}; convert one of them with to_dtype",
        a.dtype(),
        b.dtype()
    );
    same_device((first, a), (second, b))
}

/// Two tensors have one device.
#[inline]
pub fn same_device((first, a): (&str, &Tensor), (second, b): (&str, &Tensor)) -> Result<()> {
    ensure!(
        a.device().same_device(b.device()),
        "{first} is on {:?}, but {second} is on {:?}; move one of them with to_device",
        a.device(),
        b.device()
    );
    Ok(())
}

/// Two of an operation's inputs have one dtype and one device.
#[inline]
pub fn operands(operation: &str, a: &Tensor, b: &Tensor) -> Result<()> {
    alike(("one tensor", a), ("another", b))
        .map_err(|fault| super::error!("in {operation}, {fault}"))
}

/// `x` holds floating-point numbers.
#[inline]
pub fn floating(what: &str, x: &Tensor) -> Result<()> {
    ensure!(
        x.dtype().is_float(),
        "{what} takes floating-point numbers, but got {:?}; convert them with to_dtype",
        x.dtype()
    );
    Ok(())
}

/// Replaces `into` with the elements of `tensor`, which are integers below `count`.
#[track_caller]
pub fn indices(what: &str, tensor: &Tensor, count: usize, into: &mut Vec<u32>) -> Result<()> {
    fn copy<T: Copy + Into<i64>>(
        what: &str,
        from: &[T],
        count: usize,
        into: &mut Vec<u32>,
    ) -> Result<()> {
        if let Some(at) = from.iter().position(|&i| !(0..count as i64).contains(&i.into())) {
            let (index, last) = (from[at].into(), count as i64 - 1);
            bail!(
                "{what} {index} at position {at} is out of range: there are {count}, numbered from 0 to {last}"
            )
        }
        into.clear();
        into.extend(from.iter().map(|&i| i.into() as u32));
        Ok(())
    }

    let dtype = tensor.dtype();
    ensure!(
        dtype.is_int(),
        "each {what} must be an integer, such as U32 or I64, but the tensor is {dtype:?}; convert it with to_dtype"
    );
    // The usual labels are read in place, since the compiled step allocates nothing.
    trace::effect(Effect::Read("a check of indices", tensor))?;
    let _held = tensor.held()?;
    room(tensor.dims(), DType::U32, &Device::Cpu)?;
    let (storage, layout) = tensor.data.storage_and_layout();
    match (&*storage, layout.contiguous_offsets().filter(|(start, end)| start < end)) {
        (Storage::Cpu(CpuStorage::U32(all)), Some((start, end))) => {
            copy(what, &all[start..end], count, into)
        }
        (Storage::Cpu(CpuStorage::I64(all)), Some((start, end))) => {
            copy(what, &all[start..end], count, into)
        }
        _ => copy(what, &numbers::<i64>(tensor)?, count, into),
    }
}

/// A setting is from 0 to 1.
pub fn fraction(what: &str, value: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&value), "{what} is {value}; it must be from 0 to 1");
    Ok(())
}

/// A count is at least 1.
pub fn positive(what: &str, value: usize) -> Result<()> {
    ensure!(value > 0, "{what} is 0; it must be at least 1");
    Ok(())
}
