//! The training steps that are counted on the stand-in, and timed on a GPU.

#[path = "../../examples/fashion_cnn/model.rs"]
mod cnn;
#[path = "../../examples/char_gpt/model.rs"]
mod gpt;

use tealight::{data::random_shift, prelude::*, randint, randn};

const ALPHABET: usize = 65;

/// It trains on one batch, which is on the device, and gives the loss.
pub type Step = Box<dyn FnMut() -> Result<f32>>;

fn clipped<N: Module + 'static>(
    net: N,
    device: &Device,
    [x, y]: [Tensor; 2],
    loss: impl Fn(&N, &Tensor, &Tensor) -> Result<Tensor> + 'static,
) -> Result<Step> {
    net.to_device(device)?;
    let (x, y, parameters) = (x.to_device(device)?, y.to_device(device)?, net.parameters());
    let mut opt = optim::AdamW::new(net.parameters(), 1e-3)?;
    Ok(Box::new(move || {
        let loss = loss(&net, &x, &y)?;
        let mut grads = loss.backward()?;
        optim::clip_grad_norm(&parameters, &mut grads, 1.)?;
        opt.step(&grads)?;
        loss.to_scalar()
    }))
}

/// The labels are `i64`, which take more checking than `u32`, since they may be -100.
fn text(rows: usize) -> Result<[Tensor; 2]> {
    let codes = || randint(0, ALPHABET as i64, (rows, gpt::CONTEXT));
    Ok([codes()?, codes()?.flatten_all()?])
}

pub fn char_gpt(device: &Device) -> Result<Step> {
    clipped(gpt::Gpt::new(ALPHABET)?, device, text(12)?, |net, x, y| {
        F::cross_entropy(&net.forward(x)?.flatten_to(1)?, y)
    })
}

pub fn fashion_cnn(device: &Device) -> Result<Step> {
    let criterion = nn::Loss::CrossEntropy.with().label_smoothing(0.1);
    let batch = [randn((64, 1, 28, 28))?, randint(0, 10, 64)?];
    clipped(cnn::Net::new()?, device, batch, move |net, x, y| {
        criterion.forward(&net.forward(&random_shift(x, 1)?)?, y)
    })
}

/// `middle`, between an embedding and a score for each character.
fn language_model(
    device: &Device,
    (rows, width): (usize, usize),
    middle: nn::Sequential,
) -> Result<Step> {
    let net = nn::Sequential::new()
        .add(nn::Embedding::new(ALPHABET, width)?)
        .add(middle)
        .add(nn::Dropout::new(0.1)?)
        .add(nn::Linear::new(width, ALPHABET)?);
    clipped(net, device, text(rows)?, |net, x, y| {
        F::cross_entropy(&net.forward(x)?.flatten_to(1)?, y)
    })
}

pub fn lstm(device: &Device) -> Result<Step> {
    let lstm = nn::Lstm::new(64, 64)?.batch_first().layers(2)?.dropout(0.2)?;
    language_model(device, (32, 64), nn::Sequential::new().add(lstm))
}

/// `char_gpt` has no dropout, and each of these layers has four.
pub fn encoder(device: &Device) -> Result<Step> {
    let layers = (0..4).try_fold(nn::Sequential::new(), |layers, _| {
        nn::TransformerEncoderLayer::new(32, 4, 64).map(|layer| layers.add(layer.batch_first()))
    });
    language_model(device, (4, 32), layers?)
}
