use super::rule::decayed;
use super::{Optim, Rule, Step, settings::settings};
use crate::{Result, Tensor, internal::ensure};
use tealight_kernels::Update;

/// Stochastic gradient descent, with optional momentum and weight decay.
pub type Sgd = Optim<SgdRule>;

settings! {
    /// The rule of [`Sgd`].
    pub struct SgdRule {
        /// The share of each step that carries on into the next.
        pub momentum: f64 = 0.0,
        /// An L2 penalty.
        pub weight_decay: f64 = 0.0,
        /// Looks ahead along the momentum, which must be set too.
        pub nesterov: bool = false,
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
        self.named()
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
