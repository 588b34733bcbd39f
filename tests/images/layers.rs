//! Every image layer against the sweep that `record.py` recorded from PyTorch.

use crate::device::{DEVICE, assert_within, dtypes, numbers as values};
use tealight::nn::{Activation, Interpolation, Sequential};
use tealight::{Buffer, autograd::gradient, checkpoint, prelude::*, randn};

const FOLDS: usize = 13;

fn formula(index: usize, seed: usize) -> f64 {
    let k = (index + 1000 * seed) as u64;
    ((k * k % 65521 * 40503 + k * 12345) % 65521) as f64 / 32768. - 1.
}

fn numbers(dims: &[usize], seed: usize, dtype: DType) -> Result<Tensor> {
    let all = (0..dims.iter().product()).map(|index| formula(index, seed));
    Tensor::from_iter(all, &Device::Cpu)?.reshape(dims)?.to_dtype(dtype)?.to_device(&DEVICE)
}

/// Compares `own` with its recorded sums. Their rounding grows with the root of their terms' squares.
fn assert_folds_to(what: &str, own: &Tensor, expected: &[f64]) {
    let (mut sums, mut squares) = ([0.; FOLDS], 0.);
    for (index, value) in values(own).into_iter().enumerate() {
        sums[index % FOLDS] += value * formula(index, 99);
        squares += value * value;
    }
    let scale = if own.dtype() == DType::F64 { 1e-6 } else { 1. };
    let tolerance = scale * (1e-6 + 2e-5 * (squares / FOLDS.min(own.elem_count()) as f64).sqrt());
    let near =
        sums.iter().zip(expected).all(|(sum, &expected)| (sum - expected).abs() <= tolerance);
    assert!(near, "{what}: {sums:?} is not {expected:?}");
}

fn build(kind: &str, s: &[usize]) -> Result<Sequential> {
    let (net, one, two) = (Sequential::new(), |at: usize| s[at], |at: usize| (s[at], s[at + 1]));
    macro_rules! convolution {
        ($layer:ident, $size:ident, $axes:literal $(, $extra:ident)?) => {{
            let size = |nth: usize| $size(4 + $axes * nth);
            let layer = nn::$layer::grouped(s[0], s[1], size(0), s[2])?.stride(size(1));
            let layer = layer.padding(size(2)).dilation(size(3))$(.$extra(size(4)))?;
            net.add(if s[3] == 0 { layer.without_bias() } else { layer })
        }};
    }
    let mode = |layer: nn::Upsample| match s[s.len() - 1] {
        0 => layer,
        1 => layer.bilinear(),
        _ => layer.align_corners(),
    };
    let net = match kind {
        "Conv1d" => convolution!(Conv1d, one, 1),
        "Conv2d" => convolution!(Conv2d, two, 2),
        "ConvTranspose1d" => convolution!(ConvTranspose1d, one, 1, output_padding),
        "ConvTranspose2d" => convolution!(ConvTranspose2d, two, 2, output_padding),
        "MaxPool1d" => net.add(nn::MaxPool1d::new(s[0])?.stride(s[1]).padding(s[2])),
        "AvgPool1d" => net.add(nn::AvgPool1d::new(s[0])?.stride(s[1]).padding(s[2])),
        "MaxPool2d" => net.add(nn::MaxPool2d::new(two(0))?.stride(two(2)).padding(two(4))),
        "AvgPool2d" => net.add(nn::AvgPool2d::new(two(0))?.stride(two(2)).padding(two(4))),
        "AdaptiveAvgPool1d" => net.add(nn::AdaptiveAvgPool1d::new(s[0])?),
        "AdaptiveAvgPool2d" => net.add(nn::AdaptiveAvgPool2d::new(two(0))?),
        "Upsample" => net.add(mode(nn::Upsample::new(s[0] as f64 / 10.)?)),
        "UpsampleTo" => net.add(mode(nn::Upsample::to_size(two(0))?)),
        "BatchNorm1d" => net.add(nn::BatchNorm1d::new(s[0])?),
        "BatchNorm2d" => net.add(nn::BatchNorm2d::new(s[0])?),
        "GroupNorm" => net.add(nn::GroupNorm::new(s[0], s[1])?),
        "critic" => {
            let net =
                net.add(nn::Conv2d::new(3, 16, 3)?.padding(1)).add(Activation::LeakyRelu(0.2));
            let net = net
                .add(nn::MaxPool2d::new(3)?.stride(2).padding(1))
                .add(nn::Conv2d::new(16, 5, 2)?);
            net.add(nn::GroupNorm::new(1, 5)?)
                .add(Activation::Tanh)
                .add(nn::AvgPool2d::new(2)?)
                .add(nn::Flatten)
        }
        _ => panic!("{kind} was recorded, but is not built"),
    };
    if kind.starts_with("BatchNorm") && s[1] == 0 {
        net.eval();
    }
    Ok(net)
}

fn check(key: &str, expected: &[Vec<f64>], dtype: DType, channels_last: bool) -> Result<()> {
    let list = |text: &str| {
        Vec::from_iter(text.split([',', ' ', ']']).filter_map(|it| it.parse::<usize>().ok()))
    };
    let [kind, dims, settings] = key.split('[').collect::<Vec<_>>()[..] else { panic!("{key}") };
    let layer = build(kind, &list(settings))?;
    layer.to_dtype(dtype).and_then(|()| layer.to_device(&DEVICE))?;
    let mut state = layer.state_dict()?;
    for (seed, (name, value)) in
        (1..).zip(&mut state).filter(|(_, (_, value))| value.dtype().is_float())
    {
        *value = (numbers(value.dims(), seed, dtype)?
            + if name.ends_with("running_var") { 1.5 } else { 0. })?;
    }
    layer.load_state_dict(&state)?;
    let (x, last) = (numbers(&list(dims), 0, dtype)?, list(dims).len() - 1);
    let order = |first: &[usize], middle: std::ops::Range<usize>, end: &[usize]| {
        [first, &Vec::from_iter(middle), end].concat()
    };
    let turned = x.permute(order(&[0], 2..last + 1, &[1]))?.contiguous()?.permute(order(
        &[0, last],
        1..last,
        &[],
    ))?;
    let x = if channels_last { turned } else { x }.with_grad()?;
    let mut parameters = layer.named_parameters();
    parameters.sort_by(|a, b| a.0.cmp(&b.0));
    let leaves = Vec::from_iter(
        [("the input", &x)]
            .into_iter()
            .chain(parameters.iter().map(|(name, it)| (&name[..], &**it))),
    );

    let y = layer.forward(&x)?;
    let loss = (y.sqr()? * numbers(y.dims(), 50, dtype)?)?.sum_all()?;
    let shape = Tensor::from_iter(y.dims().iter().map(|&len| len as u32), &Device::Cpu)?;
    let mut results = vec![("the output".to_owned(), y), ("its shape".into(), shape)];
    results.extend(layer.state_dict()?);
    for (what, loss) in
        [("the loss", &loss), ("the penalty", &gradient(&loss, &x)?.sqr()?.sum_all()?)]
    {
        let grads = loss.backward_retaining()?;
        for (name, leaf) in &leaves {
            results.push((
                format!("the gradient of {what} for {name}"),
                grads.get(leaf).expect(name).clone(),
            ));
        }
    }
    assert_eq!(results.len(), expected.len(), "{key}");
    for ((what, own), expected) in results.iter().zip(expected) {
        assert_folds_to(
            &format!("{key} in {dtype:?}, channels last {channels_last}: {what}"),
            own,
            expected,
        );
    }
    Ok(())
}

#[test]
fn each_layer_matches_pytorch_to_the_second_derivative() -> Result<()> {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/images/recorded.safetensors");
    let recorded = checkpoint::load_tensors(
        std::env::var("TEALIGHT_TEST_IMAGES").unwrap_or(committed.into()),
    )?;
    assert!(recorded.len() > 100);
    for (key, expected) in recorded {
        for (dtype, channels_last) in
            dtypes().iter().map(|&dtype| (dtype, false)).chain([(DType::F32, true)])
        {
            check(&key, &expected.to_vec2()?, dtype, channels_last)
                .unwrap_or_else(|fault| panic!("{key}: {fault}"));
        }
    }
    Ok(())
}

#[test]
fn the_functions_take_pytorchs_arguments_in_its_order() -> Result<()> {
    let (x, signal) = (randn((2, 4, 7, 9))?, randn((2, 4, 9))?);
    let same = |own: Result<Tensor>, layer: &dyn Forward, x: &Tensor| {
        own.and_then(|own| layer.forward(x).map(|y| assert_within("F", &own, &y, 0., 0.)))
    };
    let it = nn::Conv2d::grouped(4, 6, 3, 2)?.stride((1, 2)).padding(3).dilation((2, 1));
    same(F::conv2d(&x, &it.weight, it.bias.as_deref(), (1, 2), 3, (2, 1), 2), &it, &x)?;
    let it = nn::Conv1d::grouped(4, 8, 2, 4)?.stride(2).padding(1).dilation(3);
    same(F::conv1d(&signal, &it.weight, it.bias.as_deref(), 2, 1, 3, 4), &it, &signal)?;
    let it = nn::ConvTranspose2d::grouped(4, 6, 3, 2)?.stride(3).output_padding(1).dilation(4);
    same(F::conv_transpose2d(&x, &it.weight, it.bias.as_deref(), 3, 0, 1, 2, 4), &it, &x)?;
    let it = nn::ConvTranspose1d::grouped(4, 6, 3, 2)?.stride(3).output_padding(1).dilation(4);
    same(
        F::conv_transpose1d(&signal, &it.weight, it.bias.as_deref(), 3, 0, 1, 2, 4),
        &it,
        &signal,
    )?;
    same(F::max_pool2d(&x, 3, 2, 1), &nn::MaxPool2d::new(3)?.stride(2).padding(1), &x)?;
    same(F::avg_pool2d(&x, 3, 2, 1), &nn::AvgPool2d::new(3)?.stride(2).padding(1), &x)?;
    same(F::max_pool1d(&signal, 3, 2, 1), &nn::MaxPool1d::new(3)?.stride(2).padding(1), &signal)?;
    same(F::avg_pool1d(&signal, 3, 2, 1), &nn::AvgPool1d::new(3)?.stride(2).padding(1), &signal)?;
    same(F::adaptive_avg_pool2d(&x, (2, 3)), &nn::AdaptiveAvgPool2d::new((2, 3))?, &x)?;
    same(F::adaptive_avg_pool1d(&signal, 2), &nn::AdaptiveAvgPool1d::new(2)?, &signal)?;
    same(
        F::interpolate(&x, (3, 20), Interpolation::Bilinear),
        &nn::Upsample::to_size((3, 20))?.bilinear(),
        &x,
    )?;
    same(F::group_norm(&x, 2, None, None, 1e-5), &nn::GroupNorm::new(2, 4)?, &x)?;
    let (norm, zeros) = (nn::BatchNorm2d::new(4)?, Tensor::zeros(4, DType::F32, &Device::Cpu)?);
    let (mean, variance) = (Buffer::new(zeros.clone())?, Buffer::new(zeros.ones_like()?)?);
    for training in [true, false] {
        same(
            F::batch_norm(&x, Some((&mean, &variance)), None, None, training, 0.1, 1e-5),
            &norm,
            &x,
        )?;
        norm.eval();
    }
    Ok(())
}

#[test]
fn a_constant_is_normalised_to_zero() -> Result<()> {
    for &dtype in dtypes() {
        let x =
            Tensor::full(2019.7f32, (16, 4, 250), &Device::Cpu)?.to_dtype(dtype)?.contiguous()?;
        for layer in [
            Sequential::new().add(nn::BatchNorm1d::new(4)?),
            Sequential::new().add(nn::GroupNorm::new(2, 4)?),
        ] {
            layer.to_dtype(dtype)?;
            assert!(values(&layer.forward(&x)?).iter().all(|y| y.abs() < 1e-9));
        }
    }
    Ok(())
}

#[test]
fn empty_batches_and_half_precision_go_through() -> Result<()> {
    let net = build("critic", &[])?;
    let x = randn((2, 3, 11, 9))?;
    assert_eq!(net.forward(&x.narrow(0, 0, 0)?)?.dims(), [0, 20]);
    net.to_dtype(DType::F16)?;
    let x = x.to_dtype(DType::F16)?.with_grad()?;
    let y = net.forward(&x)?;
    assert_eq!(y.sum_all()?.backward()?.get(&x).map(Tensor::dtype), Some(DType::F16));
    net.to_dtype(DType::F32)?;
    assert_within("f16", &y, &net.forward(&x.to_dtype(DType::F32)?)?, 0., 1e-2);
    Ok(())
}

#[test]
fn dropout2d_drops_whole_channels_and_only_in_training() -> Result<()> {
    let (layer, ones) =
        (nn::Dropout2d::new(0.75)?, Tensor::ones((40, 50, 2, 3), DType::F32, &Device::Cpu)?);
    tealight::manual_seed(0);
    let y = values(&layer.forward(&ones)?);
    assert!(y.chunks(6).all(|channel| channel == [0.; 6] || channel == [4.; 6]));
    assert!((y.iter().sum::<f64>() / 12_000. - 1.).abs() < 0.16, "four standard errors");
    layer.eval();
    assert_eq!(values(&layer.forward(&ones)?), values(&ones));
    Ok(())
}

#[test]
fn first_weights_are_within_pytorchs_bounds() -> Result<()> {
    let (plain, transposed) =
        (nn::Conv2d::grouped(8, 400, (2, 3), 2)?, nn::ConvTranspose2d::grouped(8, 400, (2, 3), 2)?);
    assert_eq!(
        (plain.weight.dims(), transposed.weight.dims()),
        (&[400, 4, 2, 3][..], &[8, 200, 2, 3][..])
    );
    for (layer, fan_in) in [(plain.parameters(), 24f64), (transposed.parameters(), 1200.)] {
        for parameter in layer {
            let share = values(&parameter.abs()?.max_all()?)[0] * fan_in.sqrt();
            assert!((0.9..1.0001).contains(&share), "{share}");
        }
    }
    Ok(())
}
