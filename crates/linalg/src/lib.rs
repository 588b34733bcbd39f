//! Linear algebra and Fourier transforms for [tealight](https://docs.rs/tealight), which re-exports them
//! under its feature `linalg`.
//!
//! faer and realfft do the arithmetic, in `f64` on the calling thread. Each function is an `Operation`
//! whose backward rule is made of tensor operations, so it has derivatives of any order.

pub mod fft;
pub mod linalg;
mod multivariate_normal;

pub use multivariate_normal::MultivariateNormal;

use tealight_core::internal::ensure;
use tealight_core::{DType, Result, Tensor};

fn check_precision(name: &str, x: &Tensor) -> Result<()> {
    let dtype = x.dtype();
    ensure!(
        matches!(dtype, DType::F32 | DType::F64),
        "{name} takes F32 or F64, but got {dtype:?}; convert it with to_dtype"
    );
    Ok(())
}

/// A tensor of these numbers, in the dtype and on the device of `like`.
fn tensor_like(like: &Tensor, values: Vec<f64>, dims: &[usize]) -> Result<Tensor> {
    Tensor::from_vec(values, dims, &tealight_core::Device::Cpu)?
        .to_dtype(like.dtype())?
        .to_device(like.device())
}
