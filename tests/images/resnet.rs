//! The `fine_tune` example's ResNet-18, with its real weights, against a live PyTorch.

#[path = "../../examples/fine_tune/resnet.rs"]
mod model;
#[path = "../../examples/fine_tune/weights.rs"]
mod weights;

use std::process::Command;
use tealight::{checkpoint, prelude::*};

#[test]
#[ignore = "needs PyTorch, and the weights from huggingface.co"]
fn resnet18_gives_pytorchs_logits_and_its_weights_after_a_step() -> anyhow::Result<()> {
    let (path, out) = (weights::fetch()?, tempfile::NamedTempFile::new()?.into_temp_path());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/images/resnet.py");
    let status = Command::new("python").arg(script).arg(&path).arg(&out).status()?;
    assert!(status.success(), "put the folder that scripts/python-env prints on PATH");
    let theirs = checkpoint::load_tensors(&out)?;
    let wide = |x: &Tensor| x.to_dtype(DType::F64);
    let apart = |a: &Tensor, b: &Tensor| (wide(a)? - wide(b))?.abs();
    let number = |x: Result<Tensor>| x?.to_scalar::<f64>();

    let net = model::ResNet18::new(1000)?;
    net.load(&path)?;
    net.eval();
    let logits = number(apart(&net.forward(&theirs["x"])?, &theirs["logits"])?.max_all())?;
    assert!(logits < 1e-4, "the logits are {logits} off");

    // The script has moved the biases a little, since one ReLU that rounds the other way changes a gradient by 0.2%.
    let moved =
        |(key, x): (&String, &Tensor)| Some((key.strip_prefix("before/")?.to_owned(), x.clone()));
    net.load_state_dict(&tealight::StateDict::from_iter(theirs.iter().filter_map(moved)))?;
    net.train();
    let grads = F::cross_entropy(&net.forward(&theirs["x"])?, &theirs["y"])?.backward()?;
    let mut worst = 0f64;
    for (name, parameter) in net.named_parameters() {
        let (own, exact) = (grads.get(&parameter).expect(&name), &theirs[&format!("{name}.grad")]);
        let share = number(apart(own, exact)?.norm()? / exact.norm()?)?;
        // Rounding can still pick another winner in the max pool, which only the first filters feel.
        assert!(
            share < if name == "conv1.weight" { 5e-3 } else { 1e-4 },
            "the gradient of {name} is {share} off"
        );
        worst = worst.max(share);
    }
    optim::Sgd::new(net.parameters(), 1e-3)?.step(&grads)?;
    for (name, own) in net.state_dict()? {
        let scale = (wide(&theirs[&name])?.abs()? + 1.)?;
        let most = number((apart(&own, &theirs[&name])? / scale)?.max_all())?;
        assert!(most < 1e-5, "{name} is {most} off");
    }
    println!("the logits are within {logits:e}, and each gradient within {worst:e} of its length");
    Ok(())
}
