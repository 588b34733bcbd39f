//! Kernels for matrix products and dense layers.

use super::half::{self, has_16_bits};
use super::locks::{Locked, from_floats};
use super::prepared::copy_of;
use super::{Computed, Kernel, Sizes, only, with_backward};
use crate::internal::is_recording;
use crate::ops::dense::Dense;
use crate::ops::matmul::Matmul;
use crate::{Parts, Pass, Result, Tensor};
use std::borrow::Cow;
use tealight_kernels::dense::{self, Reused, Room::Fresh};
use tealight_kernels::matmul::{Matrix, stack};
use tealight_kernels::{Activation, activation::back_through, tensor::Strided};

/// Those of a product with so many `columns`.
fn sizes(left: &[usize], columns: usize) -> Sizes {
    let mut sizes = Sizes::from_slice(left);
    sizes[left.len() - 1] = columns;
    sizes
}

impl Kernel for Matmul {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        if has_16_bits(x.inputs[0]) {
            return only(half::linear(x, x.inputs[1].dims()[1], None));
        }
        let (a, b) = (x.at(0)?, x.at(1)?);
        let dims = sizes(a.dims, b.dims[b.dims.len() - 1]);
        let count = dims[..dims.len() - 2].iter().product();
        only(from_floats(stack(count, &|index| (matrix(a, index), matrix(b, index))), &dims))
    }

    /// A weight's transpose, as in a tied head.
    fn covers_other(&self, x: &[&Tensor]) -> bool {
        x.iter().all(|x| has_16_bits(x)) && x[1].rank() == 2 && x[1].is_fortran_contiguous()
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some(sizes(x[0].dims(), x[1].dims()[x[1].rank() - 1]))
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
        if has_16_bits(all.inputs[0]) {
            return with_backward(
                half::linear(all, all.inputs[1].dims()[0], self.activation),
                |pass| linear_backward(pass, pass.grad()),
            );
        }
        let (activation, x, weight) = (self.activation, all.at(0)?, all.at(1)?);
        let (outputs, inputs) = (weight.dims[0], weight.dims[1]);
        let dims = sizes(x.dims, outputs);
        let (x, weight, bias) = (x.contiguous(), weight.contiguous(), all.optional(2)?);
        let rows = x.len() / inputs;
        let (x, weight) = (Matrix::new(&x, rows, inputs), Matrix::new(&weight, outputs, inputs));
        if !is_tracked && Reused::pays(weight, rows) {
            let (len, pack) = (inputs * outputs.next_multiple_of(64), || Reused::of_weight(weight));
            if let Some(weight) = copy_of(all.inputs[1], len, Reused::is_current, pack) {
                return only(from_floats(
                    dense::forward_packed(x, &weight, &bias, activation),
                    &dims,
                ));
            }
        }
        let (mut z, mut y) = (Vec::new(), Vec::new());
        dense::forward(x, weight, &bias, activation, Fresh(&mut z), Fresh(&mut y));
        if !is_tracked || activation.is_some_and(Activation::reads_output) {
            z = Vec::new();
        }
        with_backward(from_floats(y, &dims), move |pass| {
            dense_backward(pass, activation, &z, [outputs, inputs])
        })
    }

    fn covers_other(&self, x: &[&Tensor]) -> bool {
        let has_rule = self.activation.is_none() || !is_recording();
        has_rule && x.iter().all(|x| has_16_bits(x)) && x[1].is_contiguous()
    }

    fn is_composed(&self) -> bool {
        true
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        let widens = x[1].dims()[0] > x[1].dims()[1] || x[0].is_contiguous();
        widens.then(|| sizes(x[0].dims(), x[1].dims()[0]))
    }
}

/// From the gradient before any activation, in tensor operations. It needs no second forward pass, and
/// no wider copy of a weight on the tape.
pub(super) fn linear_backward(pass: &Pass, grad: &Tensor) -> Result<Parts> {
    let by_rows = |x: &Tensor| x.reshape(((), x.dim(-1)?));
    pass.each(|input| match input {
        0 => grad.matmul(&pass.input(1)?),
        1 => by_rows(grad)?.t()?.matmul(&by_rows(&pass.input(0)?)?),
        _ => by_rows(grad)?.sum(0),
    })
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
            let mut dz = grad.to_vec();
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
