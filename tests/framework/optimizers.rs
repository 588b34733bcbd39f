use crate::{fails, largest_gap, nudge, weights};
use tealight::{manual_seed, mlp::Mlp, perceptron::Perceptron, prelude::*, randn};

fn net(hidden: usize) -> Result<Mlp> {
    manual_seed(0);
    Mlp::new(&[3, hidden, 2], nn::Activation::Tanh)
}

#[test]
fn a_frozen_layer_escapes_weight_decay_and_trains_again_later() -> Result<()> {
    for compiled in [false, true] {
        let (net, x, y) = (net(4)?, randn((5, 3))?, randn((5, 2))?);
        let [first, last] = net.layers() else { unreachable!() };
        let (before, last_before) = (weights(first), weights(last));
        first.freeze();
        let mut opt = optim::AdamW::new(net.parameters(), 0.1)?.weight_decay(0.5);
        let mut step = net.compile(nn::Loss::Mse)?;
        let mut train = || match compiled {
            true => step.run(&x, &y, &mut opt).map(drop),
            false => nudge(&net, &x, &mut opt),
        };
        train()?;
        assert!(weights(first) == before && weights(last) != last_before);
        first.unfreeze();
        train()?;
        assert!(weights(first).iter().zip(&before).all(|(now, then)| now != then));
    }
    Ok(())
}

#[test]
fn a_missing_gradient_is_named_and_nothing_moves() -> Result<()> {
    let (both, x) = ((net(4)?, nn::Linear::new(2, 2)?), randn((5, 3))?);
    let (before, mut opt) = (weights(&both), optim::Sgd::new(both.parameters(), 0.1)?);
    fails(nudge(&both.0, &x, &mut opt), &["1.weight", "1.bias", "allow_unused"]);
    assert_eq!(weights(&both), before);
    nudge(&both.0, &x, &mut opt.allow_unused())?;
    assert_ne!(weights(&both), before);
    Ok(())
}

#[test]
fn an_optimizer_cannot_train_a_perceptron() -> Result<()> {
    let perceptron = Perceptron::new(2)?;
    let mut opt = optim::Sgd::new(perceptron.parameters(), 0.1)?;
    fails(nudge(&perceptron, &randn((4, 2))?, &mut opt), &["not tracked"]);
    Ok(())
}

#[test]
fn bad_settings_are_refused() -> Result<()> {
    let (net, x) = (net(4)?, randn((5, 3))?);
    let (before, p) = (weights(&net), || net.parameters());
    for lr in [-0.1, f64::NAN, f64::INFINITY] {
        fails(optim::Adam::new(p(), lr), &["learning rate", &lr.to_string()]);
        fails(optim::Adam::new(p(), 0.1)?.set_lr(lr), &["learning rate"]);
    }
    fails(nudge(&net, &x, &mut optim::Adam::new(p(), 0.1)?.betas(0.9, 1.)), &["betas"]);
    fails(nudge(&net, &x, &mut optim::Sgd::new(p(), 0.1)?.momentum(-1.)), &["momentum is -1"]);
    fails(nudge(&net, &x, &mut optim::Sgd::new(p(), 0.1)?.nesterov(true)), &["momentum"]);
    fails(nudge(&net, &x, &mut optim::Adadelta::new(p(), 1.)?.rho(1.5)), &["rho is 1.5"]);
    let again = optim::Sgd::new(p().split_off(3), 0.1)?;
    fails(optim::Sgd::new(p(), 0.1)?.group(again), &["2.bias", "two groups"]);
    assert_eq!(weights(&net), before);
    Ok(())
}

#[test]
fn a_saved_optimizer_carries_on_and_a_foreign_one_changes_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    let (first, second, x) = (net(4)?, net(4)?, randn((5, 3))?);
    let mut opt = optim::Adam::new(first.parameters(), 0.1)?.betas(0.5, 0.6);
    nudge(&first, &x, &mut opt)?;
    opt.save(path("own"))?;
    second.load_state_dict(&first.state_dict()?)?;
    let mut loaded = optim::Adam::new(second.parameters(), 7.)?;
    loaded.load(path("own"))?;

    optim::Adam::new(net(5)?.parameters(), 1.)?.save(path("wider"))?;
    optim::AdamW::new(net(4)?.parameters(), 1.)?.save(path("kind"))?;
    first.save(path("weights"))?;
    fails(loaded.load(path("wider")), &["0.weight", "[5, 3]", "[4, 3]"]);
    fails(loaded.load(path("kind")), &["\"AdamW\"", "\"Adam\""]);
    fails(loaded.load(path("weights")), &["weights file"]);

    nudge(&first, &x, &mut opt)?;
    nudge(&second, &x, &mut loaded)?;
    assert_eq!(weights(&first), weights(&second));
    Ok(())
}

#[test]
fn the_state_follows_a_model_to_another_dtype_and_back() -> Result<()> {
    let train = |dtypes: [DType; 3]| {
        let net = net(5)?;
        let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
        for dtype in dtypes.into_iter().flat_map(|dtype| [dtype; 3]) {
            net.to_dtype(dtype)?;
            nudge(&net, &randn((8, 3))?.to_dtype(dtype)?, &mut opt)?;
        }
        Result::<_>::Ok(weights(&net))
    };
    let (moved, plain) = (train([DType::F32, DType::F64, DType::F32])?, train([DType::F64; 3])?);
    assert!(largest_gap(&moved, &plain) < 1e-5);
    Ok(())
}

#[test]
fn with_everything_frozen_a_step_and_a_fit_are_errors() -> Result<()> {
    let (net, x, y) = (net(4)?, randn((5, 3))?, crate::labels(5, 2)?);
    let mut opt = optim::Adam::new(net.parameters(), 0.1)?;
    net.freeze();
    fails(nudge(&net, &x.with_grad()?, &mut opt), &["frozen", "0.weight", "unfreeze"]);
    fails(net.fit(&x, &y, &mut opt, &Default::default(), |_| Ok(())), &["frozen", "unfreeze"]);
    Ok(())
}

#[test]
fn half_precision_weights_are_updated_in_f32_and_resume() -> Result<()> {
    let train = |dtype, reload| {
        let net = net(5)?;
        net.to_dtype(dtype)?;
        let mut opt = optim::Adam::new(net.parameters(), 0.02)?;
        // Gradients this small have squares that f16 cannot hold.
        for _ in 0..5 {
            let loss = net
                .parameters()
                .iter()
                .try_fold(Tensor::zeros((), dtype, &Device::Cpu)?, |sum, p| sum + p.sum_all());
            opt.step(&(loss? * 1e-4)?.backward()?)?;
            if reload {
                opt.load_bytes(&opt.to_bytes()?)?;
            }
        }
        Result::<_>::Ok(weights(&net))
    };
    let expected = Vec::from_iter(weights(&net(5)?).iter().map(|weight| weight - 0.1));
    for (dtype, error) in [(DType::F16, 2e-3), (DType::BF16, 1e-2)] {
        assert!(largest_gap(&train(dtype, false)?, &expected) < error, "{dtype:?}");
        assert_eq!(train(dtype, true)?, train(dtype, false)?);
    }
    Ok(())
}

#[test]
fn a_gradient_may_be_the_weight_itself() -> Result<()> {
    let weight = Parameter::new(Tensor::new(&[2f32, 4.], &Device::Cpu)?)?;
    let mut grads = tealight::Gradients::default();
    grads.insert(&weight, weight.detach());
    optim::Sgd::new([weight.clone()], 0.25)?.step(&grads)?;
    assert_eq!(weights(&weight), [1.5, 3.]);
    Ok(())
}

#[test]
fn amsgrad_can_differ_by_group_and_change_in_a_run_and_a_file_restores_it() -> Result<()> {
    let (net, x) = (net(4)?, randn((5, 3))?);
    let new = |part: &[Parameter]| optim::Adam::new(part.to_vec(), 0.1);
    let both = || new(&net.parameters()[..2])?.group(new(&net.parameters()[2..])?.amsgrad(true));
    let maxima = |opt: &optim::Adam| -> Result<usize> {
        let saved = tealight::checkpoint::tensors_from_bytes(&opt.to_bytes()?)?;
        Ok(saved.keys().filter(|key| key.ends_with("max_exp_avg_sq")).count())
    };
    let mut opt = both()?;
    for (amsgrad, expected) in [(None, 2), (Some(true), 4), (Some(false), 0)] {
        opt = amsgrad.into_iter().fold(opt, optim::Adam::amsgrad);
        let (before, mut loaded) = (weights(&net), both()?);
        nudge(&net, &x, &mut opt)?;
        assert!(weights(&net).iter().zip(before).all(|(now, then)| *now != then));
        loaded.load_bytes(&opt.to_bytes()?)?;
        assert_eq!((maxima(&opt)?, loaded.to_bytes()?), (expected, opt.to_bytes()?));
    }
    Ok(())
}

#[test]
fn a_failed_lbfgs_step_changes_nothing() -> Result<()> {
    let (net, x, y) = (net(4)?, randn((5, 3))?, randn((5, 2))?);
    let new = || optim::Lbfgs::new(net.parameters(), 1.).map(|opt| opt.max_iter(4));
    let (mut opt, loss) = (new()?, || F::mse_loss(&net.forward(&x)?, &y));
    opt.step(loss)?;
    let before = (weights(&net), opt.to_bytes()?);
    let mut factors = [1., 1., f64::NAN].into_iter();
    fails(opt.step(|| loss()? * factors.next().unwrap()), &["NaN", "strong_wolfe"]);
    fails(opt.step(|| net.forward(&x)), &["[5, 2]", "one number"]);
    fails(opt.step(|| net.layers()[0].forward(&x)?.sum_all()), &["2.weight", "allow_unused"]);
    fails(nudge(&net, &x, &mut opt), &["closure"]);
    fails(new()?.history_size(0).step(loss), &["history_size is 0"]);
    let other = optim::Lbfgs::new(nn::Linear::new(1, 1)?.parameters(), 1.)?;
    fails(new()?.group(other)?.step(loss), &["groups"]);
    assert_eq!((weights(&net), opt.to_bytes()?), before);
    Ok(())
}

#[test]
fn lbfgs_follows_freezing_and_another_dtype() -> Result<()> {
    let (net, x, y) = (net(4)?, randn((20, 3))?, randn((20, 2))?);
    let mut opt = optim::Lbfgs::new(net.parameters(), 1.)?.max_iter(4).strong_wolfe(true);
    let mut last_loss = f64::INFINITY;
    for (dtype, frozen) in [(DType::F32, false), (DType::F64, false), (DType::F32, true)] {
        net.to_dtype(dtype)?;
        let (first, before) = (&net.layers()[0], weights(&net.layers()[0]));
        frozen.then(|| first.freeze());
        let loss = || F::mse_loss(&net.forward(&x.to_dtype(dtype)?)?, &y.to_dtype(dtype)?);
        opt.step(loss)?;
        let now = crate::numbers(&loss()?)[0];
        assert!(now < last_loss && (weights(first) == before) == frozen);
        last_loss = now;
    }
    net.freeze();
    fails(opt.step(|| net.forward(&x)), &["frozen", "unfreeze"]);
    Ok(())
}

#[test]
fn the_line_search_backs_away_from_where_the_loss_is_not_a_number() -> Result<()> {
    let x = Parameter::new(Tensor::new(&[5f32], &Device::Cpu)?)?;
    let mut opt = optim::Lbfgs::new([x.clone()], 100.)?.max_eval(200).strong_wolfe(true);
    opt.step(|| (x.log()?.neg()? + &*x)?.sum_all())?;
    assert!(largest_gap(&weights(&x), &[1.]) < 1e-3);
    Ok(())
}

#[test]
fn a_schedule_from_a_closure_scales_each_group_and_can_follow_another() -> Result<()> {
    use optim::{Scheduler, Sgd};
    let (a, b) = (nn::Linear::new(1, 1)?, nn::Linear::new(1, 1)?);
    let mut opt = Sgd::new(a.parameters(), 1.)?.group(Sgd::new(b.parameters(), 4.)?)?;
    let warmup = Scheduler::linear_warmup(&mut opt, 0.5, 2)?;
    let falling = Scheduler::from_fn(&mut opt, |step| 1. - step as f64 / 2.)?;
    let mut schedule = warmup.then(2, falling, &mut opt)?;
    for rate in [0.75, 1., 0.5, 0.] {
        schedule.step(&mut opt)?;
        assert_eq!(opt.lrs(), [rate, 4. * rate]);
    }
    fails(schedule.step(&mut opt), &["closure gave -0.5 for step 3"]);
    Ok(())
}
