//! The shapes that a learning rate can follow.

use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Curve {
    StepDecay { step_size: u64, gamma: f64 },
    Cosine { steps: u64, min_lr: f64 },
    LinearWarmup { start_factor: f64, steps: u64 },
    OneCycle { max_lr: f64, steps: u64 },
    OnPlateau { factor: f64, patience: u64 },
    FromFn,
}

impl Curve {
    /// The rate at step `t`, from the rate `lr` before it. Building on that rate is what lets
    /// schedules compose, with each other and with changes by hand.
    pub fn rate(self, t: u64, lr: f64, base: f64, stalled: bool) -> f64 {
        // Follows a curve whose height above `floor` is `share` of its full height.
        let follow = |floor: f64, share: &dyn Fn(f64) -> f64| {
            let now = share(t as f64);
            match if t == 0 { 1. } else { share(t as f64 - 1.) } {
                // No factor leads up from zero.
                0. => lr + (base - floor) * now,
                before if before == now => lr,
                before => floor + (lr - floor) * (now / before),
            }
        };
        match self {
            Self::StepDecay { step_size, gamma } if t > 0 && t.is_multiple_of(step_size) => {
                lr * gamma
            }
            Self::OnPlateau { factor, .. } if stalled && lr * (1. - factor) > 1e-8 => lr * factor,
            Self::StepDecay { .. } | Self::OnPlateau { .. } | Self::FromFn => lr,
            Self::Cosine { steps, min_lr } => {
                follow(min_lr, &|t| ease(1., 0., t / steps as f64)).max(0.)
            }
            Self::LinearWarmup { start_factor, steps } => {
                follow(0., &|t| start_factor + (1. - start_factor) * (t / steps as f64).min(1.))
            }
            Self::OneCycle { max_lr, steps } => {
                cycle([max_lr / 25., max_lr, max_lr / 25. / 1e4], t, steps)
            }
        }
    }

    /// The momentum at step `t`, if this curve sets it.
    pub fn momentum(self, t: u64) -> Option<f64> {
        let Self::OneCycle { steps, .. } = self else { return None };
        Some(cycle([0.95, 0.85, 0.95], t, steps))
    }
}

/// From `first` to `middle` in 30% of the steps, and on to `last`.
fn cycle([first, middle, last]: [f64; 3], t: u64, steps: u64) -> f64 {
    let (t, turn, end) = (t as f64, 0.3 * steps as f64 - 1., steps as f64 - 1.);
    match t <= turn {
        true => ease(first, middle, t / turn),
        false => ease(middle, last, (t - turn) / (end - turn)),
    }
}

/// Half a cosine wave, as `progress` goes from 0 to 1.
fn ease(from: f64, to: f64, progress: f64) -> f64 {
    to + (from - to) * (1. + (PI * progress).cos()) / 2.
}
