use super::rule::decayed;
use super::{Optim, Rule, Step};
use crate::{Result, Tensor, internal::ensure};
use tealight_kernels::Update;

/// Stochastic gradient descent, with optional momentum and weight decay.
pub type Sgd = Optim<SgdRule>;

/// The rule of [`Sgd`].
#[derive(Debug, Default)]
pub struct SgdRule {
    momentum: f64,
    weight_decay: f64,
    /// 0 or 1, since settings are numbers.
    nesterov: f64,
}

impl Sgd {
    /// The default is 0.
    pub fn momentum(self, momentum: f64) -> Self {
        self.set(|rule| rule.momentum = momentum)
    }

    /// Looks ahead along the momentum, which must be set too.
    pub fn nesterov(self, nesterov: bool) -> Self {
        self.set(|rule| rule.nesterov = f64::from(nesterov))
    }

    /// An L2 penalty. The default is 0.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        self.set(|rule| rule.weight_decay = weight_decay)
    }
}

impl Rule for SgdRule {
    fn name(&self) -> &'static str {
        "Sgd"
    }

    fn state(&self) -> &'static [&'static str] {
        &["momentum_buffer"]
    }

    fn update(
        &self,
        step: Step,
        weight: &Tensor,
        grad: &Tensor,
        state: &mut [Tensor],
    ) -> Result<Tensor> {
        let mut direction = decayed(grad, weight, self.weight_decay)?;
        if self.momentum != 0. {
            state[0] = ((&state[0] * self.momentum)? + &direction)?;
            direction = match self.nesterov != 0. {
                true => (direction + (&state[0] * self.momentum)?)?,
                false => state[0].clone(),
            };
        }
        weight - (direction * step.lr)?
    }

    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        let Self { momentum, weight_decay, nesterov } = self;
        vec![("momentum", momentum), ("weight_decay", weight_decay), ("nesterov", nesterov)]
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.nesterov == 0. || self.momentum > 0.,
            "nesterov is on but momentum is 0; add .momentum(0.9)"
        );
        Ok(())
    }

    fn kernel(&self, step: Step) -> Option<Update> {
        Some(Update::Sgd {
            lr: step.lr as f32,
            momentum: self.momentum as f32,
            nesterov: self.nesterov != 0.,
            weight_decay: self.weight_decay as f32,
        })
    }
}
