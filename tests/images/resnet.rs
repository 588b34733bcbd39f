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
    let apart = |a: &Tensor, b: &Tensor| (a - b)?.to_dtype(DType::F32)?.abs();
    let number = |x: Result<Tensor>| x?.to_scalar::<f32>();

    let net = model::ResNet18::new(1000)?;
    net.load(&path)?;
    net.eval();
    let logits = number(apart(&net.forward(&theirs["x"])?, &theirs["logits"])?.max_all())?;
    assert!(logits < 1e-4, "the logits are {logits} off");

    net.train();
    let before = net.state_dict()?;
    let loss = F::cross_entropy(&net.forward(&theirs["x"])?, &theirs["y"])?;
    optim::Sgd::new(net.parameters(), 1e-3)?.step(&loss.backward()?)?;
    let mut worst = [0f32; 2];
    for (name, own) in net.state_dict()? {
        let (miss, step) = (apart(&own, &theirs[&name])?, apart(&before[&name], &theirs[&name])?);
        let scale = (theirs[&name].to_dtype(DType::F32)?.abs()? + 1.)?;
        let (most, share) =
            (number((&miss / scale)?.max_all())?, number(miss.norm()? / step.norm()?)?);
        // A step is small beside a weight. One ReLU that rounds the other way can change a hundredth of it.
        assert!(most < 1e-4 && share < 0.02, "{name} is {most} off, and {share} of its step");
        worst = [worst[0].max(most), worst[1].max(share)];
    }
    println!(
        "the logits are within {logits:e}; the weights within {:e}, and {:e} of their step",
        worst[0], worst[1]
    );
    Ok(())
}
