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
    let gap = |a: &Tensor, b: &Tensor| {
        (a - b)?.to_dtype(DType::F32)?.abs()?.max_all()?.to_scalar::<f32>()
    };

    let net = model::ResNet18::new(1000)?;
    net.load(&path)?;
    net.eval();
    let logits = gap(&net.forward(&theirs["x"])?, &theirs["logits"])?;
    assert!(logits < 1e-4, "the logits are {logits} off");

    net.train();
    let before = net.state_dict()?;
    let loss = F::cross_entropy(&net.forward(&theirs["x"])?, &theirs["y"])?;
    optim::Sgd::new(net.parameters(), 0.01)?.step(&loss.backward()?)?;
    let mut worst = [0f32; 2];
    for (name, own) in net.state_dict()? {
        let (miss, step) = (gap(&own, &theirs[&name])?, gap(&before[&name], &theirs[&name])?);
        println!("{name} {miss:e} {step:e}");
        assert!(miss < 1e-4 && miss < 0.02 * step, "{name} is {miss} off, after a step of {step}");
        worst = [worst[0].max(miss), worst[1].max(miss / step)];
    }
    println!(
        "the logits are within {logits:e}; the weights within {:e}, and {:e} of their step",
        worst[0], worst[1]
    );
    Ok(())
}
