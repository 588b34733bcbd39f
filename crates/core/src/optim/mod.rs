//! Optimizers, learning-rate schedules, and what happens to gradients before a step.
//!
//! An optimizer is a [`Rule`]. Its state, groups and checkpoints are [`Optim`]'s, for all rules alike.
//!
//! ```
//! # use tealight_core::{Forward, Module, nn, optim::{self, Optimizer}, randn};
//! let net = nn::Linear::new(3, 1)?;
//! let mut opt = optim::Sgd::new(net.parameters(), 0.1)?.momentum(0.9);
//! let loss = net.forward(&randn((8, 3))?)?.sqr()?.mean_all()?;
//! opt.step(&loss.backward()?)?;
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod adam;
pub(crate) mod engine;
mod gradients;
mod rmsprop;
mod rule;
pub(crate) mod schedule;
mod sgd;
pub(crate) mod slot;
pub(crate) mod store;

pub use adam::{Adam, AdamRule, AdamW};
pub use gradients::{accumulate, clip_grad_norm, clip_grad_value};
pub use rmsprop::{RmsProp, RmsPropRule};
pub use rule::{Rule, Step};
pub use schedule::Scheduler;
pub use sgd::{Sgd, SgdRule};

use crate::internal::{Checkpoint, check};
use crate::{Parameter, Result};
use candle_core::backprop::GradStore;
use engine::Engine;
use slot::Gradient;
use std::{any::Any, marker::PhantomData, path::Path};

/// What every optimizer does. To write a new one, implement [`Rule`] and not this.
pub trait Optimizer: Send + Sync {
    #[doc(hidden)]
    fn engine(&self) -> &Engine;

    #[doc(hidden)]
    fn engine_mut(&mut self) -> &mut Engine;

    /// Updates each parameter that is not frozen. Fails, changing nothing, if one has no gradient.
    ///
    /// Parameters change in place, so a step between a forward pass and its `backward` gives wrong
    /// gradients, and nothing detects it.
    fn step(&mut self, grads: &GradStore) -> Result<()> {
        self.engine_mut().step(|parameter| parameter.grad(grads).map(Gradient::Tensor))
    }

    /// The first group's learning rate.
    fn lr(&self) -> f64 {
        self.engine().groups[0].lr
    }

    /// Gives every group this learning rate.
    fn set_lr(&mut self, lr: f64) -> Result<()> {
        check::non_negative("the learning rate", lr)?;
        self.engine_mut().groups.iter_mut().for_each(|group| group.lr = lr);
        Ok(())
    }

    /// Saves the state, learning rates and settings, atomically.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        let (details, tensors) = store::export(self.engine())?;
        Checkpoint::write(path.as_ref(), store::KIND, &tensors, &details)
    }

    /// Restores what the same kind of optimizer saved for the same model or, on an error, nothing.
    fn load(&mut self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        Checkpoint::open(path.as_ref(), |file| {
            store::import(self.engine_mut(), file.details(store::KIND)?, &file.tensors)
        })
    }
}

/// The optimizer that follows rule `R`.
///
/// The chained settings apply to every group so far. One that is out of range fails the first step.
#[must_use]
pub struct Optim<R> {
    engine: Engine,
    rule: PhantomData<fn() -> R>,
}

impl<R: Rule> Optim<R> {
    /// With the rule's default settings, which for the built-in ones are PyTorch's.
    pub fn new(parameters: impl IntoIterator<Item = Parameter>, lr: f64) -> Result<Self>
    where
        R: Default,
    {
        Self::with_rule(parameters, lr, R::default())
    }

    /// With a rule that is already set up.
    pub fn with_rule(
        parameters: impl IntoIterator<Item = Parameter>,
        lr: f64,
        rule: R,
    ) -> Result<Self> {
        Ok(Self {
            engine: Engine::new(parameters.into_iter().collect(), lr, Box::new(rule))?,
            rule: PhantomData,
        })
    }

    /// Adds the parameters of `other` as a group, which keeps its own learning rate and settings.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, optim::AdamW};
    /// # let (body, head) = (nn::Linear::new(4, 4)?, nn::Linear::new(4, 1)?);
    /// let opt = AdamW::new(body.parameters(), 1e-4)?
    ///     .group(AdamW::new(head.parameters(), 1e-2)?.weight_decay(0.))?;
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn group(mut self, other: Self) -> Result<Self> {
        self.engine.merge(other.engine)?;
        Ok(self)
    }

    /// Lets a step pass by the parameters that got no gradient, as PyTorch does.
    pub fn allow_unused(mut self) -> Self {
        self.engine.groups.iter_mut().for_each(|group| group.allow_unused = true);
        self
    }

    fn set(mut self, change: impl Fn(&mut R)) -> Self {
        for group in &mut self.engine.groups {
            group.edit(|rule| (rule as &mut dyn Any).downcast_mut().into_iter().for_each(&change));
        }
        self
    }
}

impl<R: Rule> std::fmt::Debug for Optim<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let groups =
            self.engine.groups.iter().map(|group| (group.rule.name(), group.lr, &group.settings));
        f.debug_list().entries(groups).finish()
    }
}

impl<R: Rule> Optimizer for Optim<R> {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn engine_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

impl<O: Optimizer + ?Sized> Optimizer for Box<O> {
    fn engine(&self) -> &Engine {
        O::engine(self)
    }

    fn engine_mut(&mut self) -> &mut Engine {
        O::engine_mut(self)
    }
}
