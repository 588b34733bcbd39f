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

mod adadelta;
mod adam;
mod bundle;
mod curve;
pub(crate) mod engine;
mod gradients;
mod history;
mod lbfgs;
mod rmsprop;
mod rule;
mod schedule;
mod settings;
mod sgd;
pub(crate) mod slot;
pub(crate) mod stage;
pub(crate) mod store;

pub use adadelta::{Adadelta, AdadeltaRule};
pub use adam::{Adam, AdamRule, AdamW};
pub use gradients::{accumulate, clip_grad_norm, clip_grad_value};
pub use lbfgs::{Lbfgs, LbfgsRule};
pub use rmsprop::{RmsProp, RmsPropRule};
pub use rule::{Rule, Step};
pub use schedule::Scheduler;
pub use sgd::{Sgd, SgdRule};

use crate::internal::{Checkpoint, check, error};
use crate::{Gradients, Parameter, Result};
use engine::Engine;
use schedule::Origin;
use slot::Gradient;
use std::{any::Any, marker::PhantomData, path::Path};

/// What every optimizer does. To write a new one, implement [`Rule`] and not this.
pub trait Optimizer: Send + Sync {
    #[doc(hidden)]
    fn engine(&self) -> &Engine;

    #[doc(hidden)]
    fn engine_mut(&mut self) -> &mut Engine;

    #[doc(hidden)]
    fn origin(&mut self) -> &mut Origin;

    /// Updates each parameter that is not frozen. Fails, changing nothing, if one has no gradient or
    /// if all are frozen.
    ///
    /// ```
    /// # use tealight_core::{Device, Parameter, Tensor, optim::{Optimizer, Sgd}};
    /// let w = Parameter::new(Tensor::new(3f32, &Device::Cpu)?)?;
    /// let mut opt = Sgd::new([w.clone()], 0.25)?;
    /// opt.step(&w.sqr()?.backward()?)?; // the slope of w² at 3 is 6
    /// assert_eq!(w.to_scalar::<f32>()?, 3. - 0.25 * 6.);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn step(&mut self, grads: &Gradients) -> Result<()> {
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

    /// Each group's learning rate, in the order that the groups were added.
    fn lrs(&self) -> Vec<f64> {
        self.engine().groups.iter().map(|group| group.lr).collect()
    }

    /// The learning rate of one group, counted from 0.
    fn group_lr(&self, group: usize) -> Result<f64> {
        let groups = &self.engine().groups;
        groups.get(group).map(|group| group.lr).ok_or_else(|| {
            error!("there is no group {group}; this optimizer's are 0 to {}", groups.len() - 1)
        })
    }

    /// Gives one group this learning rate.
    fn set_group_lr(&mut self, group: usize, lr: f64) -> Result<()> {
        self.group_lr(group)?;
        let mut lrs = self.lrs();
        lrs[group] = lr;
        set_lrs(self.engine_mut(), &lrs)
    }

    /// Multiplies every group's learning rate by `factor`.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, optim::{Optimizer, Sgd}};
    /// # let (body, head) = (nn::Linear::new(4, 4)?, nn::Linear::new(4, 1)?);
    /// let mut opt = Sgd::new(body.parameters(), 0.1)?.group(Sgd::new(head.parameters(), 1.)?)?;
    /// opt.scale_lr(0.5)?;
    /// assert_eq!(opt.lrs(), [0.05, 0.5]);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn scale_lr(&mut self, factor: f64) -> Result<()> {
        check::non_negative("the learning rate's factor", factor)?;
        let lrs: Vec<_> = self.lrs().iter().map(|lr| lr * factor).collect();
        set_lrs(self.engine_mut(), &lrs)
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

    /// The bytes of the file that [`save`](Self::save) writes, for where there is no file system.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let (details, tensors) = store::export(self.engine())?;
        Checkpoint::to_bytes(store::KIND, &tensors, &details)
    }

    /// [`load`](Self::load), from a file's bytes.
    fn load_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        Checkpoint::from_bytes(bytes, |file| {
            store::import(self.engine_mut(), file.details(store::KIND)?, &file.tensors)
        })
    }
}

/// Sets each group's learning rate or, if one is out of range, none.
fn set_lrs(engine: &mut Engine, lrs: &[f64]) -> Result<()> {
    lrs.iter().try_for_each(|&lr| check::non_negative("the learning rate", lr))?;
    engine.groups.iter_mut().zip(lrs).for_each(|(group, &lr)| group.lr = lr);
    Ok(())
}

/// The optimizer that follows rule `R`.
///
/// The chained settings apply to every group so far. One that is out of range fails the first step.
#[must_use]
pub struct Optim<R> {
    engine: Engine,
    origin: Origin,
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
            origin: Origin::default(),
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

    fn origin(&mut self) -> &mut Origin {
        &mut self.origin
    }
}

impl<O: Optimizer + ?Sized> Optimizer for Box<O> {
    fn engine(&self) -> &Engine {
        O::engine(self)
    }

    fn engine_mut(&mut self) -> &mut Engine {
        O::engine_mut(self)
    }

    fn origin(&mut self) -> &mut Origin {
        O::origin(self)
    }
}
