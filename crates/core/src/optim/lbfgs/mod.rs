//! L-BFGS, which moves all the parameters as one vector and evaluates the loss as often as it needs.

mod objective;
mod wolfe;

use super::history::{History, dot, number};
use super::{Optim, Rule, Step, settings::settings};
use crate::internal::{bail, check, ensure};
use crate::{Result, Tensor};
use objective::{Objective, Point};

/// L-BFGS: learns the loss's curvature from its last steps. It suits a smooth loss on a whole data
/// set, with a learning rate of 1.
///
/// ```
/// # use tealight_core::{Forward, Module, nn::{self, functional as F}, optim::Lbfgs, randn};
/// let (net, x) = (nn::Linear::new(3, 1)?, randn((20, 3))?);
/// let y = x.sum_keepdim(1)?;
/// let mut opt = Lbfgs::new(net.parameters(), 1.)?.strong_wolfe(true);
/// let loss = || F::mse_loss(&net.forward(&x)?, &y);
/// opt.step(loss)?;
/// assert!(loss()?.to_scalar::<f32>()? < 1e-6);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub type Lbfgs = Optim<LbfgsRule>;

settings! {
    /// The settings of [`Lbfgs`].
    pub struct LbfgsRule {
        /// The most iterations in a step.
        pub max_iter: usize = 20,
        /// A step ends once it has evaluated the loss this often. Zero stands for 5/4 of `max_iter`.
        pub max_eval: usize = 0,
        /// A step ends once no gradient is larger than this.
        pub tolerance_grad: f64 = 1e-7,
        /// A step ends once the loss, or every weight, changes by less than this.
        pub tolerance_change: f64 = 1e-9,
        /// How many iterations it remembers. Each takes twice the memory of the parameters.
        pub history_size: usize = 100,
        /// Searches along each direction for a length that meets the strong Wolfe conditions. Without
        /// the search, the length is the learning rate.
        pub strong_wolfe: bool = false,
    }
}

impl Lbfgs {
    /// Takes up to `max_iter` iterations, and returns the loss from before them. `loss` computes the
    /// loss from the current weights, on the same data each time, and does not call `backward`.
    ///
    /// After an error, the weights and the optimizer are as they were.
    pub fn step(&mut self, mut loss: impl FnMut() -> Result<Tensor>) -> Result<f64> {
        let [group] = &self.engine.groups[..] else {
            bail!("Lbfgs cannot have groups; give all the parameters to one Lbfgs::new")
        };
        group.check()?;
        let Some(rule) = (&*group.rule as &dyn std::any::Any).downcast_ref::<LbfgsRule>() else {
            bail!("{} is not Lbfgs", group.rule.name())
        };
        let mut objective = Objective::new(&self.engine, &mut loss)?;
        let start = objective.weights()?;
        let mut history = self.engine.history.for_weights(&objective.positions, &start)?;
        match rule.iterate(&mut objective, &mut history, start.clone(), group.lr) {
            Ok(first_loss) => {
                self.engine.history = history;
                self.engine.groups[0].slots.iter_mut().for_each(|slot| slot.steps += 1);
                Ok(first_loss)
            }
            Err(error) => objective.move_to(&start).and(Err(error)),
        }
    }
}

impl LbfgsRule {
    fn iterate(
        &self,
        objective: &mut Objective,
        history: &mut History,
        mut weights: Tensor,
        lr: f64,
    ) -> Result<f64> {
        let max_iter = self.max_iter as usize;
        let max_eval = match self.max_eval as usize {
            0 => max_iter.saturating_add(max_iter / 4),
            given => given,
        };
        let mut here = objective.evaluate()?.finite("check the data and the weights")?;
        let first_loss = here.loss;

        for iteration in 1..=max_iter {
            if largest(&here.gradient)? <= self.tolerance_grad {
                break;
            }
            // With no curvature to go by, the first move is a short one.
            let length = match history.is_empty() {
                true => lr * number(&here.gradient.abs()?.sum_all()?)?.recip().min(1.),
                false => lr,
            };
            history.learn(&here.gradient, self.history_size as usize)?;
            let direction = history.direction(&here.gradient)?;
            if dot(&here.gradient, &direction)? > -self.tolerance_change {
                history.note((direction * length)?, here.gradient);
                break;
            }

            let (length, reached) = if self.strong_wolfe != 0. {
                let tries = max_eval.saturating_sub(objective.evaluations);
                let at = |length: f64| {
                    objective.move_to(&(&weights + &direction * length)?)?;
                    objective.evaluate()
                };
                let (length, point) =
                    wolfe::search(at, &here, &direction, length, tries, self.tolerance_change)?;
                (length, Some(point))
            } else {
                (length, None)
            };
            let shift = (direction * length)?;
            weights = (weights + &shift)?;
            objective.move_to(&weights)?;
            history.note(shift.clone(), here.gradient);
            if iteration == max_iter {
                break;
            }

            let loss_before = here.loss;
            here = match reached {
                Some(point) => point,
                None => objective
                    .evaluate()?
                    .finite("add .strong_wolfe(true), or lower the learning rate")?,
            };
            if objective.evaluations >= max_eval
                || largest(&shift)? <= self.tolerance_change
                || (here.loss - loss_before).abs() < self.tolerance_change
            {
                break;
            }
        }
        Ok(first_loss)
    }
}

impl Point {
    fn finite(self, remedy: &str) -> Result<Self> {
        let (loss, steepest) = (self.loss, largest(&self.gradient)?);
        ensure!(
            loss.is_finite() && steepest.is_finite(),
            "Lbfgs met a loss of {loss} with gradients up to {steepest}, so nothing was updated; {remedy}"
        );
        Ok(self)
    }
}

impl Rule for LbfgsRule {
    fn name(&self) -> &'static str {
        "Lbfgs"
    }

    fn update(&self, _: Step, _: &Tensor, _: &Tensor, _: &mut [Tensor]) -> Result<Tensor> {
        bail!(
            "Lbfgs evaluates the loss itself, so it cannot step on given gradients or in fit; call its step with a closure that returns the loss"
        )
    }

    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        self.named()
    }

    fn check(&self) -> Result<()> {
        check::positive("max_iter", self.max_iter as usize)?;
        check::positive("history_size", self.history_size as usize)
    }
}

fn largest(vector: &Tensor) -> Result<f64> {
    number(&vector.abs()?.max_all()?)
}
