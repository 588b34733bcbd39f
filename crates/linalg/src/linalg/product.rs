//! The matrix product of the backward rules. In `f64`, `matmul` is Candle's, which takes threads of its own.

use super::stack::{for_each_matrix, sizes};
use faer::{Accum, Mat, MatRef, Par};
use tealight_core::autograd::{Operation, Outputs, Parts, Pass};
use tealight_core::{Result, Tensor};

/// A B, for two that are stacked alike.
#[track_caller]
pub(crate) fn product(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    Product.call(&[a, b])
}

pub(super) fn multiplied(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut c = Mat::zeros(a.nrows(), b.ncols());
    faer::linalg::matmul::matmul(&mut c, Accum::Replace, a, b, 1., Par::Seq);
    c
}

struct Product;

impl Operation for Product {
    fn name(&self) -> &'static str {
        "matmul"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let shape = [sizes(x[0]).1, sizes(x[1]).2];
        for_each_matrix(self.name(), [x[0], x[1]], [&shape], |[a, b]| Ok([multiplied(a, b)]))
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| match input {
            0 => product(pass.grad(), &pass.input(1)?.t()?),
            _ => product(&pass.input(0)?.t()?, pass.grad()),
        })
    }
}
