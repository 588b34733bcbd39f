//! Clipping and accumulating.

use crate::internal::{Floats, bail, check, ensure, fits_kernels, numbers};
use crate::{DType, Gradients, Parameter, Result, Tensor};
use std::collections::HashSet;
use std::ops::Range;

/// The sums of squares that `f32` gets right. Squares can leave its range though their norm is within it.
const TRUSTED: Range<f64> = 1e-20..f64::INFINITY;

/// Scales the gradients down so that their joint L2 norm is at most `max_norm`, and returns the
/// norm that they had. A gradient that is not finite is an error, which names its parameter.
pub fn clip_grad_norm(
    parameters: &[Parameter],
    grads: &mut Gradients,
    max_norm: f64,
) -> Result<f64> {
    ensure!(max_norm >= 0., "max_norm is {max_norm}; it must not be negative");
    let found = gradients(parameters, grads);
    let total = match sum_on_gpu(&found)? {
        Some(total) => total,
        None => sum_one_by_one(&found)?,
    };
    let norm = total.sqrt();
    let scale = max_norm / (norm + 1e-6);
    if scale < 1. {
        replace(found, grads, |_, grad| grad * scale)?;
    }
    Ok(norm)
}

/// The sum of all the squares with one download, if the gradients are on one GPU and nothing is amiss.
fn sum_on_gpu(found: &[(&Parameter, Tensor)]) -> Result<Option<f64>> {
    let Some((_, first)) = found.first().filter(|(_, it)| !it.device().is_cpu()) else {
        return Ok(None);
    };
    if !found.iter().all(|(_, grad)| grad.device().same_device(first.device())) {
        return Ok(None);
    }
    let is_wide = found.iter().any(|(_, grad)| grad.dtype() == DType::F64);
    let dtype = if is_wide { DType::F64 } else { DType::F32 };
    let sums = found.iter().map(|(_, grad)| grad.to_dtype(dtype)?.sqr()?.sum_all());
    let total = Tensor::stack(&sums.collect::<Result<Vec<_>>>()?, 0)?.sum_all()?;
    Ok(Some(numbers(&total)?[0]).filter(|total| TRUSTED.contains(total)))
}

fn sum_one_by_one(found: &[(&Parameter, Tensor)]) -> Result<f64> {
    let mut total = 0.;
    for (parameter, grad) in found {
        total += sum_of_squares(grad)?;
        if !total.is_finite() {
            bail!(
                "the gradient of {:?} has the norm {total}, so training has diverged; lower the learning rate, or find the cause with autograd::detect_anomaly",
                parameter.name()
            )
        }
    }
    Ok(total)
}

fn sum_of_squares(grad: &Tensor) -> Result<f64> {
    if fits_kernels(grad) {
        let square = |run: &[f32]| f64::from(tealight_kernels::dot(run, run));
        let sum: f64 = Floats::of(&grad.contiguous()?)?.chunks(1024).map(square).sum();
        if TRUSTED.contains(&sum) {
            return Ok(sum);
        }
    }
    Ok(numbers::<f64>(grad)?.iter().map(|x| x * x).sum())
}

/// Clamps every element of the gradients to ±`limit`.
pub fn clip_grad_value(parameters: &[Parameter], grads: &mut Gradients, limit: f64) -> Result<()> {
    check::non_negative("the clipping limit", limit)?;
    replace(gradients(parameters, grads), grads, |_, grad| grad.clamp(-limit, limit))
}

/// Adds `grads` to `total`, as calling `backward` again does in PyTorch.
///
/// ```
/// # use tealight_core::{Forward, Module, nn, optim::{self, Optimizer}, randn};
/// # let net = nn::Linear::new(3, 1)?;
/// # let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
/// let mut total = Default::default();
/// for _ in 0..4 {
///     let loss = (net.forward(&randn((8, 3))?)?.sqr()?.mean_all()? / 4.)?;
///     optim::accumulate(&net.parameters(), &mut total, &loss.backward()?)?;
/// }
/// opt.step(&total)?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn accumulate(
    parameters: &[Parameter],
    total: &mut Gradients,
    grads: &Gradients,
) -> Result<()> {
    replace(gradients(parameters, grads), total, |sum, grad| {
        sum.map_or(Ok(grad.clone()), |sum| sum + grad)
    })
}

/// Each trainable parameter once, with its gradient.
fn gradients<'a>(parameters: &'a [Parameter], grads: &Gradients) -> Vec<(&'a Parameter, Tensor)> {
    let mut seen = HashSet::new();
    let trainable = parameters.iter().filter(|p| !p.is_frozen() && seen.insert(p.id()));
    trainable.filter_map(|p| Some((p, p.grad(grads)?.clone()))).collect()
}

fn replace(
    found: Vec<(&Parameter, Tensor)>,
    store: &mut Gradients,
    new: impl Fn(Option<&Tensor>, &Tensor) -> Result<Tensor>,
) -> Result<()> {
    for (parameter, grad) in found {
        store.insert(parameter.variable().tracked(), new(parameter.grad(store), &grad)?);
    }
    Ok(())
}
