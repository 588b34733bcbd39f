use super::rule::{average, decayed};
use super::{Optim, Rule, Step, settings::settings};
use crate::{Result, Tensor, internal::check};
use tealight_kernels::Update;

/// RMSprop: divides the gradient by a running root mean square of itself.
pub type RmsProp = Optim<RmsPropRule>;

settings! {
    /// The rule of [`RmsProp`].
    pub struct RmsPropRule {
        /// How slowly the mean square moves.
        pub alpha: f64 = 0.99,
        /// Added to the denominator.
        pub eps: f64 = 1e-8,
        /// The share of each step that carries on into the next.
        pub momentum: f64 = 0.0,
        /// An L2 penalty.
        pub weight_decay: f64 = 0.0,
    }
}

impl Rule for RmsPropRule {
    fn name(&self) -> &'static str {
        "RmsProp"
    }

    fn state(&self) -> &'static [&'static str] {
        &["square_avg", "momentum_buffer"]
    }

    fn update(
        &self,
        step: Step,
        weight: &Tensor,
        grad: &Tensor,
        state: &mut [Tensor],
    ) -> Result<Tensor> {
        let grad = decayed(grad, weight, self.weight_decay)?;
        state[0] = average(&state[0], &grad.sqr()?, self.alpha)?;
        let mut direction = (grad / (state[0].sqrt()? + self.eps)?)?;
        if self.momentum != 0. {
            state[1] = ((&state[1] * self.momentum)? + direction)?;
            direction = state[1].clone();
        }
        weight - (direction * step.lr)?
    }

    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        self.named()
    }

    fn check(&self) -> Result<()> {
        check::fraction("alpha", self.alpha)
    }

    fn kernel(&self, step: Step) -> Option<Update> {
        Some(Update::RmsProp {
            lr: step.lr as f32,
            rate: (1. - self.alpha) as f32,
            eps: self.eps as f32,
            momentum: self.momentum as f32,
            weight_decay: self.weight_decay as f32,
        })
    }
}
