//! Products of matrices and of vectors.

use crate::internal::{check, ensure, error, from_floats};
use crate::{Form, Operation, Outputs, Parts, Pass, Result, Shape, Tensor};
use tealight_kernels::matmul::{Matrix, batched};
use tealight_kernels::tensor::Strided;

/// `[.., m, k]` times `[.., k, n]`, with the same leading sizes.
struct Matmul;

fn product_dims(a: &[usize], b: &[usize]) -> Vec<usize> {
    [&a[..a.len() - 1], &b[b.len() - 1..]].concat()
}

impl Operation for Matmul {
    fn name(&self) -> &'static str {
        "matmul"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        // Candle is wrong for some strides, so it gets one plain stack of matrices on each side.
        let stacked = |x: &Tensor| {
            let (leading, matrix) = x.dims().split_at(x.rank() - 2);
            x.data.reshape((leading.iter().product::<usize>(), matrix[0], matrix[1]))
        };
        let product = stacked(x[0])?.matmul(&stacked(x[1])?)?;
        Ok(product.reshape(product_dims(x[0].dims(), x[1].dims()))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| match input {
            0 => pass.grad().matmul(&pass.input(1)?.t()?),
            _ => pass.input(0)?.t()?.matmul(pass.grad()),
        })
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        let dims = product_dims(x[0].dims, x[1].dims);
        let mut values = vec![0.; dims.iter().product()];
        let count = dims[..dims.len() - 2].iter().product();
        batched(count, |index| (matrix(x[0], index), matrix(x[1], index)), &mut values, false);
        Ok(from_floats(values, &dims)?.into())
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

/// The leading sizes of two stacks of matrices that can be multiplied.
fn stacks<'a>(name: &str, a: &'a Tensor, b: &'a Tensor) -> Result<[&'a [usize]; 2]> {
    check::operands(name, a, b)?;
    check::floating(name, a)?;
    match (a.dims(), b.dims()) {
        ([left @ .., _, columns], [right @ .., rows, _]) if columns == rows => Ok([left, right]),
        (a, b) => Err(error!(
            "{name} cannot multiply {a:?} by {b:?}; both must be matrices, with as many columns in the first as rows in the second"
        )),
    }
}

impl Tensor {
    /// The product of two matrices, or of each pair in two stacks of one shape.
    #[track_caller]
    pub fn matmul(&self, rhs: &Self) -> Result<Self> {
        let ([left, right], a, b) = (stacks("matmul", self, rhs)?, self.dims(), rhs.dims());
        ensure!(
            left == right,
            "matmul got stacks of different shapes, {a:?} and {b:?}; use broadcast_matmul"
        );
        check::countable(&product_dims(a, b))?;
        Matmul.call(&[self, rhs])
    }

    /// [`matmul`](Self::matmul) where the leading dimensions broadcast, like PyTorch's `@`.
    #[track_caller]
    pub fn broadcast_matmul(&self, rhs: &Self) -> Result<Self> {
        let ([left, right], a, b) =
            (stacks("broadcast_matmul", self, rhs)?, self.dims(), rhs.dims());
        if right.is_empty() {
            // One tall product, whose gradient needs no sum over the stack.
            return self.flatten_to(left.len())?.matmul(rhs)?.reshape(product_dims(a, b));
        }
        let stack = Shape::from(left).broadcast_shape_binary_op(&right.into(), "").map_err(|_| {
            error!("broadcast_matmul cannot pair the matrices in {a:?} and {b:?}; each two leading sizes must be equal, or one of them 1")
        })?;
        let (a, b) = (stack.clone().extend(&a[left.len()..]), stack.extend(&b[right.len()..]));
        self.broadcast_as(a)?.matmul(&rhs.broadcast_as(b)?)
    }

    /// A matrix times a vector.
    #[track_caller]
    pub fn mv(&self, rhs: &Self) -> Result<Self> {
        let (a, b) = (self.dims(), rhs.dims());
        ensure!(
            a.len() == 2 && a[1..] == *b,
            "mv cannot multiply {a:?} by {b:?}; it takes [m, n] and [n]"
        );
        self.matmul(&rhs.unsqueeze(1)?)?.squeeze(1)
    }

    /// The dot product of two vectors.
    #[track_caller]
    pub fn dot(&self, rhs: &Self) -> Result<Self> {
        let (a, b) = (self.dims(), rhs.dims());
        ensure!(
            a.len() == 1 && a == b,
            "dot cannot multiply {a:?} by {b:?}; it takes two vectors of one length"
        );
        check::operands("dot", self, rhs)?;
        let a = if self.dtype().is_int() { &self.to_dtype(crate::DType::I64)? } else { self };
        super::in_f32(a, |a| (a * rhs.to_dtype(a.dtype()))?.sum_all())
    }
}
