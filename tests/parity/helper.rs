//! Finds a case's recorded tensors and compares tealight's with them.

use std::collections::HashMap;
use std::sync::LazyLock;
use tealight::{StateDict, candle, prelude::*};

pub static DEVICE: LazyLock<Device> =
    LazyLock::new(|| match std::env::var("TEALIGHT_TEST_DEVICE").as_deref() {
        Err(_) | Ok("cpu") => Device::Cpu,
        Ok("cuda") => Device::new_cuda(0).unwrap(),
        Ok("metal") => Device::new_metal(0).unwrap(),
        Ok(other) => panic!("TEALIGHT_TEST_DEVICE is {other:?}; use cpu, cuda or metal"),
    });

static FIXTURES: LazyLock<HashMap<String, Tensor>> = LazyLock::new(|| {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/parity/fixtures.safetensors");
    let path = std::env::var("TEALIGHT_TEST_FIXTURES").unwrap_or(committed.into());
    candle::safetensors::load(path, &DEVICE).unwrap()
});

/// On the CPU, `f32` goes through the kernels and `f64` through the plain operations.
pub fn dtypes() -> &'static [DType] {
    if DEVICE.is_metal() { &[DType::F32] } else { &[DType::F32, DType::F64] }
}

pub fn recorded(name: &str, dtype: DType) -> Tensor {
    let tensor = FIXTURES.get(name).unwrap_or_else(|| panic!("{name} was not recorded"));
    tensor.to_dtype(if tensor.dtype().is_float() { dtype } else { tensor.dtype() }).unwrap()
}

/// The tensors whose names start with `prefix`, without it.
pub fn group(prefix: &str, dtype: DType) -> StateDict {
    let entry = |name: &String| Some((name.strip_prefix(prefix)?.into(), recorded(name, dtype)));
    FIXTURES.keys().filter_map(entry).collect()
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

pub fn assert_close(what: &str, own: &Tensor, theirs: &Tensor) {
    assert_within(what, own, theirs, 1e-4, 1e-6);
}

/// Checks a function's output, and its gradient for every input.
pub fn function(case: &str, call: impl Fn(&[Tensor]) -> Result<Tensor>) {
    for &dtype in dtypes() {
        // With a constant target, a loss takes the fused path.
        for tracked in [1, usize::MAX] {
            compare(case, dtype, tracked, &call, Vec::new()).unwrap();
        }
    }
}

/// Checks a layer's output, all its gradients, and its buffers afterwards.
pub fn layer(case: &str, layer: impl Module + Forward) -> Result<()> {
    layer.to_device(&DEVICE)?;
    for &dtype in dtypes() {
        layer.to_dtype(dtype)?;
        layer.load_state_dict(&group(&format!("{case}/before."), dtype))?;
        compare(case, dtype, 1, |x| layer.forward(&x[0]), layer.named_parameters())?;
        for (name, value) in layer.state_dict()? {
            assert_close(&name, &value, &recorded(&format!("{case}/after.{name}"), dtype));
        }
    }
    Ok(())
}

/// The first `tracked` inputs go on the tape, beside the `leaves` that `call` holds itself.
fn compare(
    case: &str,
    dtype: DType,
    tracked: usize,
    call: impl Fn(&[Tensor]) -> Result<Tensor>,
    mut leaves: Vec<(String, Parameter)>,
) -> Result<()> {
    let mut inputs = Vec::new();
    for (name, mut input) in group(&format!("{case}/input."), dtype) {
        if input.dtype().is_float() && inputs.len() < tracked {
            let leaf = Parameter::new(input)?;
            input = Tensor::clone(&leaf);
            leaves.push((name, leaf));
        }
        inputs.push(input);
    }
    let part = |name: &str| recorded(&format!("{case}/{name}"), dtype);
    let (expected, output) = (part("output"), call(&inputs)?);
    assert_close(case, &output, &expected);
    let grads = (output * part("upstream"))?.sum_all()?.backward()?;
    for (name, leaf) in leaves {
        let what = format!("{case}: the gradient of {name}");
        assert_close(&what, leaf.grad(&grads).expect(&what), &part(&format!("grad.{name}")));
    }
    Ok(())
}
