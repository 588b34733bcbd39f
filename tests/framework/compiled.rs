use crate::{autograd::ACTIVATIONS, fails, labels, largest_gap, numbers, weights};
use tealight::mlp::{Mlp, Training};
use tealight::nn::{Activation, Loss};
use tealight::{autograd::grad, data::toy, manual_seed, prelude::*, rand, randn};

#[derive(Clone, Copy, PartialEq)]
enum Path {
    Eager,
    Compiled,
    Mixed,
    InParts,
    /// Plain Candle operations, which is what `f64` runs on.
    Plain,
}

/// The losses of 100 steps, with dropout and batches of changing size, and then the weights.
fn train(path: Path, activation: Activation, loss: Loss) -> Result<Vec<f64>> {
    manual_seed(1);
    let net = Mlp::new(&[7, 19, 11, 3], activation)?.dropout(0.1)?;
    let dtype = if path == Path::Plain { DType::F64 } else { DType::F32 };
    net.to_dtype(dtype)?;
    let mut opt = optim::Sgd::new(net.parameters(), 0.02)?.momentum(0.9);
    let (mut step, mut losses) = (net.compile(loss)?, Vec::new());
    for (number, rows) in [13, 32, 1, 5].into_iter().cycle().take(100).enumerate() {
        let x = randn((rows, 7))?.to_dtype(dtype)?;
        let y = match loss {
            Loss::CrossEntropy => labels(rows, 3)?,
            _ => rand((rows, 3))?.to_dtype(dtype)?,
        };
        if path == Path::Compiled || (path == Path::Mixed && number % 3 == 0) {
            losses.push(step.run(&x, &y, &mut opt)?.into());
        } else if path == Path::InParts {
            let outputs = step.forward(&x)?;
            step.backward(&grad(|z| loss.with().forward(z, &y), &outputs)?)?;
            step.update(&mut opt)?;
            losses.extend(numbers(&loss.forward(&outputs, &y)?));
        } else {
            let value = loss.forward(&net.forward(&x)?, &y)?;
            opt.step(&value.backward()?)?;
            losses.extend(numbers(&value));
        }
    }
    Ok([losses, weights(&net)].concat())
}

#[test]
fn every_path_agrees_with_the_plain_operations() -> Result<()> {
    let losses = [Loss::CrossEntropy, Loss::Mse, Loss::BceWithLogits, Loss::Huber, Loss::L1];
    for (activation, loss) in ACTIVATIONS.into_iter().zip(losses.into_iter().cycle()) {
        let reference = train(Path::Plain, activation, loss)?;
        for path in [Path::Eager, Path::Compiled, Path::Mixed, Path::InParts] {
            let gap = largest_gap(&train(path, activation, loss)?, &reference);
            assert!(gap < 1e-5, "{activation:?} with {loss:?} is off by {gap}");
        }
    }
    Ok(())
}

#[test]
fn large_steps_agree_too_and_have_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let train = |activation, dtype| {
        manual_seed(0);
        let net = Mlp::new(&[301, 260, 131, 5], activation)?;
        net.to_dtype(dtype)?;
        let (x, y) = (randn((150, 301))?.to_dtype(dtype)?, labels(150, 5)?);
        let mut opt = optim::Sgd::new(net.parameters(), 0.5)?.momentum(0.9);
        let mut step = net.compile(Loss::CrossEntropy)?;
        (0..2).try_for_each(|_| step.run(&x, &y, &mut opt).map(drop)).map(|()| weights(&net))
    };
    let (tanh, relu) = (train(Activation::Tanh, DType::F32)?, train(Activation::Relu, DType::F32)?);
    assert!(largest_gap(&tanh, &train(Activation::Tanh, DType::F64)?) < 1e-6);
    for threads in [1, 2, 3, 0] {
        tealight::set_num_threads(threads);
        assert!(train(Activation::Tanh, DType::F32)? == tanh, "{threads} threads");
        // Each thread decides for its own part whether to skip ReLU's zeros.
        assert!(train(Activation::Relu, DType::F32)? == relu, "{threads} threads");
    }
    Ok(())
}

#[test]
fn warm_steps_and_predictions_allocate_nothing() -> Result<()> {
    for activation in [Activation::Relu, Activation::Gelu] {
        let net = Mlp::new(&[16, 64, 64, 4], activation)?.dropout(0.1)?;
        let mut opt = optim::AdamW::new(net.parameters(), 1e-3)?;
        let (mut step, predictor) = (net.compile(Loss::CrossEntropy)?, net.predictor()?);
        let batches = [(randn((32, 16))?, labels(32, 4)?), (randn((5, 16))?, labels(5, 4)?)];
        let mut work = |(x, y): &(Tensor, Tensor)| {
            step.run(x, y, &mut opt).unwrap();
            predictor.predict(&[0.5; 32], &mut [0.; 8]).unwrap();
        };
        assert!(allocation_counter::measure(|| work(&batches[0])).count_total > 0);
        let warm = allocation_counter::measure(|| batches.iter().cycle().take(9).for_each(work));
        assert_eq!(warm.count_total, 0);
    }
    Ok(())
}

#[test]
fn threads_share_a_predictor_that_gives_the_networks_outputs() -> Result<()> {
    manual_seed(0);
    let (net, x) = (Mlp::new(&[5, 33, 2], Activation::Silu)?.dropout(0.5)?, randn((1000, 5))?);
    let (predictor, rows) = (net.predictor()?, x.flatten_all()?.to_vec1::<f32>()?);
    let mut outputs = vec![0f32; 2000];
    std::thread::scope(|scope| {
        for (x, y) in rows.chunks(5 * 499).zip(outputs.chunks_mut(2 * 499)) {
            scope.spawn(|| predictor.predict(x, y).unwrap());
        }
    });
    net.eval();
    assert_eq!(outputs, net.forward(&x)?.flatten_all()?.to_vec1::<f32>()?);
    fails(predictor.predict(&[0.; 6], &mut [0.; 2]), &["5 inputs", "6 and 2"]);
    Ok(())
}

#[test]
fn divergence_leaves_the_weights_of_the_step_before() -> Result<()> {
    manual_seed(0);
    let (net, x, y) = (Mlp::new(&[3, 8, 1], Activation::Relu)?, randn((8, 3))?, randn((8, 1))?);
    let (mut step, mut opt) = (net.compile(Loss::Mse)?, optim::Sgd::new(net.parameters(), 1e3)?);
    let mut steps = std::iter::repeat_with(|| (weights(&net), step.run(&x, &y, &mut opt)));
    let (before, failure) = steps.by_ref().take(100).find(|(_, loss)| loss.is_err()).unwrap();
    fails(failure, &["diverged", "learning rate"]);
    let training = Training { loss: Loss::Mse, ..Default::default() };
    fails(net.fit(&x, &y, &mut opt, &training, |_| Ok(())), &["epoch 1", "diverged"]);
    assert_eq!(weights(&net), before);
    assert!(before.iter().all(|weight| weight.is_finite()));
    Ok(())
}

#[test]
fn the_parts_of_a_step_go_in_order() -> Result<()> {
    let net = Mlp::new(&[3, 2], Activation::Relu)?;
    let (mut step, mut opt) = (net.compile(Loss::Mse)?, optim::Sgd::new(net.parameters(), 0.1)?);
    fails(step.backward(&randn((4, 2))?), &["forward first"]);
    step.forward(&randn((4, 3))?)?;
    fails(step.update(&mut opt), &["backward first"]);
    fails(step.backward(&randn((2, 4))?), &["[4, 2]", "[2, 4]"]);
    Ok(())
}

#[test]
fn fit_learns_what_no_line_can() -> Result<()> {
    manual_seed(0);
    let xor = toy::gate(|a, b| a ^ b)?;
    for ((x, y), (test_x, test_y), least) in [
        (xor.clone(), xor, 1.),
        (toy::circles(400, 0.07)?, toy::circles(2000, 0.07)?, 0.99),
        (toy::checkerboard(3000, 4)?, toy::checkerboard(2000, 4)?, 0.95),
    ] {
        let line = tealight::perceptron::Perceptron::new(2)?;
        let hundred = tealight::perceptron::Training { epochs: 100, ..Default::default() };
        assert!(!line.fit(&x, &y, &hundred)?.converged);

        let net = Mlp::new(&[2, 64, 64, 1], Activation::Relu)?;
        let training = Training { loss: Loss::BceWithLogits, epochs: 100, ..Default::default() };
        let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
        let mut schedule = optim::Scheduler::cosine(&mut opt, 100, 0.)?;
        let losses =
            net.fit(&x, &y, &mut opt, &training, |epoch| schedule.step(epoch.optimizer))?;
        assert_eq!(losses.len(), 100);
        let right = net.forward(&test_x)?.gt(0.)?.to_dtype(DType::F32)?.eq(&test_y)?;
        let accuracy = right.to_dtype(DType::F64)?.mean_all()?.to_scalar::<f64>()?;
        assert!(accuracy >= least, "{accuracy} is below {least}");
    }
    Ok(())
}
