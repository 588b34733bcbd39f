//! Layer normalisation and RMS normalisation, along the last dimension.

use crate::{D, Operation, Outputs, Result, Tensor};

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
    let operation = LayerNorm { eps, centred };
    match bias {
        Some(bias) => operation.call(&[x, weight, bias]),
        None => operation.call(&[x, weight]),
    }
}

/// It takes the input, the weight and perhaps the bias.
#[derive(Clone, Copy)]
pub struct LayerNorm {
    pub eps: f64,
    pub centred: bool,
}

impl Operation for LayerNorm {
    fn name(&self) -> &'static str {
        if self.centred { "layer_norm" } else { "rms_norm" }
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let x = if self.centred { &inputs[0].centred(&[inputs[0].rank() - 1])? } else { inputs[0] };
        let scaled = (x / (x.sqr()?.mean_keepdim(D::Minus1)? + self.eps)?.sqrt() * inputs[1])?;
        Ok(inputs.get(2).map_or(Ok(scaled.clone()), |&bias| scaled + bias)?.into())
    }
}
