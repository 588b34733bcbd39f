//! One step on the tape, which either goes through whole or changes nothing.

use crate::internal::{Floats, bail, ensure, fits_kernels, numbers};
use crate::module::undo::Undo;
use crate::optim::{Optimizer, clip_grad_norm};
use crate::{DType, Module, Parameter, Result, Tensor};
use tealight_kernels::first_non_finite;

/// Gives the loss from before the step. If that is not finite, `check_batch` may find the data at fault.
pub(super) fn step(
    net: &impl Module,
    opt: &mut dyn Optimizer,
    clip_norm: Option<f64>,
    loss: impl FnOnce() -> Result<Tensor>,
    check_batch: impl FnOnce() -> Result<()>,
) -> Result<f32> {
    let (loss, undo) = Undo::recording(loss)?;
    check_is_one_number(&loss)?;
    ensure!(
        loss.requires_grad() || net.parameters().iter().any(|parameter| !parameter.is_frozen()),
        "every parameter of the model is frozen, so a step would learn nothing; call unfreeze() on what should train"
    );
    let mut grads = loss.backward()?;
    let trainable = opt.engine().parameters().filter(|parameter| !parameter.is_frozen());
    let (value, faulty) = read(&loss, trainable.filter_map(|it| Some((it, it.grad(&grads)?))))?;
    if !value.is_finite() || faulty.is_some() {
        check_batch()?;
        return diverged(value, faulty.map(Parameter::name));
    }
    if let Some(most) = clip_norm {
        clip_grad_norm(&net.parameters(), &mut grads, most)?;
    }
    opt.step(&grads)?;
    undo.cancel();
    Ok(value)
}

pub(super) fn check_is_one_number(loss: &Tensor) -> Result<()> {
    let dims = loss.dims();
    ensure!(
        loss.elem_count() == 1,
        "the loss has shape {dims:?}, but fit needs one number; take its mean_all"
    );
    Ok(())
}

/// The loss, and a parameter whose gradient is not finite. A device is waited for only once.
fn read<'a>(
    loss: &Tensor,
    gradients: impl Iterator<Item = (&'a Parameter, &'a Tensor)>,
) -> Result<(f32, Option<&'a Parameter>)> {
    let mut others = Vec::new();
    for (parameter, gradient) in gradients {
        if !fits_kernels(gradient) || !gradient.is_contiguous() {
            others.push((parameter, gradient));
        } else if first_non_finite(&Floats::of(gradient)?).is_some() {
            return Ok((numbers(loss)?[0], Some(parameter)));
        }
    }
    if others.is_empty() {
        return Ok((numbers(loss)?[0], None));
    }
    let sum = |x: &Tensor| x.detach().sum_all()?.to_dtype(DType::F32)?.to_device(loss.device());
    let sums = others.iter().map(|(_, gradient)| sum(gradient)).chain([sum(loss)]);
    let sums = numbers::<f32>(&Tensor::stack(&sums.collect::<Result<Vec<_>>>()?, 0)?)?;
    let value = sums[others.len()];
    for ((parameter, gradient), sum) in others.into_iter().zip(sums) {
        // A sum can overflow though its terms are finite.
        if !sum.is_finite() && numbers::<f64>(gradient)?.iter().any(|x| !x.is_finite()) {
            return Ok((value, Some(parameter)));
        }
    }
    Ok((value, None))
}

/// The error for a `loss` that is not finite, or else for the gradient of `parameter`.
#[cold]
pub fn diverged(loss: f32, parameter: Option<&str>) -> Result<f32> {
    const UNCHANGED: &str = "The weights are as they were before this step";
    match parameter.filter(|_| loss.is_finite()) {
        Some(name) => bail!(
            "training diverged: the loss is {loss:?}, but the gradient of {name:?} has a NaN or an infinity. {UNCHANGED}; find the cause with autograd::detect_anomaly, or lower the learning rate"
        ),
        None => bail!(
            "training diverged: the loss is {loss}. {UNCHANGED}; lower the learning rate, or scale the data"
        ),
    }
}
