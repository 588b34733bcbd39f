//! Rosenblatt's learning rule, which every variant shares.

use crate::planes::{Planes, Sealed};
use crate::samples;
use tealight_core::internal::{Floats, bail, check, contiguous_f32, ensure, permutation, with_rng};
use tealight_core::{Result, Tensor};

/// The settings of the learning rule. End the literal with `..Default::default()`.
#[derive(Clone, Debug)]
pub struct Training {
    /// The most passes over the data: 1,000 by default.
    pub epochs: usize,
    /// The learning rate: 1. From zero weights it only scales the result.
    pub lr: f64,
    /// Whether each epoch has a new random order, which follows the seed: no.
    pub shuffle: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Default for Training {
    fn default() -> Self {
        Self { epochs: 1000, lr: 1., shuffle: false, __non_exhaustive: () }
    }
}

impl Training {
    pub(crate) fn one_pass() -> Self {
        Self { epochs: 1, ..Self::default() }
    }
}

/// How a run of the learning rule went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Whether the last epoch had no mistake, so that the model gets every row right.
    pub converged: bool,
    /// How many epochs ran, the one without a mistake included.
    pub epochs: usize,
    /// The mistakes of all epochs together. Each made an update.
    pub mistakes: usize,
    /// The mistakes of each epoch.
    pub mistakes_by_epoch: Vec<usize>,
}

/// A wrong answer, which has just been corrected.
pub(crate) struct Mistake<'a> {
    pub epoch: usize,
    pub row: usize,
    /// How many samples the run had seen before this one.
    pub time: usize,
    pub x: &'a [f32],
    pub right: usize,
    pub guess: usize,
    pub step: f32,
}

/// The rows of one run, borrowed from the caller's tensor.
pub(crate) struct Lesson<'a> {
    x: Floats<'a>,
    pub classes: Vec<usize>,
    /// |y - ŷ| for a mistake: 2 if the labels are -1 and 1.
    gap: f64,
}

/// Trains a copy of the weights and stores it at the end, so that an error changes nothing.
pub(crate) fn fit(
    model: &impl Sealed,
    x: &Tensor,
    y: &Tensor,
    training: &Training,
    on_mistake: impl FnMut(&Planes, Mistake),
) -> Result<Report> {
    let (x, mut planes) = (contiguous_f32(x)?, Planes::of(model)?);
    let report = Lesson::new(model, &x, y)?.teach(&mut planes, training, on_mistake)?;
    planes.store(model).map(|()| report)
}

impl<'a> Lesson<'a> {
    /// `x` is contiguous `f32`.
    pub fn new(model: &impl Sealed, x: &'a Tensor, y: &Tensor) -> Result<Self> {
        let ([weights, bias], labels) = (model.weights_and_bias(), model.labels()?);
        ensure!(
            !weights.is_frozen() && !bias.is_frozen(),
            "the perceptron is frozen, so it cannot learn; call unfreeze()"
        );
        let classes = samples::classes(x, y, &labels)?;
        check::input("the perceptron", x, weights.dim(0)?, x)?;
        let gap = if bias.elem_count() == 1 { labels[1] - labels[0] } else { 1. };
        Ok(Self { x: Floats::of(x)?, classes, gap })
    }

    pub fn teach(
        &self,
        planes: &mut Planes,
        training: &Training,
        mut on_mistake: impl FnMut(&Planes, Mistake),
    ) -> Result<Report> {
        check::non_negative("the learning rate", training.lr)?;
        let (rows, inputs) = (self.classes.len(), planes.inputs);
        let sample = |row: u32| &self.x[row as usize * inputs..][..inputs];
        let step = (training.lr * self.gap) as f32;
        let mut order: Vec<u32> = (0..rows as u32).collect();
        let mut report = Report::default();
        while report.epochs < training.epochs && !report.converged {
            if training.shuffle {
                order = with_rng(|rng| permutation(rows, rng));
            }
            let mut mistakes = 0;
            for (seen, &row) in order.iter().enumerate() {
                // Waiting for memory takes longer than the arithmetic.
                order.get(seen + 2).inspect(|&&ahead| tealight_kernels::prefetch(sample(ahead)));
                let (x, row) = (sample(row), row as usize);
                let Some(guess) = planes.classify(x) else { return explain(x, row) };
                let right = self.classes[row];
                if guess != right {
                    planes.correct(x, right, guess, step);
                    mistakes += 1;
                    let (epoch, time) = (report.epochs + 1, report.epochs * rows + seen);
                    on_mistake(planes, Mistake { epoch, row, time, x, right, guess, step });
                }
            }
            report.epochs += 1;
            report.mistakes += mistakes;
            report.mistakes_by_epoch.push(mistakes);
            report.converged = mistakes == 0;
        }
        ensure!(planes.numbers().all(|w| w.is_finite()), "the weights overflowed; {REMEDY}");
        Ok(report)
    }

    /// How many rows `planes` gets wrong. Counting stops at `enough`.
    pub fn errors(&self, planes: &Planes, enough: usize) -> usize {
        let rows = self.x.chunks(planes.inputs).zip(&self.classes);
        rows.filter(|&(x, &class)| planes.classify(x) != Some(class)).take(enough).count()
    }
}

const REMEDY: &str = "scale the features down, or lower the learning rate";

/// A feature that is not finite always shows in the score, so the data needs no pass of its own.
#[cold]
fn explain(x: &[f32], row: usize) -> Result<Report> {
    check::finite("x", x, x.len(), row)?;
    bail!("the score of row {row} overflowed; {REMEDY}")
}
