//! Where the comparisons with PyTorch run, and how near they must come.

use std::sync::LazyLock;
use tealight::prelude::*;

pub static DEVICE: LazyLock<Device> =
    LazyLock::new(|| match std::env::var("TEALIGHT_TEST_DEVICE").as_deref() {
        Err(_) | Ok("cpu") => Device::Cpu,
        Ok("cuda") => Device::new_cuda(0).unwrap(),
        Ok("metal") => Device::new_metal(0).unwrap(),
        Ok(other) => panic!("TEALIGHT_TEST_DEVICE is {other:?}; use cpu, cuda or metal"),
    });

/// On the CPU, `f32` goes through the kernels and `f64` through the plain operations.
pub fn dtypes() -> &'static [DType] {
    &[DType::F32, DType::F64]
}

pub fn numbers(tensor: &Tensor) -> Vec<f64> {
    let tensor = tensor.to_device(&Device::Cpu).unwrap().to_dtype(DType::F64).unwrap();
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

pub fn assert_within(what: &str, own: &Tensor, theirs: &Tensor, rtol: f64, atol: f64) {
    assert_eq!(own.dims(), theirs.dims(), "{what}");
    for (at, (a, b)) in numbers(own).into_iter().zip(numbers(theirs)).enumerate() {
        let near = b.is_finite() && (a - b).abs() <= atol + rtol * b.abs();
        let same = a == b || (a.is_nan() && b.is_nan());
        assert!(near || same, "{what}[{at}] in {:?} is {a}, not {b}", own.dtype());
    }
}
