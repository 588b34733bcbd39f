//! Exports each case of `tests/operations`, whose files call this in place of their own helper.

use crate::device::numbers;
use crate::runtimes::for_onnx_runtime;
use std::sync::LazyLock;
use tealight::{StateDict, checkpoint, prelude::*};
use tealight_onnx::Export;

/// The cases that do not export, each with a phrase of its error. `docs/shipping.md` lists the same.
const REFUSED: &[(&str, &str)] = &[
    ("lgamma", "no operator"),
    ("digamma", "no operator"),
    ("searchsorted", "no operator"),
    ("nonzero", "size of its result"),
    ("i_mask", "size of its result"),
    ("masked_select", "size of its result"),
    ("unique", "size of its result"),
    ("bincount", "size of its result"),
    ("repeat_each", "reads numbers"),
    ("cross_entropy", "reads numbers"),
    ("nll_loss", "reads numbers"),
];

static RECORDED: LazyLock<StateDict> = LazyLock::new(|| {
    checkpoint::load_tensors(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/operations/recorded.safetensors"
    ))
    .unwrap()
});

pub fn input(name: &str) -> Tensor {
    RECORDED[&format!("input/{name}")].clone()
}

pub fn case(name: &str, call: impl Fn(&[Tensor]) -> Result<Tensor>) {
    check(name, &call).unwrap_or_else(|fault| panic!("{name}: {fault}"))
}

fn check(name: &str, call: &dyn Fn(&[Tensor]) -> Result<Tensor>) -> Result<()> {
    let key = RECORDED.keys().find_map(|key| key.strip_prefix(name)?.strip_prefix('/')).unwrap();
    let inputs = Vec::from_iter(key.split_once('/').unwrap().0.split(' ').map(input));
    let export = |free: &[(usize, &str)]| {
        let all = inputs.iter().enumerate().fold(Export::of(&nn::Identity), |all, (place, x)| {
            all.input(
                &format!("x{place}"),
                x,
                if x.dims()[0] == inputs[0].dims()[0] { free } else { &[] },
            )
        });
        all.run(["y"], |x| Ok([call(x)?]))
    };
    let (fixed, refusal) = (export(&[]), REFUSED.iter().find(|it| it.0 == name));
    if let Some((_, phrase)) = refusal {
        let message = fixed.unwrap_err().to_string();
        assert!(
            message.contains(phrase) && message.contains("tests/operations/"),
            "{name}: {message}"
        );
        return Ok(());
    }
    // What becomes of a NaN in a comparison or an extreme is up to each runtime.
    let has_nan = inputs.iter().any(|x| numbers(x).iter().any(|it| it.is_nan()));
    let trial =
        |inputs: Vec<Tensor>| call(&inputs).ok().filter(|_| !has_nan).map(|y| (inputs, vec![y]));
    for_onnx_runtime(name, &fixed?, trial(inputs.clone()).as_slice())?;

    // With a free size it may be refused, but must not be wrong. Seven is a size that no trace has.
    let Ok(free) = export(&[(0, "rows")]) else { return Ok(()) };
    let rows = inputs[0].dims()[0];
    let longer = inputs.iter().map(|x| {
        if x.dims()[0] == rows { Tensor::cat(&[x; 7], 0)?.narrow(0, 0, 7) } else { Ok(x.clone()) }
    });
    for_onnx_runtime(
        &format!("{name}_free"),
        &free,
        trial(longer.collect::<Result<_>>()?).as_slice(),
    )
}
