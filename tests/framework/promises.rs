//! What `fit` and `predict` leave alone: modes, other threads, and everything when a step fails.

use crate::{fails, labels, numbers, weights};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier};
use tealight::{Mode, Training, accuracy, fit, predict, prelude::*, randn};
use tealight::{data::Loader, fit_loader, fit_with, mlp::Mlp, optim::Scheduler};

#[test]
fn a_backbone_that_evaluates_stays_so_under_any_head() -> Result<()> {
    type Net = (Arc<nn::BatchNorm1d>, Arc<nn::Sequential>);
    type Prepare = fn(&Net);
    let cases: [(Prepare, bool); 6] = [
        (|net| (net.0.freeze(), net.0.eval()).1, true),
        (|net| net.0.eval(), true),
        (|net| (net.eval(), net.1.train()).1, true),
        (|net| net.eval(), false),
        (|net| (net.0.eval(), net.eval()).1, false),
        (|net| net.0.freeze(), false),
    ];
    let (x, y) = (randn((8, 3))?, labels(8, 2)?);
    for (case, (prepare, stays)) in cases.into_iter().enumerate() {
        for has_dropout in [false, true] {
            let head = nn::Sequential::new().add(nn::Linear::new(3, 2)?);
            let head = if has_dropout { head.add(nn::Dropout::new(0.1)?) } else { head };
            let parts = (Arc::new(nn::BatchNorm1d::new(3)?), Arc::new(head));
            let net = nn::Sequential::new().add(parts.0.clone()).add(parts.1.clone());
            let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
            prepare(&parts);
            // The second run finds the modes as the first did, whatever a callback does to them.
            for _ in 0..2 {
                let before = numbers(&parts.0.running_mean);
                fit(&net, &x, &y, &mut opt, &Training::default(), |_| {
                    net.eval();
                    Ok(())
                })?;
                assert_eq!(numbers(&parts.0.running_mean) == before, stays, "case {case}");
            }
        }
    }
    Ok(())
}

/// While it evaluates, it waits for another thread to look at it.
#[derive(Module)]
struct Watched {
    linear: nn::Linear,
    mode: Mode,
    #[module(skip)]
    meeting: Barrier,
}

impl Forward for Watched {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        if !self.mode.is_training() {
            // Some models switch their own parts in `forward`.
            self.eval();
            self.meeting.wait();
            self.meeting.wait();
        }
        self.linear.forward(x)
    }
}

#[test]
fn no_other_thread_sees_an_evaluation() -> Result<()> {
    let net =
        Watched { linear: nn::Linear::new(3, 2)?, mode: Mode::default(), meeting: Barrier::new(2) };
    let (x, y) = (randn((8, 3))?, labels(8, 2)?);
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    let validation = Some((x.clone(), y.clone()));
    let training = Training { epochs: 1, validation, ..Default::default() };
    let look = |_| (net.meeting.wait(), net.mode.is_training(), net.meeting.wait()).1;
    std::thread::scope(|scope| {
        // `fit` evaluates twice: a row to learn the outputs' shape, and the validation data.
        let seen = scope.spawn(|| [(); 5].map(look));
        predict(&net, &x).unwrap();
        accuracy(&net, &x, &y).unwrap();
        net.summary_for(&x).unwrap();
        fit(&net, &x, &y, &mut opt, &training, |_| Ok(())).unwrap();
        assert_eq!(seen.join().unwrap(), [true; 5]);
    });
    Ok(())
}

#[test]
fn threads_that_predict_at_once_get_the_answers_of_one() -> Result<()> {
    let net = nn::Sequential::new().add(nn::BatchNorm1d::new(3)?).add(nn::Dropout::new(0.5)?);
    let (x, before) = (randn((4, 3))?, weights(&net));
    let expected = numbers(&predict(&net, &x)?);
    let ask = || (0..500).for_each(|_| assert_eq!(numbers(&predict(&net, &x).unwrap()), expected));
    std::thread::scope(|scope| (scope.spawn(ask), ask()).1);
    assert_eq!(weights(&net), before);
    assert_ne!(numbers(&net.forward(&x)?), expected);
    Ok(())
}

/// Every bit of a run. Dropout that evaluates gives its input back, which shows the mode.
fn state(
    net: &impl Module,
    dropout: &nn::Dropout,
    opt: &impl Optimizer,
) -> Result<(Vec<u8>, Vec<u8>, bool)> {
    let ones = Tensor::ones(1, DType::F32, &Device::Cpu)?;
    Ok((net.to_bytes()?, opt.to_bytes()?, numbers(&dropout.forward(&ones)?) == [1.]))
}

#[test]
fn a_failure_at_any_point_of_a_step_changes_nothing() -> Result<()> {
    type Loss = fn(&Tensor, &Parameter) -> Result<Tensor>;
    let faults: [(Loss, &[&str]); 7] = [
        (|y, _| y.reshape(7), &["in epoch 1"]),
        (|y, extra| y * extra, &["[4, 2]", "mean_all"]),
        (|y, extra| ((y * extra)? * f64::NAN)?.mean_all(), &["the loss is NaN"]),
        (|y, extra| y.mean_all()? + (extra * 0.)?.sqrt(), &["gradient of \"1\"", "detect_anomaly"]),
        (|y, _| y.mean_all(), &["no gradient reached \"1\""]),
        (
            |y, extra| {
                (y * extra)?.mean_all().inspect(|_| extra.set(&(extra + 1.).unwrap()).unwrap())
            },
            &["changed"],
        ),
        (|_, _| panic!("in the loss"), &[]),
    ];
    for (dtype, clip_norm) in [(DType::F32, None), (DType::F32, Some(1.)), (DType::F64, None)] {
        let dropout = Arc::new(nn::Dropout::new(0.5)?);
        let body = nn::Sequential::new().add(nn::BatchNorm1d::new(3)?).add(dropout.clone());
        let net = (body.add(nn::Linear::new(3, 2)?), Parameter::new(randn(())?)?);
        net.to_dtype(dtype)?;
        let mut loader = Loader::new(&randn((8, 3))?.to_dtype(dtype)?, &labels(8, 2)?, 4)?;
        let mut opt = optim::Adam::new(net.parameters(), 0.1)?;
        let training = Training { clip_norm, epochs: 1, ..Default::default() };
        let mut run = |opt: &mut optim::Adam, loss: Loss| {
            // Twice, so that it is the first of two writes that is undone.
            let loss = |(x, _): &_| loss(&(net.0.forward(x)? + net.0.forward(x))?, &net.1);
            let run = || fit_with(&net, &mut loader, None, opt, &training, loss, |_| Ok(()));
            catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(tealight::Error::msg("a panic")))
        };
        run(&mut opt, |y, extra| (y * extra)?.mean_all())?;
        net.eval();
        let before = state(&net, &dropout, &opt)?;
        for (loss, phrases) in faults {
            fails(run(&mut opt, loss), phrases);
            assert!(state(&net, &dropout, &opt)? == before, "{phrases:?} in {dtype:?}");
        }
    }
    Ok(())
}

#[test]
fn a_batch_with_a_nan_or_a_schedule_that_is_over_leaves_the_step_before() -> Result<()> {
    let (good, y) = (randn((8, 3))?, labels(8, 3)?);
    let bad = good.slice_scatter0(&Tensor::new(&[[0., f32::NAN, 0.]], &Device::Cpu)?, 6)?;
    let run = |x: &Tensor, max_steps, cycle| {
        let net = nn::BatchNorm1d::new(3)?;
        let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
        let schedule = Some(Scheduler::one_cycle(&mut opt, 0.1, cycle)?);
        let training =
            Training { max_steps, schedule, schedule_each_batch: true, ..Default::default() };
        let outcome =
            fit_loader(&net, &mut Loader::new(x, &y, 4)?, &mut opt, &training, |_| Ok(()));
        Result::<_>::Ok((outcome, (net.to_bytes()?, opt.to_bytes()?)))
    };
    for (x, cycle, steps, phrase) in
        [(&bad, 20, 1, "NaN in row 2, column 1"), (&good, 5, 5, "over")]
    {
        let (outcome, state) = run(x, None, cycle)?;
        fails(outcome, &[phrase]);
        assert!(state == run(x, Some(steps), cycle)?.1, "{phrase}");
    }
    Ok(())
}

#[test]
fn a_gradient_that_overflows_fails_each_kind_of_step_and_is_named() -> Result<()> {
    let tensor = |rows: &[f32], shape| Tensor::from_slice(rows, shape, &Device::Cpu);
    let net = Mlp::new(&[1, 1, 1], nn::Activation::Relu)?;
    net.parameters().iter().try_for_each(|it| nn::init::constant(it, 1.))?;
    // The output is 1e15, so the loss is 1e30, and the last weight's gradient 2e45.
    net.layers()[0].weight.set(&tensor(&[1e30], (1, 1))?)?;
    net.layers()[1].weight.set(&tensor(&[1e-15], (1, 1))?)?;
    let (x, before) = (tensor(&[1.], (1, 1))?, weights(&net));
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    let training = Training { loss: nn::Loss::Mse, ..Default::default() };
    let (mut step, phrases) = (net.compile(training.loss)?, &["gradient of \"2.weight\""]);
    fails(fit(&net, &x, &x, &mut opt, &training, |_| Ok(())), phrases);
    fails(net.fit(&x, &x, &mut opt, &training, |_| Ok(())), phrases);
    fails(step.run(&x, &x, &mut opt), phrases);
    let outputs = step.forward(&x)?;
    fails(step.backward(&outputs), phrases);
    fails(step.update(&mut opt), &["no gradients"]);
    assert_eq!(weights(&net), before);
    Ok(())
}

#[test]
fn a_failure_with_patience_says_that_the_best_weights_are_back() -> Result<()> {
    let (net, x) = (nn::Linear::new(3, 1)?, randn((4, 3))?);
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    let (mut loader, mut held) = (Loader::new(&x, &x, 4)?, Loader::new(&x, &x, 4)?);
    let training = Training { patience: Some(5), ..Default::default() };
    // Training and validation take turns, and the third step fails.
    let (mut values, mut seen) = ([1., 1., 1., 2., f64::NAN].into_iter(), Vec::new());
    let loss = |(x, _): &_| net.forward(x)?.mean_all()?.affine(0.01, values.next().unwrap());
    let outcome = fit_with(&net, &mut loader, Some(&mut held), &mut opt, &training, loss, |_| {
        seen.push(weights(&net));
        Ok(())
    });
    fails(outcome, &["in epoch 3", "weights of epoch 1"]);
    assert!(weights(&net) == seen[0] && seen[0] != seen[1]);
    Ok(())
}
