//! Kernels for matrix products and dense layers.

use super::elementwise::back_through;
use super::locks::{Locked, from_floats};
use super::{Computed, Kernel, only, with_backward};
use crate::ops::dense::Dense;
use crate::ops::matmul::{Matmul, product_dims};
use crate::{Parts, Pass, Result, Tensor};
use std::borrow::Cow;
use tealight_kernels::dense::{self, Room::Fresh};
use tealight_kernels::matmul::{Matrix, batched};
use tealight_kernels::{Activation, tensor::Strided};

impl Kernel for Matmul {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (a, b) = (x.at(0)?, x.at(1)?);
        let dims = product_dims(a.dims, b.dims);
        let mut values = vec![0.; dims.iter().product()];
        let count = dims[..dims.len() - 2].iter().product();
        batched(count, |index| (matrix(a, index), matrix(b, index)), &mut values, false);
        only(from_floats(values, &dims))
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Vec<usize>> {
        Some(product_dims(x[0].dims(), x[1].dims()))
    }
}

/// The matrix at `index`, counted through the leading dimensions.
fn matrix(Strided { data, dims, strides }: Strided<'_>, mut index: usize) -> Matrix<'_> {
    let (row, mut start) = (dims.len() - 2, 0);
    for dim in (0..row).rev() {
        start += index % dims[dim] * strides[dim];
        index /= dims[dim];
    }
    Matrix::strided(&data[start..], dims[row], dims[row + 1], (strides[row], strides[row + 1]))
}

impl Kernel for Dense {
    fn run(&self, all: &Locked, is_tracked: bool) -> Result<Computed> {
        let (activation, x, weight) = (self.activation, all.at(0)?, all.at(1)?);
        let (outputs, inputs) = (weight.dims[0], weight.dims[1]);
        let dims = product_dims(x.dims, &[outputs]);
        let (x, weight, bias) = (x.contiguous(), weight.contiguous(), all.optional(2)?);
        let (x, weight) =
            (Matrix::new(&x, x.len() / inputs, inputs), Matrix::new(&weight, outputs, inputs));
        let (mut z, mut y) = (Vec::new(), Vec::new());
        dense::forward(x, weight, &bias, activation, Fresh(&mut z), Fresh(&mut y));
        if !is_tracked || activation.is_some_and(Activation::reads_output) {
            z = Vec::new();
        }
        with_backward(from_floats(y, &dims), move |pass| {
            dense_backward(pass, activation, &z, [outputs, inputs])
        })
    }

    fn is_composed(&self) -> bool {
        true
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Vec<usize>> {
        let widens = x[1].dims()[0] > x[1].dims()[1] || x[0].is_contiguous();
        widens.then(|| product_dims(x[0].dims(), &x[1].dims()[..1]))
    }
}

/// `z` is what came before the activation, if its slope needs that.
fn dense_backward(
    pass: &Pass,
    activation: Option<Activation>,
    z: &[f32],
    [outputs, inputs]: [usize; 2],
) -> Result<Parts> {
    let slices = pass.lock();
    let grad = slices.grad(0)?;
    let dz: Cow<[f32]> = match activation {
        None => grad.contiguous(),
        Some(function) if function.reads_output() => {
            back_through(function, slices.output(0)?, grad).values.into()
        }
        Some(function) => {
            let mut dz = grad.contiguous().into_owned();
            tealight_kernels::activation::backward(function, z, &mut dz);
            dz.into()
        }
    };
    let rows = dz.len() / outputs;
    pass.each(|input| {
        let (dzs, mut gradient) = (Matrix::new(&dz, rows, outputs), Vec::new());
        match input {
            0 => {
                let weight = slices.input(1)?.contiguous();
                dense::input_gradient(
                    dzs,
                    Matrix::new(&weight, outputs, inputs),
                    None,
                    Fresh(&mut gradient),
                )
            }
            1 => {
                let x = slices.input(0)?.contiguous();
                dense::weight_gradient(dzs, Matrix::new(&x, rows, inputs), Fresh(&mut gradient))
            }
            _ => {
                gradient.resize(outputs, 0.);
                dense::bias_gradient(&dz, &mut gradient)
            }
        }
        from_floats(gradient, pass.dims(input))
    })
}
