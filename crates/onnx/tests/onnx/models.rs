//! Whole models, on other inputs and at other sizes than their examples'.

#[path = "../../../../tests/sequences/bert.rs"]
mod bert;
#[path = "../../../../examples/char_gpt/model.rs"]
mod char_gpt;
#[path = "../../../../examples/common/hub.rs"]
mod hub;
#[path = "../../../../examples/fine_tune/resnet.rs"]
mod resnet;

use crate::runtimes::{for_onnx_runtime, in_both, leave, python, trials};
use tealight::perceptron::Perceptron;
use tealight::{manual_seed, mlp::Mlp, prelude::*, randint, randn};
use tealight_onnx::{Export, Model, export};

fn count(model: &Model, text: &str) -> usize {
    model.bytes().windows(text.len()).filter(|it| *it == text.as_bytes()).count()
}

fn with_free(
    net: &(impl Module + Forward),
    example: &Tensor,
    free: &[(usize, &str)],
) -> Result<Model> {
    Export::of(net).input("input", example, free).run(["output"], |x| Ok([net.forward(&x[0])?]))
}

#[test]
fn an_mlp_and_a_perceptron() -> anyhow::Result<()> {
    manual_seed(0);
    let inputs = [randn((1, 5))?, randn((7, 5))?];
    let net = Mlp::new(&[5, 16, 3], nn::Activation::Gelu)?;
    let model = export(&net, &randn((4, 5))?)?;
    assert_eq!(["Gemm", "Shape"].map(|it| count(&model, it)), [2, 0]);
    in_both("mlp", &model, &trials(&net, &inputs)?)?;
    let mut line = Perceptron::new(5)?;
    line.weights = Parameter::new(line.weights.randn_like(0., 1.)?)?;
    in_both("perceptron", &export(&line, &randn((4, 5))?)?, &trials(&line, &inputs)?)
}

#[test]
fn a_convnet_which_is_unchanged_afterwards() -> anyhow::Result<()> {
    manual_seed(0);
    let net = nn::Sequential::new()
        .add(nn::Conv2d::new(1, 8, 3)?.padding(1))
        .add(nn::BatchNorm2d::new(8)?)
        .add(nn::Activation::Relu)
        .add(nn::MaxPool2d::new(2)?)
        .add(nn::Flatten)
        .add(nn::Dropout::new(0.5)?)
        .add(nn::Linear::new(8 * 6 * 6, 10)?);
    let x = randn((4, 1, 12, 12))?;
    net.forward(&x)?;
    let (before, model) = (net.to_bytes()?, export(&net, &x)?);
    assert_eq!(net.to_bytes()?, before);
    assert!(!net.forward(&x)?.allclose(&net.forward(&x)?)?, "it still trains");
    // A name stands at its weight and at its one use.
    assert_eq!(["0.weight", "1.running_var", "num_batches"].map(|it| count(&model, it)), [2, 2, 0]);
    net.load_bytes(&before)?;
    in_both("convnet", &model, &trials(&net, &[randn((1, 1, 12, 12))?, randn((7, 1, 12, 12))?])?)
}

#[test]
fn the_character_gpt_with_a_free_length() -> anyhow::Result<()> {
    manual_seed(0);
    let (net, text) =
        (char_gpt::Gpt::new(65)?, |batch: usize, time: usize| randint(0, 65, (batch, time)));
    let model = with_free(&net, &text(1, char_gpt::CONTEXT)?, &[(0, "batch"), (1, "length")])?;
    let weights = net.parameters().iter().map(|it| 4 * it.elem_count()).sum::<usize>();
    assert!(
        model.bytes().len() < weights + 30_000,
        "the tied table has 33,000 bytes, and is there once"
    );
    in_both("gpt", &model, &trials(&net, &[text(1, 1)?, text(7, 13)?, text(2, 64)?])?)
}

#[derive(Module)]
struct UNet {
    first: nn::Conv2d,
    down: Vec<nn::Sequential>,
    up: nn::ConvTranspose2d,
    last: nn::Conv2d,
}

impl Forward for UNet {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let top = x.apply(&self.first)?;
        let middle = top.apply(&self.down[0])?;
        let middle = (middle.apply(&self.down[1])?.apply(&self.up)? + middle)?;
        let (_, _, height, width) = top.dims4()?;
        let wide = F::interpolate(&middle, (height, width), nn::Interpolation::Nearest)?;
        Tensor::cat(&[wide, top], 1)?.apply(&self.last)
    }
}

#[test]
fn a_unet_that_takes_only_some_sizes() -> Result<()> {
    manual_seed(0);
    let down = || {
        let net = nn::Sequential::new().add(nn::Conv2d::new(8, 8, 4)?.stride(2).padding(1));
        Result::<_>::Ok(net.add(nn::GroupNorm::new(2, 8)?).add(nn::Activation::Silu))
    };
    let net = UNet {
        first: nn::Conv2d::new(3, 8, 3)?.padding(1),
        down: vec![down()?, down()?],
        up: nn::ConvTranspose2d::new(8, 8, 2)?.stride(2),
        last: nn::Conv2d::new(16, 2, 1)?,
    };
    let model =
        with_free(&net, &randn((2, 3, 16, 16))?, &[(0, "batch"), (2, "height"), (3, "width")])?;
    for_onnx_runtime(
        "unet",
        &model,
        &trials(&net, &[randn((1, 3, 20, 44))?, randn((7, 3, 13, 21))?])?,
    )
}

#[test]
fn a_bidirectional_lstm_with_its_state() -> Result<()> {
    manual_seed(0);
    let net = nn::Lstm::new(6, 9)?.layers(2)?.bidirectional()?.batch_first();
    let run = |x: &[Tensor]| net.run(&x[0], None).map(|(y, (h, c))| [y, h, c]);
    let export = Export::of(&net).input("x", &randn((2, 5, 6))?, &[(0, "batch"), (1, "time")]);
    let model = export.run(["y", "h", "c"], run)?;
    assert_eq!(count(&model, "LSTM"), 4);
    let trial = |x: Tensor| run(std::slice::from_ref(&x)).map(|y| (vec![x], y.into()));
    for_onnx_runtime("lstm", &model, &[trial(randn((1, 1, 6))?)?, trial(randn((7, 11, 6))?)?])
}

#[test]
#[ignore = "needs Python with onnx and onnxruntime"]
fn resnet_18() -> Result<()> {
    manual_seed(0);
    let (net, folder) = (resnet::ResNet18::new(1000)?, tempfile::tempdir()?);
    net.forward(&randn((4, 3, 64, 64))?)?;
    let model =
        with_free(&net, &randn((1, 3, 64, 64))?, &[(0, "batch"), (2, "height"), (3, "width")])?;
    assert_eq!(["\x04Conv", "Shape"].map(|it| count(&model, it)), [20, 0]);
    let inputs = [randn((1, 3, 224, 224))?, randn((7, 3, 45, 71))?];
    leave(folder.path(), "resnet18", &model, &trials(&net, &inputs)?)?;
    assert!(python("check.py", folder.path()).starts_with("1 files, 2 trials"));

    let usual = folder.path().join("usual.onnx");
    export(&net, &inputs[0])?.save(&usual)?;
    assert!(python("race.py", &usual).contains("the same operators"));
    Ok(())
}

#[test]
#[ignore = "needs Python with onnx and onnxruntime, and downloads 90 MB from huggingface.co"]
fn minilm_with_its_mask() -> anyhow::Result<()> {
    manual_seed(0);
    let net = bert::Bert::load(&hub::fetch(
        "sentence-transformers/all-MiniLM-L6-v2",
        &["model.safetensors"],
    )?)?;
    let states = |x: &[Tensor]| net.states(&x[0], &x[1].eq(0)?);
    let inputs = |batch: usize, length: u32| {
        let lengths = randint(1, 1 + i64::from(length), (batch, 1))?;
        let mask = Tensor::arange(0, length, &Device::Cpu)?.broadcast_lt(&lengths)?;
        Result::<_>::Ok(vec![randint(1000, 30000, mask.shape())?, mask.to_dtype(DType::I64)?])
    };
    let (x, free, folder) = (inputs(2, 6)?, [(0, "batch"), (1, "length")], tempfile::tempdir()?);
    let export =
        Export::of(&net).input("input_ids", &x[0], &free).input("attention_mask", &x[1], &free);
    let model = export.run(["states"], |x| Ok([states(x)?]))?;
    let trial = |x: Vec<Tensor>| states(&x).map(|y| (x, vec![y]));
    leave(folder.path(), "minilm", &model, &[trial(inputs(1, 1)?)?, trial(inputs(7, 33)?)?])?;
    assert!(python("check.py", folder.path()).starts_with("1 files, 2 trials"));
    Ok(())
}
