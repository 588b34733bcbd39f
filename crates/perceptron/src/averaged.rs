use crate::planes::Planes;
use crate::rule::Lesson;
use crate::{Classifier, Perceptron, Report, Training};
use tealight_core::internal::contiguous_f32;
use tealight_core::{Buffer, Device, Forward, Module, Result, Tensor};

/// Predicts with the mean of the weights after every sample so far, which is far steadier than the
/// latest weights when the classes overlap.
///
/// ```
/// # use tealight_core::{Forward, data::toy};
/// # use tealight_perceptron::{Averaged, Perceptron};
/// let model = Averaged::new(Perceptron::zeros(2)?)?;
/// for _ in 0..10 {
///     let (x, y) = toy::moons(50, 0.1)?;
///     model.partial_fit(&x, &y)?;
/// }
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, Module)]
pub struct Averaged<C = Perceptron> {
    /// The weights that the rule moves.
    pub latest: C,
    /// Their mean, which predicts.
    pub mean: C,
    samples_seen: Buffer,
}

impl<C: Classifier> Averaged<C> {
    /// Starts from `model`'s weights.
    pub fn new(model: C) -> Result<Self> {
        let samples_seen = Buffer::new(Tensor::new(0i64, &Device::Cpu)?)?;
        Ok(Self { mean: model.twin()?, latest: model, samples_seen })
    }

    /// Runs the learning rule. The run has converged only if the mean gets every row right too.
    pub fn fit(&self, x: &Tensor, y: &Tensor, training: &Training) -> Result<Report> {
        let x = contiguous_f32(x)?;
        let lesson = Lesson::new(&self.latest, &x, y)?;
        let (mut latest, mut mean) = (Planes::of(&self.latest)?, Planes::of(&self.mean)?);
        // An update at time t is missing from t of the run's T weights, so their sum is
        // T w - Σ t Δw, and a sample that is right costs nothing.
        let mut missed = latest.clone();
        missed.numbers().for_each(|number| *number = 0.);
        let mut report = lesson.teach(&mut latest, training, |_, m| {
            missed.correct(m.x, m.right, m.guess, m.step * m.time as f32)
        })?;

        let before = self.samples_seen.to_scalar::<i64>()?.max(0) as f64;
        let now = (report.epochs * lesson.classes.len()) as f64;
        if now > 0. {
            for ((mean, w), missed) in mean.numbers().zip(latest.numbers()).zip(missed.numbers()) {
                let sum = before * f64::from(*mean) + now * f64::from(*w) - f64::from(*missed);
                *mean = (sum / (before + now)) as f32;
            }
        }
        report.converged = report.converged && lesson.errors(&mean, 1) == 0;
        latest.store(&self.latest)?;
        mean.store(&self.mean)?;
        self.samples_seen.set(&Tensor::new((before + now) as i64, self.samples_seen.device())?)?;
        Ok(report)
    }

    /// One pass over the next part of a stream, in its order and at a learning rate of 1.
    pub fn partial_fit(&self, x: &Tensor, y: &Tensor) -> Result<Report> {
        self.fit(x, y, &Training::one_pass())
    }
}

impl<C: Classifier> Forward for Averaged<C> {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.mean.forward(x)
    }
}
