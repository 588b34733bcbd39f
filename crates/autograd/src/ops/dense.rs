//! A dense layer with its activation, as one operation.

use crate::internal::{check, ensure};
use crate::{Keeps, Operation, Outputs, Result, Tensor};
use tealight_kernels::Activation;

/// `activation(x Wᵀ + b)`
#[track_caller]
pub fn dense(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    activation: Option<Activation>,
) -> Result<Tensor> {
    let (outputs, inputs) = weight.dims2()?;
    check::input("Linear", x, inputs, weight)?;
    let operation = Dense { activation };
    let Some(bias) = bias else { return operation.call(&[x, weight]) };
    ensure!(
        bias.dims() == [outputs],
        "Linear has {outputs} outputs, but its bias has shape {:?}",
        bias.dims()
    );
    check::alike(("the weight", weight), ("the bias", bias))?;
    operation.call(&[x, weight, bias])
}

/// It takes the input, the weight and perhaps the bias.
pub struct Dense {
    pub activation: Option<Activation>,
}

impl Operation for Dense {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, weight) = (inputs[0], inputs[1]);
        let mut z = x.matmul(&weight.t()?)?;
        if let Some(&bias) = inputs.get(2) {
            z = (z + bias)?;
        }
        Ok(z.apply(&self.activation.as_ref())?.into())
    }

    fn keeps(&self) -> Keeps {
        if self.activation.is_some_and(Activation::reads_output) {
            Keeps::Both
        } else {
            Keeps::Inputs
        }
    }
}
