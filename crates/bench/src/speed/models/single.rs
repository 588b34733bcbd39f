//! Networks that take one input at a time, in evaluation mode. The peers have them beside the others.

use super::images::{Block, lenet, normed};
use super::{JAX, Model, PYTORCH, Task};
use tealight::nn::{Activation::Relu, Sequential};
use tealight::{prelude::*, randn};

const ONNX: &str = "ONNX Runtime model";

pub const LENET: Model = Model {
    name: "lenet-1",
    net: lenet,
    batch: || input(&[1, 1, 28, 28]),
    task: Task::Infer,
    peers: &[ONNX, PYTORCH, "PyTorch model, channels last", JAX],
};
pub const RESNET: Model =
    Model { name: "resnet18-1", net: resnet18, batch: || input(&[1, 3, 224, 224]), ..LENET };
pub const ENCODER: Model = Model {
    name: "encoder-1",
    net: encoder,
    batch: || input(&[1, 24, 384]),
    task: Task::Infer,
    peers: &[ONNX, PYTORCH, JAX],
};

/// With a target that nothing reads.
fn input(dims: &[usize]) -> Result<(Tensor, Tensor)> {
    Ok((randn(dims)?, randn(1)?))
}

fn resnet18() -> Result<Sequential> {
    let mut net = Sequential::new().add(normed(3, 64, 7, 2)?).add(Relu);
    net = net.add(nn::MaxPool2d::new(3)?.stride(2).padding(1));
    for (inputs, outputs) in [(64, 64), (64, 128), (128, 256), (256, 512)] {
        net = net.add(Block::new(inputs, outputs, outputs / inputs)?);
        net = net.add(Block::new(outputs, outputs, 1)?);
    }
    Ok(net.add(nn::AdaptiveAvgPool2d::new(1)?).add(nn::Flatten).add(nn::Linear::new(512, 1000)?))
}

fn encoder() -> Result<Sequential> {
    let mut net = Sequential::new();
    for _ in 0..6 {
        let layer = nn::TransformerEncoderLayer::new(384, 12, 1536)?;
        net = net.add(layer.activation(nn::Activation::Gelu).batch_first());
    }
    Ok(net)
}
