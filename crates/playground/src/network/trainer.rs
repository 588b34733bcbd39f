//! Training in slices of time, with a way back from divergence.

use super::model::{Model, log_total, winner};
use super::unfolding::Plane;
use crate::cloud::{Point, places};
use crate::setup::{Design, Training};
use anyhow::Result;
use serde::Serialize;
use tealight::{StateDict, data::Loader, mlp::Step, prelude::*};

/// A loss this many times the one that training began with has diverged.
const DIVERGED: f32 = 20.;
/// About how many points the loss curves keep.
const CURVE_POINTS: f32 = 300.;

pub struct Trainer {
    pub model: Model,
    /// The plane that the last hidden layer was last seen in.
    pub(super) plane: Plane,
    step: Step,
    training: Training,
    optimizer: Box<dyn Optimizer>,
    loader: Loader,
    train: Vec<Point>,
    test: Vec<Point>,
    now: Moment,
    /// The loss on the present points before they were trained on, or 1 if that is more.
    first_loss: f32,
    /// The latest weights that were no worse than that.
    sound: (StateDict, Moment),
    history: Vec<Moment>,
    diverged: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Moment {
    /// How many epochs are over.
    epoch: usize,
    train: Score,
    test: Option<Score>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Score {
    loss: f32,
    accuracy: f32,
}

#[derive(Serialize)]
pub struct Progress {
    now: Moment,
    history: Vec<Moment>,
    /// The latest stretch diverged, and has been taken back.
    diverged: bool,
}

impl Trainer {
    pub fn new(
        design: &Design,
        classes: usize,
        training: Training,
        [train, test]: [Vec<Point>; 2],
    ) -> Result<Self> {
        tealight::manual_seed(design.seed.into());
        let model = Model::new(design, classes)?;
        let mut trainer = Self {
            plane: Plane::default(),
            step: model.net.compile(model.loss())?,
            training,
            optimizer: training.optimizer(&model.net)?,
            loader: loader(&model, &train, training.batch)?,
            train,
            test,
            now: Moment::default(),
            first_loss: 1.,
            sound: Default::default(),
            history: Vec::new(),
            diverged: false,
            model,
        };
        trainer.begin()?;
        Ok(trainer)
    }

    /// Goes on from the same weights, with other settings or points.
    pub fn change(&mut self, training: Training, [train, test]: [Vec<Point>; 2]) -> Result<()> {
        if training != self.training {
            self.optimizer = training.optimizer(&self.model.net)?;
        } else if train == self.train && test == self.test {
            return Ok(());
        }
        self.loader = loader(&self.model, &train, training.batch)?;
        let same_points = train == self.train && test == self.test;
        (self.training, self.train, self.test) = (training, train, test);
        if same_points { Ok(()) } else { self.begin() }
    }

    /// Trains until `epochs` are over in all, or the time is up.
    pub fn run(&mut self, epochs: usize, has_time: impl Fn() -> bool) -> Result<()> {
        self.diverged = false;
        while self.now.epoch < epochs && !self.diverged && has_time() {
            // The curves need a point for each of the first epochs, and fewer later.
            let next = self.now.epoch + 1 + self.now.epoch / 10;
            self.stretch(epochs.min(next), &has_time)?;
        }
        Ok(())
    }

    /// The same, with one measurement at the end.
    fn stretch(&mut self, epochs: usize, has_time: impl Fn() -> bool) -> Result<()> {
        while self.now.epoch < epochs && !self.diverged && has_time() {
            let epoch = self.loader.epoch();
            let (x, y) = self.loader.next_batch()?;
            // The batch is known to be good, so a step fails only for numbers that are not finite.
            self.diverged = self.step.run(&x, &y, &mut self.optimizer).is_err();
            self.now.epoch += self.loader.epoch() - epoch;
        }
        self.measure()?;
        let loss = self.now.train.loss;
        self.diverged |= loss.is_nan() || loss > DIVERGED * self.first_loss;
        if self.diverged {
            self.model.net.load_state_dict(&self.sound.0)?;
            self.optimizer = self.training.optimizer(&self.model.net)?;
            self.now = self.sound.1;
        } else if loss <= self.first_loss {
            self.sound = (self.model.net.state_dict()?, self.now);
        }
        self.record();
        Ok(())
    }

    pub(super) fn progress(&self) -> Progress {
        Progress { now: self.now, history: self.history.clone(), diverged: self.diverged }
    }

    fn begin(&mut self) -> Result<()> {
        self.measure()?;
        self.first_loss = self.now.train.loss.max(1.);
        self.sound = (self.model.net.state_dict()?, self.now);
        self.record();
        Ok(())
    }

    fn measure(&mut self) -> Result<()> {
        self.now.train = score(&self.model, &self.train)?;
        self.now.test =
            (!self.test.is_empty()).then(|| score(&self.model, &self.test)).transpose()?;
        Ok(())
    }

    /// Ends the history with the present, and thins what has come too close together to see.
    fn record(&mut self) {
        let (now, gap) = (self.now, self.now.epoch as f32 / CURVE_POINTS);
        self.history.retain(|moment| moment.epoch < now.epoch);
        self.history.dedup_by(|next, kept| ((next.epoch - kept.epoch) as f32) < gap);
        self.history.push(now);
    }
}

fn loader(model: &Model, points: &[Point], batch: usize) -> Result<Loader> {
    Ok(Loader::new(&model.inputs(&places(points))?, &model.labels(points)?, batch)?.shuffle())
}

fn score(model: &Model, points: &[Point]) -> Result<Score> {
    let (mut loss, mut right) = (0., 0.);
    for (scores, point) in model.scores(&places(points))?.rows().zip(points) {
        loss += log_total(scores) - f64::from(scores[point.class]);
        right += f32::from(winner(scores) == point.class);
    }
    Ok(Score { loss: (loss / points.len() as f64) as f32, accuracy: right / points.len() as f32 })
}
