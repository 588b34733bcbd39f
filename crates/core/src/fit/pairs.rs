//! Training on pairs of `x` and `y`, with the loss that the settings name.

use super::classes::{Classes, counted};
use super::epochs::{OnEpoch, Validate, run_epochs};
use super::evaluate::{gpu_of, in_batches, moved};
use super::{Training, step::step};
use crate::data::{Loader, Source};
use crate::internal::{bail, check, ensure, error, numbers};
use crate::{Device, Forward, Module, Result, Tensor, nn::Loss, optim::Optimizer};
use std::cell::Cell;

/// A model and its settings, for as long as one run lasts.
pub struct Pairs<'a, N> {
    net: &'a N,
    training: &'a Training,
    /// What the batches so far have shown. Padded ones differ in length, and one may fit both ways.
    classes: Cell<Option<Classes>>,
    gpu: Option<Device>,
}

impl<'a, N: Module + Forward> Pairs<'a, N> {
    /// A run that has seen no batch.
    pub fn new(net: &'a N, training: &'a Training) -> Self {
        Self { net, training, classes: Cell::new(None), gpu: gpu_of(net) }
    }

    /// Goes through the epochs with this `step`.
    pub fn run(
        &self,
        loader: &mut Loader<impl Source<Batch = (Tensor, Tensor)> + ?Sized>,
        opt: &mut dyn Optimizer,
        mut step: impl FnMut(&(Tensor, Tensor), &mut dyn Optimizer) -> Result<f32>,
        on_epoch: OnEpoch,
    ) -> Result<Vec<f32>> {
        let mut validate = self.training.validation.as_ref().map(|(x, y)| {
            || self.mean_loss(x, y).map_err(|cause| error!("in the validation data, {cause}"))
        });
        let validate: Validate = validate.as_mut().map(|it| it as _);
        run_epochs(self.net, loader, opt, self.training, &mut step, validate, on_epoch)
    }

    /// One step on the tape, which gives the loss from before it. On an error nothing has changed.
    pub fn step(&self, x: &Tensor, y: &Tensor, opt: &mut dyn Optimizer) -> Result<f32> {
        let check_batch = || {
            check::finite_tensor("the batch", x)?;
            check::finite_tensor("the batch's y", y)?;
            ensure!(
                self.terms(y)? > 0,
                "every label of the batch is -100, so it has no loss; leave out such samples, or use larger batches"
            );
            Ok(())
        };
        let loss = || self.loss(&self.net.forward(&moved(x, &self.gpu)?)?, y);
        step(self.net, opt, self.training.clip_norm, loss, check_batch)
    }

    fn are_labels(&self, y: &Tensor) -> bool {
        matches!(self.training.loss, Loss::CrossEntropy | Loss::Nll) && y.dtype().is_int()
    }

    /// What the loss on `y` is a mean over.
    fn terms(&self, y: &Tensor) -> Result<usize> {
        if self.are_labels(y) { counted(y) } else { Ok(y.elem_count()) }
    }

    fn loss(&self, outputs: &Tensor, y: &Tensor) -> Result<Tensor> {
        // Labels are checked where they are, which for those on the CPU takes no waiting.
        let y = if self.are_labels(y) { y } else { &moved(y, &self.gpu)? };
        let found = Classes::of(outputs.dims(), y.dims()).filter(|_| self.are_labels(y));
        match (self.classes.get(), found) {
            (Some(Classes::Either), Some(Classes::Last)) => bail!(
                "scores of shape {:?} have their classes last, but earlier batches were as long as there are classes, and were read as [batch, classes, time]. Start again with a model that gives its scores in that order, or with fit_with and a loss of your own",
                outputs.dims()
            ),
            (Some(_), Some(Classes::Either)) => {}
            _ => self.classes.set(found),
        }
        if self.classes.get() != Some(Classes::Last) {
            return self.training.loss.forward(outputs, y);
        }
        self.training.loss.forward(&outputs.flatten_to(outputs.rank() - 2)?, &y.flatten_all()?)
    }

    fn mean_loss(&self, x: &Tensor, y: &Tensor) -> Result<f32> {
        check::rows(x, y)?;
        check::positive("the batch size", self.training.batch_size)?;
        let sums = in_batches(self.net, (x, self.training.batch_size), |outputs, start| {
            let y = y.narrow(0, start, outputs.dim(0)?)?;
            match self.terms(&y)? {
                0 => Ok(0.),
                terms => Ok(numbers::<f64>(&self.loss(&outputs, &y)?)?[0] * terms as f64),
            }
        })?;
        let terms = self.terms(y)?;
        ensure!(terms > 0, "there is no label but -100; give some that count");
        Ok((sums.iter().sum::<f64>() / terms as f64) as f32)
    }
}
