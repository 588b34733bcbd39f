//! A model with every kind of layer and a tied weight, from a live PyTorch and back.

use crate::helper::assert_close;
use std::path::Path;
use std::process::Command;
use tealight::{checkpoint, prelude::*};

#[derive(Module)]
struct Net {
    embed: nn::Embedding,
    body: nn::Sequential,
    head: nn::Linear,
}

impl Net {
    fn new() -> Result<Self> {
        let embed = nn::Embedding::new(11, 4)?;
        let body = nn::Sequential::new()
            .add(nn::Flatten)
            .add(nn::Linear::new(12, 8)?)
            .add(nn::BatchNorm1d::new(8)?)
            .add(nn::Activation::Gelu)
            .add(nn::Dropout::new(0.2)?)
            .add(nn::Linear::new(8, 4)?)
            .add(nn::LayerNorm::new(4)?);
        Ok(Self { head: nn::Linear { weight: embed.weight.clone(), bias: None }, embed, body })
    }
}

impl Forward for Net {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.apply(&self.embed)?.apply(&self.body)?.apply(&self.head)
    }
}

fn pytorch(action: &str, folder: &Path) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/parity/exchange.py");
    let status = Command::new("python").arg(script).arg(action).arg(folder).status();
    assert!(status.unwrap().success(), "put the folder that scripts/python-env prints on PATH");
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn weights_go_both_ways() -> Result<()> {
    tealight::manual_seed(0);
    let (folder, net) = (tempfile::tempdir()?, Net::new()?);
    let file = |name: &str| folder.path().join(format!("{name}.safetensors"));
    pytorch("write", folder.path());
    net.eval();
    let theirs = checkpoint::load_tensors(file("pytorch_outputs"))?;
    let x = &theirs["x"];
    for path in [file("from_pytorch"), folder.path().join("from_pytorch.pt")] {
        net.copy_from(&Net::new()?)?;
        net.load(path)?;
        assert_close("the outputs", &net.forward(x)?, &theirs["y"]);
    }

    net.train();
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    for _ in 0..5 {
        opt.step(&F::cross_entropy(&net.forward(x)?, &x.get_on_dim(1, 0)?)?.backward()?)?;
    }
    net.eval();
    net.save(file("from_tealight"))?;
    net.forward(x)?.save_safetensors("y", file("tealight_outputs"))?;
    pytorch("check", folder.path());
    Ok(())
}
