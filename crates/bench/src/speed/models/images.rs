//! The convolutional networks. `peers/torch_images.py` and `peers/jax_images.py` have the same.

use super::{JAX, Model, PYTORCH, Task};
use tealight::nn::{Activation::Relu, Conv2d, Flatten, Linear, MaxPool2d, Sequential};
use tealight::{prelude::*, randint, randn};

pub const PEERS: &[&str] = &[PYTORCH, "PyTorch model, channels last", JAX];

pub const LENET: Model = Model {
    name: "lenet",
    net: lenet,
    batch: || batch([64, 1, 28, 28]),
    task: Task::Classify,
    peers: PEERS,
};
pub const CONVNET: Model = Model { name: "convnet", net: convnet, ..LENET };
pub const RESNET: Model =
    Model { name: "resnet", net: resnet, batch: || batch([32, 3, 32, 32]), ..LENET };

fn batch(dims: [usize; 4]) -> Result<(Tensor, Tensor)> {
    Ok((randn(&dims)?, randint(0, 10, dims[0])?))
}

pub fn lenet() -> Result<Sequential> {
    let net =
        Sequential::new().add(Conv2d::new(1, 6, 5)?.padding(2)).add(Relu).add(MaxPool2d::new(2)?);
    let net = net.add(Conv2d::new(6, 16, 5)?).add(Relu).add(MaxPool2d::new(2)?).add(Flatten);
    let net = net.add(Linear::new(400, 120)?).add(Relu).add(Linear::new(120, 84)?).add(Relu);
    Ok(net.add(Linear::new(84, 10)?))
}

fn convnet() -> Result<Sequential> {
    let net = Sequential::new().add(Conv2d::new(1, 32, 3)?).add(Relu);
    let net = net.add(Conv2d::new(32, 64, 3)?).add(Relu).add(MaxPool2d::new(2)?).add(Flatten);
    Ok(net.add(Linear::new(9216, 128)?).add(Relu).add(Linear::new(128, 10)?))
}

fn resnet() -> Result<Sequential> {
    let net = Sequential::new().add(normed(3, 16, 3, 1)?).add(Relu).add(Block::new(16, 16, 1)?);
    let net = net.add(Block::new(16, 32, 2)?).add(Block::new(32, 64, 2)?);
    Ok(net.add(nn::AdaptiveAvgPool2d::new(1)?).add(Flatten).add(Linear::new(64, 10)?))
}

pub fn normed(inputs: usize, outputs: usize, size: usize, stride: usize) -> Result<Sequential> {
    let conv = Conv2d::new(inputs, outputs, size)?.stride(stride).padding(size / 2).without_bias();
    Ok(Sequential::new().add(conv).add(nn::BatchNorm2d::new(outputs)?))
}

#[derive(Module)]
pub struct Block {
    first: Sequential,
    second: Sequential,
    shortcut: Sequential,
}

impl Block {
    pub fn new(inputs: usize, outputs: usize, stride: usize) -> Result<Self> {
        let shortcut =
            if stride > 1 { normed(inputs, outputs, 1, stride)? } else { Sequential::new() };
        Ok(Self {
            first: normed(inputs, outputs, 3, stride)?,
            second: normed(outputs, outputs, 3, 1)?,
            shortcut,
        })
    }
}

impl Forward for Block {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        (x.apply(&self.first)?.relu()?.apply(&self.second)? + x.apply(&self.shortcut)?)?.relu()
    }
}
