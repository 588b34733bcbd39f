//! The neuron, the rule, its variants, and the proofs.

mod geometry;
mod real_tables;
mod rule;
mod separability;

use tealight_core::{DType, Device, Result, Tensor, candle::NdArray};

fn tensor(values: impl NdArray) -> Tensor {
    Tensor::new(values, &Device::Cpu).unwrap()
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.to_dtype(DType::F64).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}
