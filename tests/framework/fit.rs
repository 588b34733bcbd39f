use crate::{fails, labels, largest_gap, numbers, weights};
use tealight::data::{Dataset, Loader};
use tealight::optim::Scheduler;
use tealight::{
    History, Training, accuracy, fit, fit_loader, manual_seed, mlp::Mlp, predict, prelude::*, randn,
};

/// `fit`, with everything turned on, gives the bits of the loop that a user would write.
fn fit_is_the_loop<M: Module + Forward>(
    build: impl Fn() -> Result<M>,
    x: &Tensor,
    y: &Tensor,
) -> Result<()> {
    let start = || {
        manual_seed(1);
        let net = build()?;
        let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
        Scheduler::step_decay(&mut opt, 1, 0.5).map(|schedule| (net, opt, schedule))
    };
    let (by_hand, mut opt, mut schedule) = start()?;
    let mut loader = Loader::new(x, y, 4)?.shuffle();
    for _ in 0..3 {
        for batch in loader.batches() {
            let (x, y) = batch?;
            let mut grads = F::cross_entropy(&by_hand.forward(&x)?, &y)?.backward()?;
            optim::clip_grad_norm(&by_hand.parameters(), &mut grads, 0.5)?;
            opt.step(&grads)?;
        }
        schedule.step(&mut opt)?;
    }

    let (net, mut opt, schedule) = start()?;
    let training = Training {
        epochs: 3,
        batch_size: 4,
        validation: Some((x.clone(), y.clone())),
        clip_norm: Some(0.5),
        schedule: Some(schedule),
        progress: true,
        ..Default::default()
    };
    net.eval();
    let mut history = History::default();
    let losses = fit(&net, x, y, &mut opt, &training, |epoch| history.record(epoch))?;
    assert_eq!(weights(&net), weights(&by_hand));
    assert_eq!((losses.len(), &losses), (3, &history.loss));
    // The net evaluates again, as it did before.
    let held = F::cross_entropy(&net.forward(x)?, y)?.to_scalar::<f32>()?;
    assert!((history.validation_loss[2] - held).abs() < 1e-5);
    Ok(())
}

#[test]
fn fit_trains_a_module_with_dropout_and_batch_statistics() -> Result<()> {
    let build = || {
        let net = nn::Sequential::new().add(nn::Linear::new(3, 8)?).add(nn::BatchNorm1d::new(8)?);
        Ok(net.add(nn::Dropout::new(0.3)?).add(nn::Linear::new(8, 4)?))
    };
    fit_is_the_loop(build, &randn((10, 3))?, &labels(10, 4)?)
}

#[test]
fn fit_trains_a_convnet() -> Result<()> {
    let build = || {
        let net =
            nn::Sequential::new().add(nn::Conv2d::new(1, 4, 3)?).add(nn::BatchNorm2d::new(4)?);
        let net =
            net.add(nn::Activation::Relu).add(nn::MaxPool2d::new(2)?).add(nn::Dropout2d::new(0.2)?);
        Ok(net.add(nn::Flatten).add(nn::Linear::new(16, 3)?))
    };
    fit_is_the_loop(build, &randn((10, 1, 6, 7))?, &labels(10, 3)?)
}

#[test]
fn fit_trains_an_lstm_on_tokens() -> Result<()> {
    let build = || {
        let lstm = nn::Lstm::new(4, 5)?.layers(2)?.dropout(0.2)?.batch_first();
        let net = nn::Sequential::new().add(nn::Embedding::new(7, 4)?).add(lstm);
        Ok(net.add(nn::Flatten).add(nn::Linear::new(30, 3)?))
    };
    fit_is_the_loop(build, &tealight::randint(0, 7, (10, 6))?, &labels(10, 3)?)
}

#[test]
fn early_stopping_restores_the_best_weights_on_both_paths() -> Result<()> {
    for compiled in [false, true] {
        manual_seed(0);
        let (net, x, y) =
            (Mlp::new(&[8, 64, 2], nn::Activation::Relu)?, randn((32, 8))?, labels(32, 2)?);
        let (held, mut opt) =
            ((randn((50, 8))?, labels(50, 2)?), optim::Adam::new(net.parameters(), 0.02)?);
        let training = Training {
            epochs: 200,
            validation: Some(held),
            patience: Some(3),
            ..Default::default()
        };
        let mut seen = Vec::new();
        let note = |epoch: &mut tealight::Epoch| {
            seen.push((epoch.validation_loss.unwrap(), weights(&net)));
            Ok(())
        };
        if compiled {
            net.fit(&x, &y, &mut opt, &training, note)
        } else {
            fit(&net, &x, &y, &mut opt, &training, note)
        }?;
        let best = (0..seen.len()).min_by(|&a, &b| seen[a].0.total_cmp(&seen[b].0)).unwrap();
        assert_eq!((seen.len(), weights(&net)), (best + 4, seen[best].1.clone()));
    }
    Ok(())
}

#[test]
fn a_schedule_can_step_with_each_batch_and_a_short_batch_can_go() -> Result<()> {
    let net = nn::BatchNorm1d::new(2)?;
    let mut opt = optim::Sgd::new(net.parameters(), 1.)?;
    let schedule = Some(Scheduler::step_decay(&mut opt, 1, 0.5)?);
    let training = Training {
        epochs: 2,
        batch_size: 4,
        drop_last: true,
        schedule,
        schedule_each_batch: true,
        ..Default::default()
    };
    fit(&net, &randn((9, 2))?, &labels(9, 2)?, &mut opt, &training, |_| Ok(()))?;
    assert_eq!(opt.lr(), 1. / 16.);
    Ok(())
}

#[test]
fn bad_data_is_refused_before_any_step() -> Result<()> {
    let (net, x, y) = (nn::Linear::new(3, 2)?, randn((300, 3))?, labels(300, 2)?);
    let (before, mut opt) = (weights(&net), optim::Sgd::new(net.parameters(), 0.1)?);
    let mut run = |y: &Tensor, training| fit(&net, &x, y, &mut opt, &training, |_| Ok(()));
    let with = |x, y| Training { validation: Some((x, y)), ..Default::default() };
    let odd = y.slice_scatter0(&Tensor::new(&[2u32], &Device::Cpu)?, 299)?;
    fails(run(&y, with(randn((5, 4))?, labels(5, 2)?)), &["validation", "[5, 4]", "[300, 3]"]);
    fails(run(&y, with(x.clone(), odd.clone())), &["validation", "label 2", "position 299"]);
    fails(run(&odd, Training::default()), &["label 2", "position 299"]);
    fails(
        run(&y, Training { patience: Some(2), ..Default::default() }),
        &["patience", "validation"],
    );
    net.freeze();
    fails(run(&y, Training::default()), &["frozen", "unfreeze"]);
    assert_eq!(weights(&net), before);
    Ok(())
}

#[test]
fn prediction_and_accuracy_take_any_number_of_rows() -> Result<()> {
    let (x, dropout) = (randn((301, 2))?, nn::Dropout::new(0.9)?);
    assert_eq!(numbers(&predict(&dropout, &x.with_grad()?)?), numbers(&x));
    assert_ne!(numbers(&dropout.forward(&x)?), numbers(&x));
    let first_is_larger = x.i((.., 0))?.gt(&x.i((.., 1))?)?;
    assert_eq!(accuracy(&dropout, &x, &first_is_larger)?, 0.);
    let positive = x.gt(0.)?.sum_all()?.to_scalar::<i64>()?;
    assert_eq!(accuracy(&dropout, &x, &x.ones_like()?)?, positive as f64 / 602.);
    fails(accuracy(&dropout, &x, &(first_is_larger.ones_like()? * 2.)?), &["label 2", "0 to 1"]);
    fails(accuracy(&dropout, &x.log()?, &first_is_larger), &["NaN", "row"]);
    Ok(())
}

#[test]
fn a_data_set_that_is_read_on_demand_trains_like_tensors() -> Result<()> {
    struct Rows(Tensor, Tensor);

    impl Dataset for Rows {
        fn len(&self) -> usize {
            10
        }

        fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
            Ok((self.0.get(index)?, self.1.get(index)?))
        }
    }

    let (x, y) = (randn((10, 3))?, labels(10, 2)?);
    let train = |loader: Loader| {
        manual_seed(0);
        let net = nn::Linear::new(3, 2)?;
        let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
        fit_loader(&net, &mut loader.shuffle(), &mut opt, &Training::default(), |_| Ok(()))
            .map(|_| weights(&net))
    };
    let on_demand = train(Loader::from_dataset(Rows(x.clone(), y.clone()), 4)?)?;
    assert_eq!(largest_gap(&on_demand, &train(Loader::new(&x, &y, 4)?)?), 0.);
    fails(train(Loader::from_dataset(Rows(x, y.narrow(0, 0, 9)?), 4)?), &["in sample 9"]);
    Ok(())
}
