//! A model's answers for many rows: in batches, in evaluation mode and off the tape.

use super::Training;
use crate::internal::{as_one_call, bail, check, ensure, error, numbers};
use crate::module::evaluating;
use crate::{DType, Forward, Module, Result, Tensor};

/// Enough rows to keep the kernels busy, and few enough for a large model's activations to fit.
const ROWS: usize = 128;

/// Shows `judge` the outputs for each batch of `x`, and the batch's first row.
#[track_caller]
fn in_batches<T>(
    net: &(impl Module + Forward),
    (x, size): (&Tensor, usize),
    judge: impl Fn(Tensor, usize) -> Result<T>,
) -> Result<Vec<T>> {
    ensure!(x.rank() > 0, "x is a single number; give a row for each sample");
    let one = |(index, batch): (usize, &Tensor)| {
        let (outputs, rows) = (net.forward(batch)?, batch.dims()[0]);
        let dims = outputs.dims();
        ensure!(
            dims.first() == Some(&rows),
            "the model gave the shape {dims:?} for {rows} rows; its first dimension must be the batch"
        );
        judge(outputs, index * size)
    };
    as_one_call(|| evaluating(net, || x.split(size, 0)?.iter().enumerate().map(one).collect()))
}

/// The outputs for any number of rows, computed in batches, in evaluation mode and off the tape.
/// Afterwards the modes are as they were.
#[track_caller]
pub fn predict(net: &(impl Module + Forward), x: &Tensor) -> Result<Tensor> {
    Tensor::cat(&in_batches(net, (x, ROWS), |outputs, _| Ok(outputs))?, 0)
}

/// The share of the labels `y` that [`predict`] gets right.
///
/// The guess is the class, along dimension 1, with the highest score. If there is an output for each
/// label, that is a logit: the guess is 1 above zero, and otherwise 0.
#[track_caller]
pub fn accuracy(net: &(impl Module + Forward), x: &Tensor, y: &Tensor) -> Result<f64> {
    check::rows(x, y)?;
    let guesses = in_batches(net, (x, ROWS), |scores, start| {
        let is_binary = scores.elem_count() == y.narrow(0, start, scores.dim(0)?)?.elem_count();
        ensure!(
            is_binary || scores.dims().get(2..) == y.dims().get(1..),
            "the model gives each row the shape {:?}, which does not fit labels of shape {:?}; give a class for each row",
            &scores.dims()[1..],
            y.dims()
        );
        if let Some(at) = numbers::<f32>(&scores)?.iter().position(|score| score.is_nan()) {
            let row = start + at * scores.dim(0)? / scores.elem_count();
            bail!("the model gives NaN for row {row}; check that row and the weights")
        }
        let (guesses, classes) =
            if is_binary { (scores.gt(0.)?, 2) } else { (scores.argmax(1)?, scores.dim(1)?) };
        Ok((guesses.to_dtype(DType::U32)?, classes))
    })?;
    let (classes, labels) = (guesses[0].1, numbers::<f64>(y)?);
    if let Some(at) = labels
        .iter()
        .position(|label| label.fract() != 0. || !(0.0..classes as f64).contains(label))
    {
        let last = classes - 1;
        bail!(
            "the label {} at position {at} is no class of the model; number them from 0 to {last}",
            labels[at]
        )
    }
    let guesses =
        numbers::<f64>(&Tensor::cat(&Vec::from_iter(guesses.iter().map(|it| &it.0)), 0)?)?;
    Ok(guesses.iter().zip(&labels).filter(|(guess, label)| guess == label).count() as f64
        / labels.len() as f64)
}

pub(super) fn mean_loss(
    net: &(impl Module + Forward),
    x: &Tensor,
    y: &Tensor,
    training: &Training,
) -> Result<f32> {
    let rows = check::rows(x, y)?;
    check::positive("the batch size", training.batch_size)?;
    let sums = in_batches(net, (x, training.batch_size), |outputs, start| {
        let len = outputs.dim(0)?;
        Ok(numbers::<f64>(&training.loss.forward(&outputs, &y.narrow(0, start, len)?)?)?[0]
            * len as f64)
    });
    let sums = sums.map_err(|cause| error!("in the validation data, {cause}"))?;
    Ok((sums.iter().sum::<f64>() / rows as f64) as f32)
}
