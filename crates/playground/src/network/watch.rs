//! Telling when training has gone wrong, and keeping the weights to go back to.

use super::model::Weights;
use super::score::Moment;
use serde::{Deserialize, Serialize};

/// A loss this many times the first, or than 1 if that is more, has diverged.
const DIVERGED: f32 = 20.;
/// Training is lost after so many measurements in a row at which the loss is so much above both
/// its best and that of a guess.
const LOST: (usize, f32) = (15, 0.1);
/// A network has died if its outputs' spread falls from the first to the second at one go. Weight
/// decay flattens them slowly, and a deep stack of sigmoids begins flat.
const DEAD: (f32, f32) = (1e-3, 1e-6);

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Failure {
    Diverged,
    Dead,
    Lost,
}

/// It watches over one set of points.
#[derive(Clone, Deserialize, Serialize)]
pub struct Watch {
    /// The weights with the lowest training loss.
    pub best: (Weights, Moment),
    first_loss: f32,
    /// How many of the latest measurements were worse than a guess.
    strikes: usize,
}

impl Watch {
    pub fn new(weights: Weights, now: Moment) -> Self {
        Self { best: (weights, now), first_loss: now.train.loss, strikes: 0 }
    }

    /// `guess` is the loss of knowing only how common each class is.
    pub fn judge(&mut self, before: Moment, now: Moment, guess: f32) -> Option<Failure> {
        let is_worse = now.train.loss > guess.max(self.best.1.train.loss) + LOST.1;
        self.strikes = if is_worse { self.strikes + 1 } else { 0 };
        let failure = if !now.is_finite() || now.train.loss > DIVERGED * self.first_loss.max(1.) {
            Failure::Diverged
        } else if before.train.spread > DEAD.0 && now.train.spread < DEAD.1 {
            Failure::Dead
        } else if self.strikes >= LOST.0 {
            Failure::Lost
        } else {
            return None;
        };
        self.strikes = 0;
        Some(failure)
    }
}
