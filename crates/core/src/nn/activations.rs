//! Activations that are composed of tensor operations. [`functional`](super::functional) re-exports them.

use super::functional::softplus;
use crate::internal::{as_one_call, check, ensure, in_f32};
use crate::{Dim, Result, Tensor};

/// Runs `formula` as one call, in `f32` at least.
#[track_caller]
pub(super) fn on_floats(
    name: &str,
    x: &Tensor,
    formula: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    check::floating(name, x)?;
    as_one_call(|| in_f32(x, formula))
}

/// min(max(x, 0), 6). Unlike that of `clamp`, its slope at both bounds is 0.
#[track_caller]
pub fn relu6(x: &Tensor) -> Result<Tensor> {
    // `clamp` is one pass, but its slope at a bound is 1, where this one's is 0.
    match x.requires_grad() || x.dtype().is_int() {
        true => as_one_call(|| x.relu()?.masked_fill(&x.ge(6.)?, 6.)),
        false => x.clamp(0., 6.),
    }
}

/// relu6(x + 3) / 6
#[track_caller]
pub fn hardsigmoid(x: &Tensor) -> Result<Tensor> {
    on_floats("hardsigmoid", x, |x| relu6(&(x + 3.)?)? / 6.)
}

/// x hardsigmoid(x)
#[track_caller]
pub fn hardswish(x: &Tensor) -> Result<Tensor> {
    on_floats("hardswish", x, |x| x * hardsigmoid(x)?)
}

/// x tanh(softplus x)
#[track_caller]
pub fn mish(x: &Tensor) -> Result<Tensor> {
    on_floats("mish", x, |x| x * softplus(x)?.tanh()?)
}

/// ln σ(x), which stays finite where σ(x) rounds to 0.
#[track_caller]
pub fn logsigmoid(x: &Tensor) -> Result<Tensor> {
    on_floats("logsigmoid", x, |x| softplus(&x.neg()?)?.neg())
}

/// The first half of `dim`, times σ of the second half.
#[track_caller]
pub fn glu(x: &Tensor, dim: impl Dim) -> Result<Tensor> {
    let (dim, dims) = (dim.to_index(x.shape(), "glu")?, x.dims());
    let half = x.dim(dim)? / 2;
    ensure!(
        dims.get(dim) == Some(&(2 * half)),
        "glu cannot halve dimension {dim} of the shape {dims:?}; its size must be even"
    );
    on_floats("glu", x, |x| x.narrow(dim, 0, half)? * x.narrow(dim, half, half)?.sigmoid()?)
}

/// x, or a slope times x below zero. `weight` has one slope, or one for each channel of
/// `[batch, channels, ..]`.
#[track_caller]
pub fn prelu(x: &Tensor, weight: &Tensor) -> Result<Tensor> {
    check::floating("prelu", x)?;
    check::alike(("prelu's weight", weight), ("the input", x))?;
    let (given, dims) = (weight.dims(), x.dims());
    let shape = match given {
        [] | [1] => Vec::new(),
        _ => [given, &vec![1; dims.len().saturating_sub(2)]].concat(),
    };
    ensure!(
        shape.is_empty() || dims.get(1..2) == Some(given),
        "prelu has slopes of shape {given:?}, but the input has shape {dims:?}; give one slope, or one for each place of its second dimension"
    );
    as_one_call(|| x.gt(0.)?.where_cond(x, &(x * weight.reshape(shape)?)?))
}
