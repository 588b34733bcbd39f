use super::rule::{average, decayed};
use super::{Optim, Rule, Step, settings::settings};
use crate::{Result, Tensor, internal::check};
use tealight_kernels::Update;

/// Adadelta: sizes each step by the steps before it. PyTorch's default learning rate for it is 1.
pub type Adadelta = Optim<AdadeltaRule>;

settings! {
    /// The rule of [`Adadelta`].
    pub struct AdadeltaRule {
        /// How slowly the mean squares of the gradient and of the step move.
        pub rho: f64 = 0.9,
        /// Added to both mean squares.
        pub eps: f64 = 1e-6,
        /// An L2 penalty.
        pub weight_decay: f64 = 0.0,
    }
}

impl Rule for AdadeltaRule {
    fn name(&self) -> &'static str {
        "Adadelta"
    }

    fn state(&self) -> &'static [&'static str] {
        &["square_avg", "acc_delta"]
    }

    fn update(
        &self,
        step: Step,
        weight: &Tensor,
        grad: &Tensor,
        state: &mut [Tensor],
    ) -> Result<Tensor> {
        let root = |mean_square: &Tensor| (mean_square + self.eps)?.sqrt();
        let grad = decayed(grad, weight, self.weight_decay)?;
        state[0] = average(&state[0], &grad.sqr()?, self.rho)?;
        let delta = (root(&state[1])? / root(&state[0])? * grad)?;
        state[1] = average(&state[1], &delta.sqr()?, self.rho)?;
        weight - (delta * step.lr)?
    }

    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        self.named()
    }

    fn check(&self) -> Result<()> {
        check::fraction("rho", self.rho)
    }

    fn kernel(&self, step: Step) -> Option<Update> {
        Some(Update::Adadelta {
            lr: step.lr as f32,
            rate: (1. - self.rho) as f32,
            eps: self.eps as f32,
            weight_decay: self.weight_decay as f32,
        })
    }
}
