//! Finds a case's recorded tensors and compares tealight's with them.

pub use crate::device::{DEVICE, assert_within, dtypes, numbers};
use std::sync::LazyLock;
use tealight::{StateDict, checkpoint, prelude::*};

static FIXTURES: LazyLock<StateDict> = LazyLock::new(|| {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/parity/fixtures.safetensors");
    let path = std::env::var("TEALIGHT_TEST_FIXTURES").unwrap_or(committed.into());
    checkpoint::load_tensors(path).unwrap()
});

pub fn recorded(name: &str, dtype: DType) -> Tensor {
    let tensor = FIXTURES.get(name).unwrap_or_else(|| panic!("{name} was not recorded"));
    let dtype = if tensor.dtype().is_float() { dtype } else { tensor.dtype() };
    tensor.to_dtype(dtype).unwrap().to_device(&DEVICE).unwrap()
}

/// The tensors whose names start with `prefix`, without it.
pub fn group(prefix: &str, dtype: DType) -> StateDict {
    let entry = |name: &String| Some((name.strip_prefix(prefix)?.into(), recorded(name, dtype)));
    FIXTURES.keys().filter_map(entry).collect()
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

/// The error's text has each of the phrases.
#[track_caller]
pub fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?}: {message}");
}
