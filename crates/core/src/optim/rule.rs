use crate::{Result, Tensor};

/// What a [`Rule`] is told about the step that it is taking.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The learning rate.
    pub lr: f64,
    /// How many updates this parameter has had, counting this one.
    pub count: u64,
}

/// How one tensor moves, given its gradient: all that a new optimizer needs to say.
///
/// ```
/// # use tealight_core::{Module, Result, Tensor, nn, optim::{Optim, Rule, Step}};
/// #[derive(Default)]
/// struct Adagrad;
///
/// impl Rule for Adagrad {
///     fn name(&self) -> &'static str {
///         "Adagrad"
///     }
///
///     fn state(&self) -> &'static [&'static str] {
///         &["sum"]
///     }
///
///     fn update(&self, step: Step, weight: &Tensor, grad: &Tensor, state: &mut [Tensor]) -> Result<Tensor> {
///         state[0] = (&state[0] + grad.sqr()?)?;
///         weight - ((grad * step.lr)? / (state[0].sqrt()? + 1e-10)?)?
///     }
/// }
///
/// let opt = Optim::<Adagrad>::new(nn::Linear::new(2, 1)?.parameters(), 0.1)?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub trait Rule: std::any::Any + Send + Sync {
    /// Written into checkpoints, so that one rule does not load another's.
    fn name(&self) -> &'static str;

    /// The names of the tensors kept for each parameter. They have its shape and start as zeros.
    fn state(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the new weight, and replaces the tensors in `state` with their new values.
    fn update(
        &self,
        step: Step,
        weight: &Tensor,
        grad: &Tensor,
        state: &mut [Tensor],
    ) -> Result<Tensor>;

    /// The settings that checkpoints should keep, by name. Each must be finite and not negative.
    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        Vec::new()
    }

    /// Refuses settings that make no sense.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The same update for the kernels.
    #[doc(hidden)]
    fn kernel(&self, _step: Step) -> Option<tealight_kernels::Update> {
        None
    }
}

/// The gradient with an L2 penalty's added.
pub(super) fn decayed(grad: &Tensor, weight: &Tensor, weight_decay: f64) -> Result<Tensor> {
    grad + (weight * weight_decay)?
}

/// `keep * old + (1 - keep) * new`
pub(super) fn average(old: &Tensor, new: &Tensor, keep: f64) -> Result<Tensor> {
    (old * keep)? + (new * (1. - keep))?
}
