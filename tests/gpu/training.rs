//! Loaders, `fit`, optimizers and files, with a model on the device.

use crate::device::{assert_within, numbers};
use crate::{fails, gpu};
use tealight::data::{Loader, split_stratified};
use tealight::{Training, manual_seed, prelude::*, randint, randn};

fn net(device: &Device) -> Result<nn::Sequential> {
    manual_seed(0);
    let net = nn::Sequential::new()
        .add(nn::Linear::without_bias(3, 8)?)
        .add(nn::BatchNorm1d::new(8)?)
        .add(nn::Activation::Tanh)
        .add(nn::Linear::new(8, 2)?);
    net.to_device(device).map(|()| net)
}

#[test]
fn fit_brings_the_batches_to_the_model() -> Result<()> {
    manual_seed(0);
    let x = randn((24, 3))?;
    for (loss, y) in
        [(nn::Loss::CrossEntropy, randint(0, 2, 24)?), (nn::Loss::Mse, randn((24, 2))?)]
    {
        let validation = Some((x.clone(), y.clone()));
        let training =
            Training { loss, epochs: 3, validation, clip_norm: Some(0.1), ..Default::default() };
        let trained = |device| {
            let net = net(device)?;
            let mut opt = optim::AdamW::new(net.parameters(), 0.01)?;
            let mut loader = Loader::new(&x, &y, 8)?.shuffle();
            tealight::fit_loader(&net, &mut loader, &mut opt, &training, |_| Ok(()))?;
            tealight::fit(&net, &x, &y, &mut opt, &training, |_| Ok(()))?;
            net.state_dict()
        };
        let expected = trained(&Device::Cpu)?;
        for (name, own) in trained(gpu())? {
            assert_within(&name, &own, &expected[&name], 1e-4, 1e-5);
        }
    }
    Ok(())
}

#[test]
fn i32_labels_shuffle_and_split_on_either_side() -> Result<()> {
    let y = Tensor::from_iter((0..12).map(|row: i32| row % 2), &Device::Cpu)?;
    let x = y.to_dtype(DType::F32)?.unsqueeze(1)?.repeat((1, 3))?;
    let (far_x, far_y) = (x.to_device(gpu())?, y.to_device(gpu())?);
    for loader in [Loader::new(&x, &y, 5)?.to_device(gpu()), Loader::new(&far_x, &far_y, 5)?] {
        let (x, y) = loader.shuffle().next_batch()?;
        assert!(x.device().same_device(gpu()) && y.device().same_device(gpu()));
        assert_eq!(numbers(&x.get_on_dim(1, 0)?), numbers(&y));
        assert_within(
            "loss",
            &F::cross_entropy(&x, &y)?,
            &Tensor::new(3f32.ln(), gpu())?,
            1e-5,
            0.,
        );
    }
    let held = split_stratified(&far_x, &far_y, 0.5)?.validation.1;
    assert_eq!(held.sum_all()?.to_scalar::<i64>()?, 3);
    Ok(())
}

#[test]
fn tied_weights_load() -> Result<()> {
    #[derive(Module)]
    struct Tied {
        a: Parameter,
        b: Parameter,
    }
    let tied = || {
        let a = Parameter::new(randn(4)?.to_device(gpu())?)?;
        Ok::<_, tealight::Error>(Tied { b: a.clone(), a })
    };
    let (saved, loaded, file) = (tied()?, tied()?, tempfile::NamedTempFile::new()?);
    saved.save(file.path())?;
    loaded.load(file.path())?;
    assert_eq!(numbers(&loaded.b), numbers(&saved.a));
    let mut state = saved.state_dict()?;
    loaded.load_state_dict(&state)?;
    state.insert("b".into(), randn(4)?);
    fails(loaded.load_state_dict(&state), "are tied");
    Ok(())
}

#[test]
fn clipping_knows_norms_whose_squares_leave_f32() -> Result<()> {
    let weight = Parameter::new(Tensor::ones(4, DType::F32, gpu())?)?;
    let norm = |slope: f64| {
        let mut grads = (&*weight * slope)?.sum_all()?.backward()?;
        optim::clip_grad_norm(std::slice::from_ref(&weight), &mut grads, 1.)
    };
    for slope in [1e-30, 3., 1e30] {
        assert!((norm(slope)? / (2. * slope) - 1.).abs() < 1e-6);
    }
    fails(norm(f64::NAN), "diverged");
    Ok(())
}
