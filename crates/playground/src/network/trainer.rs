//! Training in slices of time, with a way back from failure.

use super::descent::Descent;
use super::model::{Model, Weights};
use super::score::{Moment, guessing_loss};
use super::unfolding::Plane;
use super::watch::{Failure, Watch};
use crate::cloud::{Point, places};
use crate::setup::{Design, Training};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use tealight::{data::Loader, mlp::Step, prelude::*};

/// About how many points the loss curves keep.
const CURVE_POINTS: f32 = 300.;

pub struct Trainer {
    pub model: Model,
    /// The plane that the last hidden layer was last seen in.
    pub(super) plane: Plane,
    pub(super) progress: Progress,
    /// The step on one point that gave the present weights, if one did.
    pub(super) descent: Option<Descent>,
    step: Step,
    training: Training,
    optimizer: Box<dyn Optimizer>,
    /// The training points in their own order, and in the present epoch's.
    ordered: Loader,
    loader: Loader,
    /// The training points and the test points.
    split: [Vec<Point>; 2],
    watch: Watch,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Progress {
    now: Moment,
    history: Vec<Moment>,
    /// Why the latest stretch was taken back, if it was.
    failure: Option<Failure>,
}

/// All that a trainer has beyond its set-up.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Memory {
    weights: Option<Weights>,
    optimizer: Option<Vec<u8>>,
    progress: Progress,
    descent: Option<Descent>,
    watch: Option<Watch>,
    #[serde(skip)]
    plane: Plane,
}

impl Memory {
    pub fn forget_settings(&mut self) {
        (self.optimizer, self.progress.failure) = (None, None);
    }

    pub fn forget_points(&mut self) {
        (self.watch, self.descent) = (None, None);
    }
}

impl Trainer {
    /// Goes on from `memory`, whose default is the start.
    pub fn new(
        design: &Design,
        classes: usize,
        training: Training,
        split: [Vec<Point>; 2],
        Memory { weights, optimizer, progress, descent, watch, plane }: Memory,
    ) -> Result<Self> {
        tealight::manual_seed(design.seed.into());
        let model = Model::new(design, classes)?;
        weights.map_or(Ok(()), |weights| model.set_weights(&weights))?;
        let now = Moment::new(&model, &split, progress.now.epoch)?;
        let (x, y) = (model.inputs(&places(&split[0]))?, model.labels(&split[0])?);
        let ordered = Loader::new(&x, &y, training.batch)?;
        let mut trainer = Self {
            step: model.net.compile(model.loss())?,
            optimizer: training.optimizer(&model.net)?,
            loader: ordered.clone(),
            watch: watch.unwrap_or(Watch::new(model.weights()?, now)),
            ordered,
            model,
            plane,
            progress,
            descent,
            training,
            split,
        };
        optimizer.map_or(Ok(()), |bytes| trainer.optimizer.load_bytes(&bytes))?;
        trainer.shuffle(now.epoch);
        trainer.record(now);
        Ok(trainer)
    }

    pub fn memory(&self) -> Result<Memory> {
        Ok(Memory {
            weights: Some(self.model.weights()?),
            optimizer: Some(self.optimizer.to_bytes()?),
            progress: self.progress.clone(),
            descent: self.descent.clone(),
            watch: Some(self.watch.clone()),
            plane: self.plane.clone(),
        })
    }

    /// Trains until `epochs` are over in all, the time is up, or it fails.
    pub fn run(&mut self, epochs: usize, has_time: impl Fn() -> bool) -> Result<()> {
        while self.progress.now.epoch < epochs {
            // The curves need a point for each of the first epochs, and fewer later.
            let epoch = self.progress.now.epoch;
            self.stretch(epochs.min(epoch + 1 + epoch / 10), &has_time)?;
            if self.progress.failure.is_some() || !has_time() {
                break;
            }
        }
        Ok(())
    }

    /// The same, with one measurement at the end.
    fn stretch(&mut self, epochs: usize, has_time: impl Fn() -> bool) -> Result<()> {
        let before = self.progress.now;
        let (mut epoch, mut overflowed) = (before.epoch, false);
        while epoch < epochs && !overflowed && has_time() {
            let (x, y) = self.loader.next_batch()?;
            // The batch is known to be good, so a step fails only for numbers that are not finite.
            overflowed = self.step.run(&x, &y, &mut self.optimizer).is_err();
            if self.loader.epoch() > 0 {
                epoch += 1;
                self.shuffle(epoch);
            }
        }
        let mut now = Moment::new(&self.model, &self.split, epoch)?;
        let guess = guessing_loss(&self.split[0], self.model.classes);
        let failure = self.watch.judge(before, now, guess);
        self.progress.failure = overflowed.then_some(Failure::Diverged).or(failure);
        if self.progress.failure.is_some() {
            self.model.set_weights(&self.watch.best.0)?;
            self.optimizer = self.training.optimizer(&self.model.net)?;
            now = self.watch.best.1;
            self.shuffle(now.epoch);
        } else if now.train.loss < self.watch.best.1.train.loss {
            self.watch.best = (self.model.weights()?, now);
        }
        self.descent = None;
        self.record(now);
        Ok(())
    }

    /// Takes one plain step on one point, past the optimizer.
    pub fn descend(&mut self, point: Point) -> Result<()> {
        let (before, rate) = (self.model.weights()?, self.training.rate);
        let descent = Descent::take(&self.model, point, rate);
        let now = Moment::new(&self.model, &self.split, self.progress.now.epoch);
        let (Ok(descent), Some(now)) = (descent, now.ok().filter(Moment::is_finite)) else {
            self.model.set_weights(&before)?;
            bail!("a step at a learning rate of {rate} would overflow; lower the rate")
        };
        self.watch = Watch::new(self.model.weights()?, now);
        (self.descent, self.progress.failure) = (Some(descent), None);
        self.record(now);
        Ok(())
    }

    /// An epoch's order follows from its number, so that it is the same after Undo or a reload.
    fn shuffle(&mut self, epoch: usize) {
        tealight::manual_seed((epoch as u64 + 1) << 32 | u64::from(self.model.design.seed));
        self.loader = self.ordered.clone().shuffle();
    }

    /// Ends the history with the present, and thins what has come too close together to see.
    fn record(&mut self, now: Moment) {
        let (history, gap) = (&mut self.progress.history, now.epoch as f32 / CURVE_POINTS);
        history.retain(|moment| moment.epoch < now.epoch);
        history.dedup_by(|next, kept| ((next.epoch - kept.epoch) as f32) < gap);
        history.push(now);
        self.progress.now = now;
    }
}
