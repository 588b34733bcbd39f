use super::rule::{average, decayed};
use super::{Optim, Rule, Step};
use crate::{Result, Tensor, internal::check};
use tealight_kernels::Update;

/// RMSprop: divides the gradient by a running root mean square of itself.
pub type RmsProp = Optim<RmsPropRule>;

/// The rule of [`RmsProp`].
#[derive(Debug)]
pub struct RmsPropRule {
    alpha: f64,
    eps: f64,
    momentum: f64,
    weight_decay: f64,
}

impl Default for RmsPropRule {
    fn default() -> Self {
        Self { alpha: 0.99, eps: 1e-8, momentum: 0., weight_decay: 0. }
    }
}

impl RmsProp {
    /// How slowly the mean square moves. The default is 0.99.
    pub fn alpha(self, alpha: f64) -> Self {
        self.set(|rule| rule.alpha = alpha)
    }

    /// Added to the denominator. The default is 1e-8.
    pub fn eps(self, eps: f64) -> Self {
        self.set(|rule| rule.eps = eps)
    }

    /// The default is 0.
    pub fn momentum(self, momentum: f64) -> Self {
        self.set(|rule| rule.momentum = momentum)
    }

    /// An L2 penalty. The default is 0.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        self.set(|rule| rule.weight_decay = weight_decay)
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
        let Self { alpha, eps, momentum, weight_decay } = self;
        vec![("alpha", alpha), ("eps", eps), ("momentum", momentum), ("weight_decay", weight_decay)]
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
