//! The checks on users' input that several places share, each with its message.

use super::{Floats, bail, contiguous_f32, ensure};
use crate::{DType, Device, Result, Tensor};
use candle_core::{CpuStorage, Storage};

/// The most numbers in a tensor that tealight makes: 1 GiB of `f32`.
pub const MAX_ELEMENTS: usize = 1 << 28;

/// The number of elements in `dims`, if it is within the limit.
pub fn size(dims: &[usize]) -> Result<usize> {
    // Candle multiplies the other dimensions even when one is zero.
    let bound = dims.iter().try_fold(1usize, |size, &dim| size.checked_mul(dim.max(1)));
    ensure!(
        bound.is_some_and(|size| size <= MAX_ELEMENTS),
        "a tensor of shape {dims:?} is past the limit of {MAX_ELEMENTS} numbers; use a smaller size"
    );
    Ok(dims.iter().product())
}

/// A layer's sizes are positive and within the limit.
pub fn layer_size(layer: &str, dims: &[usize]) -> Result<()> {
    ensure!(
        !dims.contains(&0),
        "{layer} cannot have the shape {dims:?}; every size must be at least 1"
    );
    size(dims).map(drop)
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
    ensure!(
        a.device().same_device(b.device()),
        "{first} is on {:?}, but {second} is on {:?}; move one of them with to_device",
        a.device(),
        b.device()
    );
    Ok(())
}

/// The number of samples in `x` and `y`, which is the same and not zero.
#[inline]
pub fn rows(x: &Tensor, y: &Tensor) -> Result<usize> {
    match (x.dims().first(), y.dims().first()) {
        (Some(0), Some(0)) => {
            bail!("the batch is empty (shape {:?}); give at least one row", x.dims())
        }
        (Some(rows), Some(labels)) if rows == labels => Ok(*rows),
        (Some(rows), Some(labels)) => {
            bail!("there are {rows} rows but {labels} labels; give one label for each row")
        }
        _ => bail!(
            "expected a row for each sample, but got shapes {:?} and {:?}",
            x.dims(),
            y.dims()
        ),
    }
}

/// Targets have exactly the predictions' shape: `[n, 1]` against `[n]` would broadcast to `[n, n]`.
#[inline]
pub fn same_shape(predictions: &[usize], targets: &[usize]) -> Result<()> {
    ensure!(
        predictions == targets,
        "the predictions have shape {predictions:?}, but the targets have shape {targets:?}; reshape one to match"
    );
    ensure!(!targets.contains(&0), "the batch is empty (shape {targets:?}); give at least one row");
    Ok(())
}

/// No NaN or infinity is in `values`: rows of `width`, counted from `first_row`.
#[inline]
pub fn finite(what: &str, values: &[f32], width: usize, first_row: usize) -> Result<()> {
    let Some(at) = tealight_kernels::first_non_finite(values) else { return Ok(()) };
    let (row, column) = (first_row + at / width, at % width);
    bail!(
        "{what} has {} in row {row}, column {column}; remove the row or fill in a finite number",
        values[at]
    )
}

/// No NaN or infinity is in `tensor`, which has a row for each sample.
pub fn finite_tensor(what: &str, tensor: &Tensor) -> Result<()> {
    let width = tensor.dims().iter().skip(1).product();
    finite(what, &Floats::of(&contiguous_f32(tensor)?)?, width, 0)
}

/// Replaces `into` with the elements of `tensor`, which are integers below `count`.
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
        matches!(dtype, DType::U32 | DType::I64),
        "each {what} must be U32 or I64, but the tensor is {dtype:?}; convert it with to_dtype"
    );
    let (storage, layout) = tensor.storage_and_layout();
    match (&*storage, layout.contiguous_offsets()) {
        (Storage::Cpu(CpuStorage::U32(all)), Some((start, end))) => {
            copy(what, &all[start..end], count, into)
        }
        (Storage::Cpu(CpuStorage::I64(all)), Some((start, end))) => {
            copy(what, &all[start..end], count, into)
        }
        _ => indices(what, &tensor.to_device(&Device::Cpu)?.contiguous()?, count, into),
    }
}

/// Replaces `into` with `labels`: one class for each row of scores shaped `scores`.
pub fn labels(scores: &[usize], labels: &Tensor, into: &mut Vec<u32>) -> Result<()> {
    let (&[rows, classes], &[count]) = (scores, labels.dims()) else {
        bail!(
            "expected scores of shape [rows, classes] and labels of shape [rows], but got {scores:?} and {:?}",
            labels.dims()
        )
    };
    ensure!(rows == count, "there are {rows} rows but {count} labels; give one label for each row");
    ensure!(rows > 0, "the batch is empty (shape {scores:?}); give at least one row");
    indices("class label", labels, classes, into)
}

/// A setting is a finite number, zero or more.
pub fn non_negative(what: &str, value: f64) -> Result<()> {
    ensure!(
        (value as f32).is_finite() && value >= 0.,
        "{what} is {value}; it must be finite and not negative"
    );
    Ok(())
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

/// `x` holds floating-point numbers. Candle panics on some operations if it does not.
#[inline]
pub fn floating(what: &str, x: &Tensor) -> Result<()> {
    ensure!(
        x.dtype().is_float(),
        "{what} takes floating-point numbers, but got {:?}; convert them with to_dtype",
        x.dtype()
    );
    Ok(())
}
