//! The one training loop, whatever the batches are and whichever way a step is taken.

use super::{Epoch, Training};
use crate::data::{Loader, Source};
use crate::internal::{check, ensure, error, with_rng};
use crate::optim::{Optimizer, Scheduler};
use crate::{Module, Result, StateDict};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::IsTerminal;

/// Trains on one batch and gives its loss, or fails and changes nothing.
type Step<'a, B> = &'a mut dyn FnMut(&B, &mut dyn Optimizer) -> Result<f32>;
/// Gives the validation loss.
pub(super) type Validate<'a> = Option<&'a mut dyn FnMut() -> Result<f32>>;
pub(super) type OnEpoch<'a> = &'a mut dyn FnMut(&mut Epoch) -> Result<()>;

/// Takes a `step` on each batch of each epoch, and does all else that `training` asks for.
pub(super) fn run_epochs<S: Source + ?Sized>(
    net: &impl Module,
    loader: &mut Loader<S>,
    opt: &mut dyn Optimizer,
    training: &Training,
    step: Step<S::Batch>,
    validate: Validate,
    on_epoch: OnEpoch,
) -> Result<Vec<f32>> {
    if let Some(patience) = training.patience {
        check::positive("the patience", patience)?;
        ensure!(
            validate.is_some(),
            "patience needs a validation loss to watch; set validation too"
        );
    }
    let steps = training.max_steps.unwrap_or(usize::MAX);
    check::positive("max_steps", steps)?;
    let bar = progress_bar(
        training,
        steps.min(training.epochs.saturating_mul(loader.batches_per_epoch())),
    );
    let schedule = training.schedule.clone();
    let mut run = Run { loader, opt, training, step, schedule, bar, best: None };
    let losses = run.epochs(net, steps, validate, on_epoch);
    if let Some(best) = &run.best {
        net.load_state_dict(&best.state)?;
    }
    losses
}

struct Run<'a, S: Source + ?Sized> {
    loader: &'a mut Loader<S>,
    opt: &'a mut dyn Optimizer,
    training: &'a Training,
    step: Step<'a, S::Batch>,
    schedule: Option<Scheduler>,
    bar: Option<ProgressBar>,
    best: Option<Best>,
}

/// The lowest validation loss so far, with its weights.
struct Best {
    epoch: usize,
    loss: f32,
    state: StateDict,
}

impl<S: Source + ?Sized> Run<'_, S> {
    fn epochs(
        &mut self,
        net: &impl Module,
        mut steps_left: usize,
        mut validate: Validate,
        on_epoch: OnEpoch,
    ) -> Result<Vec<f32>> {
        let (training, mut losses) = (self.training, Vec::new());
        for number in 1..=training.epochs {
            let batches = self.loader.order.batches_left();
            let (loss, is_whole) =
                (self.train(number, batches.min(steps_left))?, batches <= steps_left);
            steps_left = steps_left.saturating_sub(batches);
            losses.push(loss);

            let generator = with_rng(|rng| rng.clone());
            let validation_loss = validate.as_mut().map(|validate| validate()).transpose()?;
            if !is_whole {
                // A run that is not cut short here neither validates nor steps its schedule.
                with_rng(|rng| *rng = generator);
            } else if let Some(schedule) =
                self.schedule.as_mut().filter(|_| !training.schedule_each_batch)
            {
                schedule.step_on(self.opt, validation_loss.unwrap_or(loss).into())?;
            }
            let last = self.has_stalled(net, number, validation_loss)? || steps_left == 0;

            let (schedule, order) = (self.schedule.as_mut(), &mut self.loader.order);
            let mut epoch = Epoch {
                number,
                loss,
                validation_loss,
                optimizer: self.opt,
                last,
                net,
                schedule,
                order,
            };
            report(self.bar.as_ref(), &mut epoch, on_epoch)?;
            if epoch.last {
                break;
            }
        }
        Ok(losses)
    }

    /// The mean loss of the next `batches`. One that fails leaves the run as it was before that batch.
    fn train(&mut self, epoch: usize, batches: usize) -> Result<f32> {
        let (mut total, mut count) = (0., 0);
        for _ in 0..batches {
            let (place, generator) = (self.loader.order.at, with_rng(|rng| rng.clone()));
            let rows = self.loader.order.take();
            let loss = self.take_step(&rows).map_err(|cause| {
                self.loader.order.abandon_at(place);
                with_rng(|rng| *rng = generator);
                match &self.best {
                    Some(Best { epoch: best, .. }) => error!(
                        "in epoch {epoch}: {cause}. As patience is set, the model then went back to the weights of epoch {best}, its best"
                    ),
                    None => error!("in epoch {epoch}: {cause}"),
                }
            })?;
            (total, count) = (total + f64::from(loss) * rows.len() as f64, count + rows.len());
            self.bar.iter().for_each(|bar| bar.inc(1));
        }
        Ok((total / count as f64) as f32)
    }

    fn take_step(&mut self, rows: &[usize]) -> Result<f32> {
        let schedule = self.schedule.as_mut().filter(|_| self.training.schedule_each_batch);
        schedule.iter().try_for_each(|schedule| schedule.check_next(self.opt))?;
        let loss = (self.step)(&self.loader.source.read(rows)?, self.opt)?;
        schedule.map_or(Ok(()), |schedule| schedule.step_on(self.opt, loss.into()))?;
        Ok(loss)
    }

    /// Whether the patience has run out. It keeps the weights if they are the best so far.
    fn has_stalled(&mut self, net: &impl Module, epoch: usize, loss: Option<f32>) -> Result<bool> {
        let Some((patience, loss)) = self.training.patience.zip(loss) else { return Ok(false) };
        if loss < self.best.as_ref().map_or(f32::INFINITY, |best| best.loss) {
            self.best = Some(Best { epoch, loss, state: net.state_dict()? });
        }
        Ok(epoch - self.best.as_ref().map_or(0, |best| best.epoch) >= patience)
    }
}

fn progress_bar(training: &Training, steps: usize) -> Option<ProgressBar> {
    let style = (training.progress && std::io::stderr().is_terminal()).then(|| {
        ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta:>4} left  {msg}").ok()
    })??;
    Some(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

fn report(bar: Option<&ProgressBar>, epoch: &mut Epoch, on_epoch: OnEpoch) -> Result<()> {
    let Some(bar) = bar else { return on_epoch(epoch) };
    let held = epoch.validation_loss.map(|loss| format!(", validation {loss:.4}"));
    bar.set_message(format!(
        "epoch {}: loss {:.4}{}",
        epoch.number,
        epoch.loss,
        held.unwrap_or_default()
    ));
    // What the callback prints goes above the bar.
    bar.suspend(|| on_epoch(epoch))
}
