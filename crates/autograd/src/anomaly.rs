//! Finding the operation that a NaN or an infinity comes from.

use crate::engine::mode::{Line, scoped};
use crate::internal::{bail, numbers};
use crate::{Part, Parts, Result, Tensor};
use std::cell::Cell;

thread_local! {
    static WATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body`, and fails at the first operation that gives a NaN or an infinity, forward or
/// backward. The error names the operation, and the line of your code that called it.
///
/// A minus infinity that is only passed on, as a mask's is, counts as meant. Every result is read, so
/// this is slow. It watches the calling thread.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, detect_anomaly};
/// let x = Tensor::new(0f32, &Device::Cpu)?.with_grad()?;
/// let error = detect_anomaly(|| x.sqrt()?.backward()).unwrap_err();
/// assert!(error.to_string().starts_with("sqrt gave inf in the backward pass"));
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
pub fn detect_anomaly<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    scoped(&WATCHING, true, body)
}

/// For the inside of a rule, which may make a NaN only to mask it.
#[inline]
pub(crate) fn unwatched<T>(body: impl FnOnce() -> T) -> T {
    scoped(&WATCHING, false, body)
}

pub(crate) fn check_forward(
    name: &str,
    line: Line,
    inputs: &[&Tensor],
    outputs: &[Tensor],
) -> Result<()> {
    // What has no inputs is a constant that was asked for.
    if !WATCHING.get() || inputs.is_empty() {
        return Ok(());
    }
    let is_masked = find(inputs.iter().copied(), |x| x == f64::NEG_INFINITY)?.is_some();
    let is_odd = |x: f64| !(x.is_finite() || (is_masked && x == f64::NEG_INFINITY));
    match (find(outputs, is_odd)?, find(inputs.iter().copied(), is_odd)?) {
        (None, _) => Ok(()),
        (Some(y), None) => bail!(
            "{name} gave {y} in the forward pass, at {line}; keep its inputs within its domain, or scale them down"
        ),
        (Some(y), Some(x)) => bail!(
            "{name} gave {y} in the forward pass, at {line}, from an input that already held {x}; check the data and the weights"
        ),
    }
}

pub(crate) fn check_backward(name: &str, line: Line, parts: &Parts) -> Result<()> {
    if !WATCHING.get() {
        return Ok(());
    }
    let grads = parts.0.iter().filter_map(|part| match part {
        Part::Whole(grad) | Part::Piece(_, grad) => Some(grad),
        Part::Nothing | Part::Zero => None,
    });
    match find(grads, |x| !x.is_finite())? {
        None => Ok(()),
        Some(slope) => bail!(
            "{name} gave {slope} in the backward pass, for the call at {line}; keep its inputs away from where it has no finite slope"
        ),
    }
}

fn find<'a>(
    tensors: impl IntoIterator<Item = &'a Tensor>,
    is_it: impl Fn(f64) -> bool,
) -> Result<Option<f64>> {
    for tensor in tensors.into_iter().filter(|tensor| tensor.dtype().is_float()) {
        // Reading from a GPU is an operation too.
        if let Some(found) = unwatched(|| numbers(tensor))?.into_iter().find(|&x| is_it(x)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
