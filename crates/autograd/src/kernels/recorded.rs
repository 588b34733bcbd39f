//! Backward passes that go on the tape, for a higher derivative, in fewer operations than the plain ones.

use super::locks::{Locked, from_packed};
use super::{Computed, Kernel, only, products::linear_backward};
use crate::ops::{activation::Activate, dense::Dense};
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};
use std::any::Any;
use tealight_kernels::{Activation, activation, tensor::triple_product};

/// None if the operation's own rule is as good.
pub(crate) fn recorded_backward(operation: &dyn Any, pass: &Pass) -> Option<Result<Parts>> {
    let function = match operation.downcast_ref() {
        Some(&Dense { activation }) => activation,
        None => Some(operation.downcast_ref::<Activate>()?.0),
    };
    let grad = match function {
        None => Ok(pass.grad().clone()),
        Some(function @ (Activation::Tanh | Activation::Sigmoid)) => {
            pass.output(0).and_then(|y| BackThrough(function).call(&[&y, pass.grad()]))
        }
        Some(_) => return None,
    };
    Some(grad.and_then(|grad| match operation.is::<Dense>() {
        true => linear_backward(pass, &grad),
        false => pass.each(|_| Ok(grad.clone())),
    }))
}

/// The gradient before tanh or σ, from their output `y` and the gradient of that.
#[derive(Clone, Copy)]
pub(super) struct BackThrough(Activation);

impl BackThrough {
    /// The slope is `c + b y - y²`.
    fn terms(self) -> (f64, f64) {
        if self.0 == Activation::Tanh { (1., 0.) } else { (0., 1.) }
    }
}

impl Operation for BackThrough {
    fn name(&self) -> &'static str {
        if self.0 == Activation::Tanh { "tanh_backward" } else { "sigmoid_backward" }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let ((c, b), y, grad) = (self.terms(), x[0], x[1]);
        Ok((grad * ((y * (b - y))? + c))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| match input {
            0 => TripleProduct(-2., self.terms().1).call(&[
                pass.grad(),
                &pass.input(1)?,
                &pass.input(0)?,
            ]),
            _ => self.call(&[&pass.input(0)?, pass.grad()]),
        })
    }
}

impl Kernel for BackThrough {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (y, grad) = (x.at(0)?, x.at(1)?);
        only(from_packed(activation::back_through(self.0, y, grad), y.dims))
    }
}

/// a b (`.0` c + `.1`). All the higher derivatives of [`BackThrough`] have this form.
#[derive(Clone, Copy)]
pub(super) struct TripleProduct(f64, f64);

impl Operation for TripleProduct {
    fn name(&self) -> &'static str {
        "mul"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        Ok(((x[0] * x[1])? * x[2].affine(self.0, self.1))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| match input {
            2 => Self(self.0, -0.).call(&[&pass.input(0)?, &pass.input(1)?, pass.grad()]),
            _ => self.call(&[pass.grad(), &pass.input(1 - input)?, &pass.input(2)?]),
        })
    }
}

impl Kernel for TripleProduct {
    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let x = [all.at(0)?, all.at(1)?, all.at(2)?];
        only(from_packed(triple_product(x, [self.0 as f32, self.1 as f32]), x[0].dims))
    }
}
