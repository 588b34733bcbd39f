use super::rule::decayed;
use super::{Optim, Rule, Step, settings::settings};
use crate::{Result, Tensor, internal::ensure};
use tealight_kernels::Update;

/// Stochastic gradient descent, with optional momentum and weight decay.
///
/// ```
/// # use tealight_core::{Forward, Module, nn::{self, functional as F}, optim::{Optimizer, Sgd}, randn};
/// # tealight_core::manual_seed(0);
/// let (net, x) = (nn::Linear::new(3, 1)?, randn((20, 3))?);
/// let y = x.sum_keepdim(1)?;
/// let mut opt = Sgd::new(net.parameters(), 0.05)?.momentum(0.9);
/// for _ in 0..200 {
///     opt.step(&F::mse_loss(&net.forward(&x)?, &y)?.backward()?)?;
/// }
/// assert!(F::mse_loss(&net.forward(&x)?, &y)?.to_scalar::<f32>()? < 1e-4);
/// # Ok::<(), tealight_core::Error>(())
/// ```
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
