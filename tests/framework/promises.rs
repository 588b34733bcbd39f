//! What `fit` and `predict` leave alone: modes, other threads, and everything when a step fails.

use crate::{labels, numbers, weights};
use std::sync::{Arc, Barrier};
use tealight::{Mode, Training, accuracy, fit, predict, prelude::*, randn};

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
