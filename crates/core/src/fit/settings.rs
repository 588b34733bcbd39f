//! What a training run is told, and what it tells.

use crate::optim::{Optimizer, Scheduler};
use crate::{Module, Result, Tensor, checkpoint::Resume, data::order::Order, nn::Loss};
use std::path::Path;

/// The settings of [`fit`](crate::fit) and `Mlp::fit`. End the literal with `..Default::default()`.
#[derive(Clone, Debug)]
pub struct Training {
    /// What to minimise: cross-entropy by default.
    pub loss: Loss,
    /// The most passes over the data: 10.
    pub epochs: usize,
    /// The most steps, over all epochs. The last epoch is then cut short, and the loader waits there.
    pub max_steps: Option<usize>,
    /// The rows in a step: 128.
    pub batch_size: usize,
    /// Leaves out an epoch's short last batch, which batch normalisation may not be able to train on.
    pub drop_last: bool,
    /// Rows and targets to measure the loss on after each epoch, in evaluation mode.
    pub validation: Option<(Tensor, Tensor)>,
    /// Stops once the validation loss has not fallen for this many epochs. However the run then
    /// ends, the model is left with the weights of its best epoch.
    pub patience: Option<usize>,
    /// Before each step, scales the gradients down to this joint norm.
    pub clip_norm: Option<f64>,
    /// A schedule on the same optimizer. It steps after each epoch, on the validation loss if there is one.
    pub schedule: Option<Scheduler>,
    /// Steps the schedule after each batch instead, as a warm-up or one cycle is meant to be.
    pub schedule_each_batch: bool,
    /// Shows a progress bar, if standard error is a terminal.
    pub progress: bool,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Default for Training {
    fn default() -> Self {
        Self {
            loss: Loss::CrossEntropy,
            epochs: 10,
            max_steps: None,
            batch_size: 128,
            drop_last: false,
            validation: None,
            patience: None,
            clip_norm: None,
            schedule: None,
            schedule_each_batch: false,
            progress: false,
            __non_exhaustive: (),
        }
    }
}

/// An epoch that has just ended.
pub struct Epoch<'a> {
    /// Counted from 1.
    pub number: usize,
    /// The mean training loss.
    pub loss: f32,
    /// The mean loss on the validation data.
    pub validation_loss: Option<f32>,
    /// For a schedule of your own to step.
    pub optimizer: &'a mut dyn Optimizer,
    pub(super) last: bool,
    pub(super) net: &'a dyn Module,
    pub(super) schedule: Option<&'a mut Scheduler>,
    pub(super) order: &'a mut Order,
}

impl Epoch<'_> {
    /// Makes this epoch the last.
    pub fn stop(&mut self) {
        self.last = true;
    }

    /// Saves the run as it stands, with its loader and its schedule, for [`Resume::load`].
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let mut run = Resume::new(self.net, self.optimizer);
        (run.scheduler, run.loader) = (self.schedule.as_deref_mut(), Some(&mut *self.order));
        run.save(path)
    }
}

/// The losses of a run, for `plot` to draw. [`record`](Self::record) is a callback that fills it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Each epoch's mean training loss.
    pub loss: Vec<f32>,
    /// Each epoch's validation loss, or none.
    pub validation_loss: Vec<f32>,
}

impl History {
    /// Adds an epoch. It never fails, and gives what a callback must.
    pub fn record(&mut self, epoch: &Epoch) -> Result<()> {
        self.loss.push(epoch.loss);
        self.validation_loss.extend(epoch.validation_loss);
        Ok(())
    }
}
