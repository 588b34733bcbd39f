//! The one training loop, whichever way a step is taken.

use super::{Epoch, Training, evaluate::mean_loss};
use crate::internal::{check, ensure, error};
use crate::{Forward, Module, Result, StateDict, Tensor, data::Loader, optim::Optimizer};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::IsTerminal;

type Step<'a> = &'a mut dyn FnMut(&Tensor, &Tensor, &mut dyn Optimizer) -> Result<f32>;

/// Takes a `step` on each batch of each epoch, and does all else that `training` asks for.
pub fn run_epochs(
    net: &(impl Module + Forward),
    loader: &mut Loader,
    opt: &mut dyn Optimizer,
    training: &Training,
    step: Step,
    on_epoch: &mut dyn FnMut(&mut Epoch) -> Result<()>,
) -> Result<Vec<f32>> {
    if let Some(patience) = training.patience {
        check::positive("the patience", patience)?;
        ensure!(
            training.validation.is_some(),
            "patience needs a validation loss to watch; set validation too"
        );
    }
    let (mut schedule, mut losses, mut best) =
        (training.schedule.clone(), Vec::new(), Best::default());
    let bar = progress_bar(training, loader);
    let mut run = || {
        for number in 1..=training.epochs {
            let (mut total, mut rows) = (0., 0);
            for batch in loader.batches() {
                let (x, y) = batch?;
                let loss =
                    step(&x, &y, opt).map_err(|cause| error!("in epoch {number}: {cause}"))?;
                (total, rows) = (total + f64::from(loss) * x.dim(0)? as f64, rows + x.dim(0)?);
                if let Some(schedule) = schedule.as_mut().filter(|_| training.schedule_each_batch) {
                    schedule.step_on(opt, loss.into())?;
                }
                bar.iter().for_each(|bar| bar.inc(1));
            }
            let loss = (total / rows as f64) as f32;
            losses.push(loss);
            let validation_loss = training
                .validation
                .as_ref()
                .map(|(x, y)| mean_loss(net, x, y, training))
                .transpose()?;
            if let Some(schedule) = schedule.as_mut().filter(|_| !training.schedule_each_batch) {
                schedule.step_on(opt, validation_loss.unwrap_or(loss).into())?;
            }
            let last = match training.patience.zip(validation_loss) {
                Some((patience, loss)) => best.epochs_since(net, loss)? >= patience,
                None => false,
            };
            let mut epoch = Epoch { number, loss, validation_loss, optimizer: opt, last };
            match &bar {
                Some(bar) => {
                    let held = validation_loss.map(|loss| format!(", validation {loss:.4}"));
                    bar.set_message(format!(
                        "epoch {number}: loss {loss:.4}{}",
                        held.unwrap_or_default()
                    ));
                    // What the callback prints goes above the bar.
                    bar.suspend(|| on_epoch(&mut epoch))?
                }
                None => on_epoch(&mut epoch)?,
            }
            if epoch.last {
                break;
            }
        }
        Ok(())
    };
    let outcome: Result<()> = run();
    if let Some((_, state)) = &best.found {
        net.load_state_dict(state)?;
    }
    outcome.map(|()| losses)
}

/// The lowest validation loss so far, with its weights.
#[derive(Default)]
struct Best {
    found: Option<(f32, StateDict)>,
    age: usize,
}

impl Best {
    fn epochs_since(&mut self, net: &impl Module, loss: f32) -> Result<usize> {
        self.age += 1;
        if loss < self.found.as_ref().map_or(f32::INFINITY, |(lowest, _)| *lowest) {
            *self = Self { found: Some((loss, net.state_dict()?)), age: 0 };
        }
        Ok(self.age)
    }
}

fn progress_bar(training: &Training, loader: &Loader) -> Option<ProgressBar> {
    let style = (training.progress && std::io::stderr().is_terminal()).then(|| {
        ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta:>4} left  {msg}").ok()
    })??;
    let steps = training.epochs.saturating_mul(loader.batches_per_epoch());
    Some(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
