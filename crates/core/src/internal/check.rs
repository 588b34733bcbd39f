//! The checks on users' input that several places share, each with its message.

use super::{Floats, bail, contiguous_f32, ensure, numbers};
use crate::{Result, Tensor};
pub use tealight_autograd::internal::check::*;

/// A layer's sizes are positive and within the limit.
pub fn layer_size(layer: &str, dims: &[usize]) -> Result<()> {
    ensure!(
        !dims.contains(&0),
        "{layer} cannot have the shape {dims:?}; every size must be at least 1"
    );
    size(dims).map(drop)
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

/// No NaN or infinity is in `tensor`, which has a row for each sample, or would be in it as `f32`.
pub fn finite_tensor(what: &str, tensor: &Tensor) -> Result<()> {
    let (width, narrow) = (tensor.dims().iter().skip(1).product(), contiguous_f32(tensor)?);
    let narrow = Floats::of(&narrow)?;
    let Some(at) = tealight_kernels::first_non_finite(&narrow) else { return Ok(()) };
    let (value, row, column) = (numbers::<f64>(tensor)?[at], at / width, at % width);
    ensure!(
        !value.is_finite(),
        "{what} has {value:e} in row {row}, column {column}, which is too large to train on; scale the column to below {:e}",
        f32::MAX
    );
    finite(what, &narrow, width, 0)
}

/// Every number of `targets`, which has a row for each sample, is a probability.
pub fn probabilities(what: &str, targets: &Tensor) -> Result<()> {
    let fault =
        "but binary cross-entropy takes numbers from 0 to 1; number the two classes 0 and 1";
    unit_interval(what, targets, fault)
}

/// Every number of `tensor` is from 0 to 1. The message for one that is not ends with `fault`.
pub fn unit_interval(what: &str, tensor: &Tensor, fault: &str) -> Result<()> {
    let (values, width) =
        (numbers::<f64>(tensor)?, tensor.dims().iter().skip(1).product::<usize>());
    let Some(at) = values.iter().position(|p| !(0.0..=1.0).contains(p)) else { return Ok(()) };
    bail!("{what} has {} in row {}, column {}, {fault}", values[at], at / width, at % width)
}

/// Replaces `into` with `labels`: one class for each row of scores shaped `scores`.
pub fn labels(scores: &[usize], labels: &Tensor, into: &mut Vec<u32>) -> Result<()> {
    indices("class label", labels, label_shapes(scores, labels)?, into)
}

/// The number of classes, if there is one label for each row of scores shaped `scores`.
pub fn label_shapes(scores: &[usize], labels: &Tensor) -> Result<usize> {
    let (&[rows, classes], &[count]) = (scores, labels.dims()) else {
        bail!(
            "expected scores of shape [rows, classes] and labels of shape [rows], but got {scores:?} and {:?}",
            labels.dims()
        )
    };
    ensure!(rows == count, "there are {rows} rows but {count} labels; give one label for each row");
    Ok(classes)
}

/// `lengths` are those of `batch` sequences that are padded to `steps`.
pub fn lengths(layer: &str, lengths: &[usize], steps: usize, batch: usize) -> Result<()> {
    let count = lengths.len();
    ensure!(
        count == batch,
        "{layer} got {count} lengths for {batch} sequences of {steps} steps; give one for each"
    );
    let Some(at) = lengths.iter().position(|length| !(1..=steps).contains(length)) else {
        return Ok(());
    };
    bail!(
        "{layer} got the length {} at position {at}, for {batch} sequences of {steps} steps; it must be from 1 to {steps}",
        lengths[at]
    )
}

/// A setting is a finite number, zero or more.
pub fn non_negative(what: &str, value: f64) -> Result<()> {
    ensure!(
        (value as f32).is_finite() && value >= 0.,
        "{what} is {value}; it must be finite and not negative"
    );
    Ok(())
}
