//! Every layer, with each size free that it allows.

use crate::runtimes::{for_onnx_runtime, trials};
use tealight::nn::{Activation, Mask};
use tealight::{autograd::grad, prelude::*, randint, randn};
use tealight_onnx::Export;

/// It is tried at two other sizes than `dims`, among them a batch of 1 and odd sizes that no trace has.
fn layer(name: &str, net: impl Module + Forward, dims: &[usize], free: &[usize]) -> Result<()> {
    // Norms start as no change, which would hide mistakes.
    let mut state = net.state_dict()?;
    for x in state.values_mut().filter(|x| x.dtype().is_float()) {
        *x = (&*x + x.rand_like(0., 0.2))?;
    }
    net.load_state_dict(&state)?;
    let (labels, example) =
        (Vec::from_iter(free.iter().map(|&dim| (dim, ["a", "b", "c", "d"][dim]))), randn(dims)?);
    let model =
        Export::of(&net).input("x", &example, &labels).run(["y"], |x| Ok([net.forward(&x[0])?]))?;
    let sized = |first, others| {
        let size = |dim: usize| {
            if !free.contains(&dim) {
                dims[dim]
            } else if dim == 0 {
                first
            } else {
                others + 2 * dim
            }
        };
        randn(Vec::from_iter((0..dims.len()).map(size)))
    };
    for_onnx_runtime(name, &model, &trials(&net, &[example, sized(1, 9)?, sized(7, 10)?])?)
}

const IMAGE: &[usize] = &[2, 4, 8, 6];
const SIGNAL: &[usize] = &[2, 4, 8];

#[test]
fn dense_layers() -> Result<()> {
    layer("Linear", nn::Linear::new(4, 3)?, &[2, 4], &[0])?;
    layer("Linear_stack", nn::Linear::without_bias(8, 3)?, SIGNAL, &[0, 1])?;
    layer("Flatten", nn::Flatten, IMAGE, &[0, 2])?;
    layer("Identity", nn::Identity, SIGNAL, &[0])?;
    layer("Dropout", nn::Dropout::new(0.5)?, SIGNAL, &[0])?;
    layer("LayerNorm", nn::LayerNorm::new((4, 8))?, SIGNAL, &[0])?;
    layer("LayerNorm_without_bias", nn::LayerNorm::without_bias(8)?, SIGNAL, &[0, 1])?;
    layer("RmsNorm", nn::RmsNorm::new(8)?, SIGNAL, &[0, 1])?;
    layer("BatchNorm1d", nn::BatchNorm1d::new(4)?, &[2, 4], &[0])?;
    layer("PRelu", nn::PRelu::new(4)?, IMAGE, &[0, 3])?;
    use Activation::*;
    [Relu, LeakyRelu(0.1), Elu(1.5), Tanh, Sigmoid, Silu, Gelu, Softplus]
        .into_iter()
        .try_for_each(|it| layer(&format!("Activation_{}", it.name()), it, &[2, 4], &[0]))?;
    let (table, ids) = (nn::Embedding::new(9, 3)?.padding_idx(0)?, randint(0, 9, (2, 5))?);
    let hot = |ids: &Tensor| F::one_hot(ids, 9);
    let model =
        Export::of(&table).input("x", &ids, &[(0, "batch")]).run(["y"], |x| Ok([hot(&x[0])?]))?;
    for_onnx_runtime("one_hot", &model, &[(vec![ids.clone()], vec![hot(&ids)?])])?;
    let model = tealight_onnx::export(&table, &ids)?;
    for_onnx_runtime("Embedding", &model, &trials(&table, &[randint(0, 9, (7, 5))?])?)
}

#[test]
fn image_layers() -> Result<()> {
    let (all, batch) = (&[0, 2, 3], &[0]);
    layer("Conv1d", nn::Conv1d::new(4, 3, 3)?.stride(2).padding(1).dilation(2), SIGNAL, &[0, 2])?;
    layer(
        "Conv2d",
        nn::Conv2d::grouped(4, 6, (3, 2), 2)?.stride((2, 1)).padding((1, 2)),
        IMAGE,
        all,
    )?;
    layer("ConvTranspose1d", nn::ConvTranspose1d::new(4, 3, 3)?.stride(2), SIGNAL, &[0, 2])?;
    let spreading =
        nn::ConvTranspose2d::grouped(4, 2, 3, 2)?.stride(2).padding(1).output_padding((1, 0));
    layer("ConvTranspose2d", spreading, IMAGE, all)?;
    layer("MaxPool1d", nn::MaxPool1d::new(2)?, SIGNAL, &[0, 2])?;
    layer("MaxPool2d", nn::MaxPool2d::new(3)?.stride(2).padding(1), IMAGE, all)?;
    layer("AvgPool1d", nn::AvgPool1d::new(2)?, SIGNAL, &[0, 2])?;
    layer("AvgPool2d", nn::AvgPool2d::new(3)?.stride(2).padding(1), IMAGE, all)?;
    layer("AdaptiveAvgPool1d", nn::AdaptiveAvgPool1d::new(3)?, SIGNAL, batch)?;
    layer("AdaptiveAvgPool2d", nn::AdaptiveAvgPool2d::new((3, 2))?, IMAGE, batch)?;
    layer("AdaptiveAvgPool2d_whole", nn::AdaptiveAvgPool2d::new(1)?, IMAGE, all)?;
    layer("Upsample", nn::Upsample::new(3)?, IMAGE, all)?;
    layer("Upsample_signal", nn::Upsample::new(2)?, SIGNAL, &[0, 2])?;
    layer("Upsample_bilinear", nn::Upsample::new(2)?.bilinear(), IMAGE, all)?;
    layer("Upsample_fraction", nn::Upsample::new(1.3)?.bilinear(), IMAGE, batch)?;
    layer("Upsample_to", nn::Upsample::to_size((21, 9))?, IMAGE, all)?;
    layer("Upsample_corners", nn::Upsample::to_size((5, 9))?.align_corners(), IMAGE, all)?;
    layer("BatchNorm2d", nn::BatchNorm2d::new(4)?, IMAGE, all)?;
    layer("GroupNorm", nn::GroupNorm::new(2, 4)?, IMAGE, all)?;
    layer("InstanceNorm2d", nn::InstanceNorm2d::new(4)?.affine()?, IMAGE, all)?;
    layer("Dropout2d", nn::Dropout2d::new(0.5)?, IMAGE, all)
}

#[test]
fn sequence_layers() -> Result<()> {
    let both = &[0, 1];
    layer("Rnn", nn::Rnn::new(8, 5)?, SIGNAL, both)?;
    layer("Rnn_relu", nn::Rnn::new(8, 5)?.relu().without_bias(), SIGNAL, both)?;
    layer("Gru", nn::Gru::new(8, 5)?.layers(2)?.bidirectional()?, SIGNAL, both)?;
    layer("Lstm", nn::Lstm::new(8, 5)?.batch_first(), SIGNAL, both)?;
    layer("MultiheadAttention", nn::MultiheadAttention::new(8, 2)?, SIGNAL, both)?;
    layer(
        "TransformerEncoderLayer",
        nn::TransformerEncoderLayer::new(8, 2, 16)?.batch_first(),
        SIGNAL,
        both,
    )?;

    let decoder = nn::TransformerDecoderLayer::new(8, 2, 16)?.batch_first();
    let decode = |x: &[Tensor]| decoder.masked(&x[0], &x[1], Mask::Causal, Mask::Padding(&x[2]));
    let inputs = |batch, queries, keys| {
        Result::<_>::Ok(vec![
            randn((batch, queries, 8))?,
            randn((batch, keys, 8))?,
            randn((batch, keys))?.gt(0)?,
        ])
    };
    let (x, memory) = (inputs(2, 4, 4)?, &[(0, "batch"), (1, "keys")]);
    let export = Export::of(&decoder).input("x", &x[0], &[(0, "batch"), (1, "queries")]);
    let model = export
        .input("memory", &x[1], memory)
        .input("padding", &x[2], memory)
        .run(["y"], |x| Ok([decode(x)?]))?;
    decoder.eval();
    let trial = |x: Vec<Tensor>| decode(&x).map(|y| (x, vec![y]));
    for_onnx_runtime(
        "TransformerDecoderLayer",
        &model,
        &[trial(inputs(1, 1, 9)?)?, trial(inputs(7, 10, 1)?)?],
    )
}

#[test]
fn a_gradient_within_a_model() -> Result<()> {
    let energy = tealight::mlp::Mlp::new(&[3, 8, 1], Activation::Silu)?;
    let force = |x: &Tensor| {
        grad(
            |x| {
                (energy.forward(x)? + x.sqr()?.sum_keepdim(1) + x.sin()?.sum_keepdim(1)?)?.sum_all()
            },
            x,
        )
    };
    let model = Export::of(&energy)
        .input("x", &randn((2, 3))?, &[(0, "batch")])
        .run(["force"], |x| Ok([force(&x[0])?]))?;
    let x = randn((7, 3))?;
    for_onnx_runtime("force", &model, &[(vec![x.clone()], vec![force(&x)?])])
}
