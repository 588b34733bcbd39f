//! A model's answers for many rows: in batches, in evaluation mode and off the tape.

use super::classes::{Classes, IGNORED};
use crate::internal::{as_one_call, bail, check, ensure, numbers};
use crate::module::evaluating;
use crate::{DType, Device, Forward, Module, Result, Tensor};

/// Enough rows to keep the kernels busy, and few enough for a large model's activations to fit.
const ROWS: usize = 128;

/// The GPU that all the parameters are on, if there is one.
pub(super) fn gpu_of(net: &impl Module) -> Option<Device> {
    let parameters = net.parameters();
    let first = parameters.first()?.device();
    let is_shared = || parameters.iter().all(|it| it.device().same_device(first));
    (!first.is_cpu() && is_shared()).then(|| first.clone())
}

pub(super) fn moved(batch: &Tensor, gpu: &Option<Device>) -> Result<Tensor> {
    gpu.as_ref().map_or_else(|| Ok(batch.clone()), |gpu| batch.to_device(gpu))
}

/// Shows `judge` the outputs for each batch of `x`, and the batch's first row.
#[track_caller]
pub(super) fn in_batches<T>(
    net: &(impl Module + Forward),
    (x, size): (&Tensor, usize),
    judge: impl Fn(Tensor, usize) -> Result<T>,
) -> Result<Vec<T>> {
    ensure!(x.rank() > 0, "x is a single number; give a row for each sample");
    let gpu = gpu_of(net);
    let one = |(index, batch): (usize, &Tensor)| {
        let (outputs, rows) = (net.forward(&moved(batch, &gpu)?)?, batch.dims()[0]);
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
///
/// Only the calling thread sees that mode, so others may predict or train meanwhile. A model whose
/// `forward` starts threads of its own needs [`eval`](Module::eval) first.
///
/// ```
/// # use tealight_core::{nn, predict, randn};
/// let net = nn::Sequential::new().add(nn::Linear::new(4, 3)?).add(nn::Dropout::new(0.5)?);
/// let x = randn((1000, 4))?;
/// assert_eq!(predict(&net, &x)?.to_vec2::<f32>()?, predict(&net, &x)?.to_vec2::<f32>()?);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn predict(net: &(impl Module + Forward), x: &Tensor) -> Result<Tensor> {
    Tensor::cat(&in_batches(net, (x, ROWS), |outputs, _| Ok(outputs))?, 0)
}

/// The share of the labels `y` that [`predict`] gets right.
///
/// The guess is the class with the highest score. The classes lie along dimension 1, or along the last
/// if only that fits the labels. If there is an output for each label, that is a logit: the guess is 1
/// above zero, and otherwise 0. Labels of -100 do not count.
#[track_caller]
pub fn accuracy(net: &(impl Module + Forward), x: &Tensor, y: &Tensor) -> Result<f64> {
    check::rows(x, y)?;
    let guesses = in_batches(net, (x, ROWS), |scores, start| {
        let is_binary = scores.elem_count() == y.narrow(0, start, scores.dim(0)?)?.elem_count();
        let dim = Classes::of(scores.dims(), y.dims()).map(|classes| classes.dim(scores.rank()));
        ensure!(
            is_binary || dim.is_some(),
            "the model gives each row the shape {:?}, which does not fit labels of shape {:?}; give a class for each row",
            &scores.dims()[1..],
            y.dims()
        );
        if let Some(at) = numbers::<f32>(&scores)?.iter().position(|score| score.is_nan()) {
            let row = start + at * scores.dim(0)? / scores.elem_count();
            bail!("the model gives NaN for row {row}; check that row and the weights")
        }
        let (guesses, classes) = match dim.filter(|_| !is_binary) {
            Some(dim) => (scores.argmax(dim)?, scores.dim(dim)?),
            None => (scores.gt(0.)?, 2),
        };
        Ok((guesses.to_dtype(DType::U32)?, classes))
    })?;
    let (classes, labels) = (guesses[0].1, numbers::<f64>(y)?);
    let counts = |label: &f64| *label != IGNORED as f64;
    let is_class = |label: &f64| label.fract() == 0. && (0.0..classes as f64).contains(label);
    if let Some(at) = labels.iter().position(|label| counts(label) && !is_class(label)) {
        let last = classes - 1;
        bail!(
            "the label {} at position {at} is no class of the model; number them from 0 to {last}",
            labels[at]
        )
    }
    let guesses =
        numbers::<f64>(&Tensor::cat(&Vec::from_iter(guesses.iter().map(|it| &it.0)), 0)?)?;
    let hits = guesses.iter().zip(&labels).filter(|(guess, label)| guess == label).count();
    let count = labels.into_iter().filter(counts).count();
    ensure!(count > 0, "there is no label but -100; give some that count");
    Ok(hits as f64 / count as f64)
}
