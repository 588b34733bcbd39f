//! `fit` beyond one pair of tensors: padded sequences, two inputs, a label at each position.

use crate::{fails, labels, largest_gap, numbers, weights};
use tealight::checkpoint::Resume;
use tealight::data::{Loader, Source, pad_sequence};
use tealight::optim::{Adam, Scheduler};
use tealight::{Epoch, History, Training, accuracy, fit, fit_loader, fit_with};
use tealight::{manual_seed, mlp::Mlp, predict, prelude::*, randint, randn};

/// Tags each token, given the sentence and some numbers about it.
#[derive(Module)]
struct Tagger {
    embed: nn::Embedding,
    norm: nn::BatchNorm1d,
    lstm: nn::Lstm,
    dropout: nn::Dropout,
    out: nn::Linear,
}

struct Batch {
    tokens: Tensor,
    lengths: Vec<usize>,
    features: Tensor,
    tags: Tensor,
}

impl Tagger {
    fn loss(&self, batch: &Batch) -> Result<Tensor> {
        let x =
            (batch.tokens.apply(&self.embed)? + batch.features.apply(&self.norm)?.unsqueeze(1))?;
        let x = self.lstm.run_padded(&x, &batch.lengths, None)?.0.apply(&self.dropout)?;
        F::cross_entropy(&x.apply(&self.out)?.flatten_to(1)?, &batch.tags.flatten_all()?)
    }
}

/// Ten sentences of one to five tokens, in batches of 4, 4 and 2.
fn sentences() -> Result<Loader<impl Source<Batch = Batch>>> {
    let tokens = (0..10).map(|row| randint(0, 7, 1 + row % 5)).collect::<Result<Vec<_>>>()?;
    let features = randn((10, 4))?;
    Loader::from_fn(10, 4, move |rows| {
        let chosen = Vec::from_iter(rows.iter().map(|&row| &tokens[row]));
        let rows = Tensor::from_iter(rows.iter().map(|&row| row as u32), &Device::Cpu)?;
        Ok(Batch {
            tokens: pad_sequence(&chosen, true, 0.)?,
            lengths: chosen.iter().map(|it| it.elem_count()).collect(),
            // Noise, so that making a batch draws random numbers too.
            features: (features.index_select(&rows, 0)? + randn(4)? * 0.1)?,
            tags: pad_sequence(&chosen, true, -100.)?,
        })
    })
}

fn start() -> Result<(Tagger, Adam, Scheduler, Loader<impl Source<Batch = Batch>>)> {
    manual_seed(0);
    let net = Tagger {
        embed: nn::Embedding::new(7, 4)?,
        norm: nn::BatchNorm1d::new(4)?,
        lstm: nn::Lstm::new(4, 5)?.batch_first(),
        dropout: nn::Dropout::new(0.2)?,
        out: nn::Linear::new(5, 7)?,
    };
    let mut opt = Adam::new(net.parameters(), 0.05)?;
    let schedule = Scheduler::from_fn(&mut opt, |step| 0.9f64.powi(step as i32))?;
    Ok((net, opt, schedule, sentences()?.shuffle()))
}

/// Three epochs as a user would write them: the validation losses, the weights and the optimizer.
fn by_hand(each_batch: bool) -> Result<(Vec<f64>, Vec<f64>, Vec<u8>)> {
    let (net, mut opt, mut schedule, mut loader) = start()?;
    let (mut held, mut losses) = (sentences()?, Vec::new());
    for _ in 0..3 {
        net.train();
        for batch in loader.batches() {
            let mut grads = net.loss(&batch?)?.backward()?;
            optim::clip_grad_norm(&net.parameters(), &mut grads, 0.1)?;
            opt.step(&grads)?;
            each_batch.then(|| schedule.step(&mut opt)).transpose()?;
        }
        net.eval();
        let share = |it: Batch| numbers(&net.loss(&it).unwrap())[0] * it.lengths.len() as f64 / 10.;
        losses.push(held.batches().map(Result::unwrap).map(share).sum());
        (!each_batch).then(|| schedule.step(&mut opt)).transpose()?;
    }
    Ok((losses, weights(&net), opt.to_bytes()?))
}

#[test]
fn two_padded_inputs_train_as_by_hand_and_resume_from_any_step() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    for schedule_each_batch in [false, true] {
        let expected = by_hand(schedule_each_batch)?;
        // Goes on from the file if `resumes`, as a new process would, and saves after each epoch.
        let run = |resumes: bool, max_steps| {
            let (net, mut opt, mut schedule, mut loader) = start()?;
            let (mut held, mut history) = (sentences()?, History::default());
            if resumes {
                Resume::new(&net, &mut opt)
                    .scheduler(&mut schedule)
                    .loader(&mut loader)
                    .load(&file)?;
            }
            let training = Training {
                epochs: 3 - loader.epoch(),
                max_steps,
                clip_norm: Some(0.1),
                schedule: Some(schedule),
                schedule_each_batch,
                ..Default::default()
            };
            let save = |epoch: &mut Epoch| history.record(epoch).and_then(|()| epoch.save(&file));
            fit_with(
                &net,
                &mut loader,
                Some(&mut held),
                &mut opt,
                &training,
                |it| net.loss(it),
                save,
            )?;
            let losses = Vec::from_iter(history.validation_loss.into_iter().map(f64::from));
            Result::<_>::Ok((losses, weights(&net), opt.to_bytes()?))
        };
        let whole = run(false, None)?;
        assert!(largest_gap(&whole.0, &expected.0) < 1e-6);
        assert!((&whole.1, &whole.2) == (&expected.1, &expected.2));
        for steps in [1, 3, 5] {
            assert_ne!(run(false, Some(steps))?.1, expected.1);
            let resumed = run(true, None)?;
            assert!((&resumed.1, &resumed.2) == (&expected.1, &expected.2), "from step {steps}");
        }
    }
    Ok(())
}

#[test]
fn a_run_that_an_error_stopped_resumes_with_the_batch_that_failed() -> Result<()> {
    let run = |saved: Option<&[u8]>, mut steps: std::ops::Range<usize>| {
        let (net, mut opt, _, mut loader) = start()?;
        if let Some(saved) = saved {
            Resume::new(&net, &mut opt).loader(&mut loader).load_bytes(saved)?;
        }
        let training = Training { epochs: 2 - loader.epoch(), ..Default::default() };
        let loss = |it: &Batch| {
            net.loss(it)
                .and_then(|loss| steps.next().map(|_| loss).ok_or(tealight::Error::msg("stop")))
        };
        let is_done =
            fit_with(&net, &mut loader, None, &mut opt, &training, loss, |_| Ok(())).is_ok();
        Result::<_>::Ok((is_done, Resume::new(&net, &mut opt).loader(&mut loader).to_bytes()?))
    };
    let whole = run(None, 0..6)?;
    for steps in 0..6 {
        let (is_done, saved) = run(None, 0..steps)?;
        assert!(!is_done && run(Some(&saved), steps..6)? == whole, "from step {steps}");
    }
    Ok(())
}

/// Trains a table of five classes on batches of these lengths, with its scores in either order.
fn tag(lengths: &[usize], classes_last: bool) -> Result<Vec<f64>> {
    manual_seed(0);
    let turn = move |x: &Tensor| if classes_last { Ok(x.clone()) } else { x.transpose(1, 2) };
    let net = nn::Sequential::new().add(nn::Embedding::new(5, 5)?).add_fn(turn);
    let batch = |rows: &[usize]| {
        Ok((randint(0, 5, (2, lengths[rows[0]]))?, randint(0, 5, (2, lengths[rows[0]]))?))
    };
    let (mut loader, mut opt) =
        (Loader::from_fn(lengths.len(), 1, batch)?, Adam::new(net.parameters(), 0.1)?);
    fit_loader(&net, &mut loader, &mut opt, &Training::default(), |_| Ok(())).map(|_| weights(&net))
}

#[test]
fn the_classes_may_come_last_though_one_batch_is_as_long_as_they_are_many() -> Result<()> {
    assert!(largest_gap(&tag(&[3, 5, 7], true)?, &tag(&[3, 5, 7], false)?) < 1e-5);
    tag(&[5, 3], false)?;
    fails(tag(&[5, 3], true), &["[2, 3, 5]", "[batch, classes, time]"]);
    Ok(())
}

#[test]
fn padding_counts_in_no_validation_loss_and_no_accuracy() -> Result<()> {
    manual_seed(0);
    let sequences = [randint(0, 5, 1)?, randint(0, 5, 7)?, randint(0, 5, 0)?];
    let (x, y) = (pad_sequence(&sequences, true, 0.)?, pad_sequence(&sequences, true, -100.)?);
    let (net, mut history) = (nn::Embedding::new(5, 5)?, History::default());
    let mut opt = Adam::new(net.parameters(), 0.2)?;
    let training =
        Training { batch_size: 1, validation: Some((x.clone(), y.clone())), ..Default::default() };
    let (some_x, some_y) = (x.narrow(0, 0, 2)?, y.narrow(0, 0, 2)?);
    fit(&net, &some_x, &some_y, &mut opt, &training, |epoch| history.record(epoch))?;
    let all = Tensor::cat(&sequences[..2], 0)?;
    let expected = numbers(&F::cross_entropy(&predict(&net, &all)?, &all)?);
    assert!(largest_gap(&[history.validation_loss[9].into()], &expected) < 1e-6);
    assert_eq!(accuracy(&net, &x, &y)?, 1.);

    fails(
        fit(&net, &x, &y, &mut opt, &training, |_| Ok(())),
        &["every label of the batch is -100"],
    );
    let (before, odd) = (weights(&net), pad_sequence(&sequences, true, 5.)?);
    fails(fit(&net, &x, &odd, &mut opt, &training, |_| Ok(())), &["label 5", "position 1"]);
    assert_eq!(weights(&net), before);
    Ok(())
}

#[test]
fn every_fit_takes_the_targets_that_cross_entropy_takes() -> Result<()> {
    let (x, soft) = (randn((12, 3))?, randn((12, 4))?.softmax(1)?);
    let ignored = Tensor::new(&[-100i64], &Device::Cpu)?;
    let some_ignored = labels(12, 4)?.to_dtype(DType::I64)?.slice_scatter0(&ignored, 5)?;
    let train = |y: &Tensor, way: usize| {
        manual_seed(0);
        let net = Mlp::new(&[3, 8, 4], nn::Activation::Tanh)?;
        let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
        let training = Training { clip_norm: (way == 1).then_some(1e9), ..Default::default() };
        match way {
            0 | 1 => drop(net.fit(&x, y, &mut opt, &training, |_| Ok(()))?),
            2 => drop(fit(&net, &x, y, &mut opt, &training, |_| Ok(()))?),
            _ => (0..10)
                .try_for_each(|_| opt.step(&F::cross_entropy(&net.forward(&x)?, y)?.backward()?))?,
        }
        Result::<_>::Ok(weights(&net))
    };
    for way in 0..3 {
        for y in [&soft, &some_ignored] {
            assert!(largest_gap(&train(y, way)?, &train(y, 3)?) < 1e-5, "way {way}");
        }
        fails(train(&soft.log()?, way), &["row 0, column 0", "not a probability"]);
    }
    Ok(())
}
