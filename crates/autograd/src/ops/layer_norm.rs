//! Layer normalisation and RMS normalisation, along the last dimension.

use crate::internal::from_floats;
use crate::{D, Form, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::layer_norm::{LayerNorm, Moments};
use tealight_kernels::tensor::Strided;

/// Divides each row by its root mean square, after taking off its mean if it is to be `centred`. The
/// caller has checked that the weight and the bias are as long as a row.
#[track_caller]
pub fn normalise_rows(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    eps: f64,
    centred: bool,
) -> Result<Tensor> {
    let operation = Normalise { eps, centred, moments: Vec::new() };
    match bias {
        Some(bias) => operation.call(&[x, weight, bias]),
        None => operation.call(&[x, weight]),
    }
}

struct Normalise {
    eps: f64,
    centred: bool,
    moments: Vec<Moments>,
}

impl Normalise {
    fn with<'a>(&self, weight: &'a [f32]) -> LayerNorm<'a> {
        LayerNorm { weight, eps: self.eps as f32, centred: self.centred }
    }
}

impl Operation for Normalise {
    fn name(&self) -> &'static str {
        if self.centred { "layer_norm" } else { "rms_norm" }
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let x = if self.centred { &inputs[0].centred(&[inputs[0].rank() - 1])? } else { inputs[0] };
        let scaled = (x / (x.sqr()?.mean_keepdim(D::Minus1)? + self.eps)?.sqrt() * inputs[1])?;
        Ok(inputs.get(2).map_or(Ok(scaled.clone()), |&bias| scaled + bias)?.into())
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, inputs: &[Strided]) -> Result<Outputs> {
        let bias = inputs.get(2).map(|bias| bias.contiguous()).unwrap_or_default();
        let (y, moments) =
            self.with(&inputs[1].contiguous()).forward(&inputs[0].contiguous(), &bias);
        self.moments = moments;
        Ok(from_floats(y, inputs[0].dims)?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let slices = pass.lock();
        let (x, weight, grad) = (
            slices.input(0)?.contiguous(),
            slices.input(1)?.contiguous(),
            slices.grad(0)?.contiguous(),
        );
        let mut found = self.with(&weight).backward(&x, &self.moments, &grad);
        pass.each(|input| from_floats(std::mem::take(&mut found[input]), pass.dims(input)))
    }
}
