//! The feature `linalg`, against definitions and finite differences. `tests/op_db` has PyTorch's numbers.

mod bad_input;
mod definitions;
mod derivatives;
mod likelihood;

use tealight::prelude::*;

fn random(dims: &[usize]) -> Result<Tensor> {
    tealight::randn(dims)?.to_dtype(DType::F64)
}

fn matrix<const N: usize>(rows: &[[f64; N]]) -> Result<Tensor> {
    Tensor::from_vec(rows.concat(), (rows.len(), N), &Device::Cpu)
}

fn identity(n: usize) -> Result<Tensor> {
    Tensor::eye(n, DType::F64, &Device::Cpu)
}

/// A positive definite matrix for each of `x`.
fn positive(x: &Tensor) -> Result<Tensor> {
    x.matmul(&x.t()?)? + identity(x.dims()[x.rank() - 2])?
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.to_dtype(DType::F64).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

#[track_caller]
fn assert_close(own: &Tensor, expected: &Tensor) {
    assert_eq!(own.dims(), expected.dims());
    for (at, (own, expected)) in numbers(own).into_iter().zip(numbers(expected)).enumerate() {
        assert!((own - expected).abs() < 1e-9, "number {at} is {own}, not {expected}");
    }
}
