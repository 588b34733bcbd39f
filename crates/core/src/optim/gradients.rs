//! Clipping and accumulating. These go by parameter, since Candle's store also holds the gradients
//! of constants.

use crate::internal::{check, ensure};
use crate::{DType, Device, Parameter, Result, Tensor};
use candle_core::backprop::GradStore;
use std::collections::HashSet;

/// Scales the gradients down so that their joint L2 norm is at most `max_norm`, and returns the
/// norm that they had. A norm that is not finite is an error.
pub fn clip_grad_norm(
    parameters: &[Parameter],
    grads: &mut GradStore,
    max_norm: f64,
) -> Result<f64> {
    ensure!(max_norm >= 0., "max_norm is {max_norm}; it must not be negative");
    let found = gradients(parameters, grads);
    let square = |grad: &Tensor| {
        grad.to_device(&Device::Cpu)?.to_dtype(DType::F64)?.sqr()?.sum_all()?.to_scalar::<f64>()
    };
    let norm = found.iter().map(|(_, grad)| square(grad)).sum::<Result<f64>>()?.sqrt();
    ensure!(
        norm.is_finite(),
        "the gradients' norm is {norm}, so training has diverged; lower the learning rate"
    );
    let scale = max_norm / (norm + 1e-6);
    if scale < 1. {
        replace(found, grads, |_, grad| grad * scale)?;
    }
    Ok(norm)
}

/// Clamps every element of the gradients to ±`limit`.
pub fn clip_grad_value(parameters: &[Parameter], grads: &mut GradStore, limit: f64) -> Result<()> {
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
    total: &mut GradStore,
    grads: &GradStore,
) -> Result<()> {
    replace(gradients(parameters, grads), total, |sum, grad| {
        sum.map_or(Ok(grad.clone()), |sum| sum + grad)
    })
}

/// Each trainable parameter once, with its gradient off the tape.
fn gradients<'a>(parameters: &'a [Parameter], grads: &GradStore) -> Vec<(&'a Parameter, Tensor)> {
    let mut seen = HashSet::new();
    let trainable = parameters.iter().filter(|p| !p.is_frozen() && seen.insert(p.id()));
    trainable.filter_map(|p| Some((p, p.grad(grads)?.detach()))).collect()
}

fn replace(
    found: Vec<(&Parameter, Tensor)>,
    store: &mut GradStore,
    new: impl Fn(Option<&Tensor>, &Tensor) -> Result<Tensor>,
) -> Result<()> {
    for (parameter, grad) in found {
        store.insert(parameter.var(), new(parameter.grad(store), &grad)?);
    }
    Ok(())
}
