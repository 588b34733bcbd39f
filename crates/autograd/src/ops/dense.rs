//! A dense layer with its activation, as one operation.

use super::activation::back_through;
use crate::internal::{check, ensure, from_floats};
use crate::{Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use smallvec::SmallVec;
use std::borrow::Cow;
use tealight_kernels::dense::{self, Matrix, Room::Fresh};
use tealight_kernels::{Activation, tensor::Strided};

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
    let operation = Dense { inputs, outputs, activation, z: Vec::new() };
    let Some(bias) = bias else { return operation.call(&[x, weight]) };
    ensure!(
        bias.dims() == [outputs],
        "Linear has {outputs} outputs, but its bias has shape {:?}",
        bias.dims()
    );
    check::alike(("the weight", weight), ("the bias", bias))?;
    operation.call(&[x, weight, bias])
}

struct Dense {
    inputs: usize,
    outputs: usize,
    activation: Option<Activation>,
    /// The numbers before the activation, if its slope needs them.
    z: Vec<f32>,
}

impl Operation for Dense {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, weight) = (inputs[0], inputs[1]);
        let mut z = x.unsqueeze(0)?.broadcast_matmul(&weight.t()?)?.squeeze(0)?;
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

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, inputs: &[Strided]) -> Result<Outputs> {
        let (x, weight) = (inputs[0].contiguous(), inputs[1].contiguous());
        let bias = inputs.get(2).map(|bias| bias.contiguous()).unwrap_or_default();
        let x = Matrix::new(&x, x.len() / self.inputs, self.inputs);
        let (weight, mut y) = (Matrix::new(&weight, self.outputs, self.inputs), Vec::new());
        dense::forward(x, weight, &bias, self.activation, Fresh(&mut self.z), Fresh(&mut y));
        if self.activation.is_some_and(Activation::reads_output) {
            self.z = Vec::new();
        }
        let mut dims = SmallVec::<[usize; 4]>::from_slice(inputs[0].dims);
        dims[inputs[0].dims.len() - 1] = self.outputs;
        Ok(from_floats(y, &dims)?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let slices = pass.lock();
        let grad = slices.grad(0)?;
        let dz: Cow<[f32]> = match self.activation {
            None => grad.contiguous(),
            Some(function) if function.reads_output() => {
                back_through(function, slices.output(0)?, grad).values.into()
            }
            Some(function) => {
                let mut dz = grad.contiguous().into_owned();
                tealight_kernels::activation::backward(function, &self.z, &mut dz);
                dz.into()
            }
        };
        let rows = dz.len() / self.outputs;
        pass.each(|input| {
            let (dzs, mut gradient) = (Matrix::new(&dz, rows, self.outputs), Vec::new());
            match input {
                0 => {
                    let weight = slices.input(1)?.contiguous();
                    dense::input_gradient(
                        dzs,
                        Matrix::new(&weight, self.outputs, self.inputs),
                        None,
                        Fresh(&mut gradient),
                    )
                }
                1 => {
                    let x = slices.input(0)?.contiguous();
                    dense::weight_gradient(
                        dzs,
                        Matrix::new(&x, rows, self.inputs),
                        Fresh(&mut gradient),
                    )
                }
                _ => {
                    gradient.resize(self.outputs, 0.);
                    dense::bias_gradient(&dz, &mut gradient)
                }
            }
            from_floats(gradient, pass.dims(input))
        })
    }
}
