//! How well a model does on a set of points.

use super::model::{Model, winner};
use crate::cloud::{Point, places};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Moment {
    /// How many epochs are over.
    pub epoch: usize,
    pub train: Score,
    test: Option<Score>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Score {
    pub loss: f32,
    accuracy: f32,
    /// How far any point's logits are from the first point's.
    pub spread: f32,
}

impl Moment {
    pub fn new(model: &Model, [train, test]: &[Vec<Point>; 2], epoch: usize) -> Result<Self> {
        let test = (!test.is_empty()).then(|| Score::new(model, test)).transpose()?;
        Ok(Self { epoch, train: Score::new(model, train)?, test })
    }

    pub fn is_finite(&self) -> bool {
        let mut scores = [self.train].into_iter().chain(self.test);
        scores.all(|score| score.loss.is_finite() && score.spread.is_finite())
    }
}

impl Score {
    fn new(model: &Model, points: &[Point]) -> Result<Self> {
        let scores = model.scores(&places(points))?;
        let logs = scores.through(|scores| scores.log_softmax(1))?;
        let first = scores.rows().next().unwrap_or_default();
        let (mut loss, mut right, mut spread) = (0., 0., 0.);
        for ((scores, logs), point) in scores.rows().zip(logs.rows()).zip(points) {
            loss -= f64::from(logs[point.class]);
            right += f32::from(winner(scores) == point.class);
            spread = scores.iter().zip(first).map(|(a, b)| (a - b).abs()).fold(spread, f32::max);
        }
        let count = points.len() as f32;
        Ok(Self { loss: loss as f32 / count, accuracy: right / count, spread })
    }
}

/// The loss of knowing only how common each class is: the classes' entropy.
pub fn guessing_loss(points: &[Point], classes: usize) -> f32 {
    let count = |class| points.iter().filter(|point| point.class == class).count();
    let shares = (0..classes).map(|class| count(class) as f32 / points.len() as f32);
    shares.filter(|&share| share > 0.).map(|share| -share * share.ln()).sum()
}
