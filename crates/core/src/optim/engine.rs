//! What all optimizers share: groups of parameters, their state, and a step that is all or nothing.

use super::{Rule, Step};
use crate::internal::slices::Writable;
use crate::internal::{Floats, bail, check, ensure, error, fits_kernels, list};
use crate::{Parameter, Result, Tensor};
use candle_core::TensorId;
use std::collections::HashSet;
use tealight_kernels::Update;

/// A parameter's gradient, from the tape or from the compiled step.
#[derive(Clone, Copy)]
pub enum Gradient<'a> {
    /// From the tape.
    Tensor(&'a Tensor),
    /// From the compiled step, and as long as the parameter.
    Slice(&'a [f32]),
}

/// An optimizer without its rule's type. It has at least one group.
pub struct Engine {
    pub(super) groups: Vec<Group>,
}

pub(super) struct Group {
    pub rule: Box<dyn Rule>,
    pub lr: f64,
    pub allow_unused: bool,
    pub slots: Vec<Slot>,
    /// The rule's settings as of the last edit, and what is wrong with them.
    pub settings: Vec<(&'static str, f64)>,
    pub fault: Option<String>,
    /// The latest step and its kernel, which the group's parameters nearly always share.
    latest: Option<Step>,
    kernel: Option<Update>,
}

pub(super) struct Slot {
    pub parameter: Parameter,
    pub steps: u64,
    /// The rule's tensors, stacked so that a kernel takes one lock for all of them.
    pub state: Tensor,
    /// The weight and the state as kernels reach them, kept until either is replaced.
    writable: Option<(TensorId, TensorId, [Writable; 2])>,
}

impl Engine {
    pub(super) fn new(parameters: Vec<Parameter>, lr: f64, rule: Box<dyn Rule>) -> Result<Self> {
        check::non_negative("the learning rate", lr)?;
        ensure!(
            !parameters.is_empty(),
            "the optimizer got no parameters; pass a module's parameters()"
        );
        let mut seen = HashSet::new();
        let slot = |parameter: Parameter| {
            let dims = [&[rule.state().len()], parameter.dims()].concat();
            Ok(Slot {
                state: Tensor::zeros(dims, parameter.dtype(), parameter.device())?,
                steps: 0,
                writable: None,
                parameter,
            })
        };
        // A tied weight that is listed twice must still move once a step.
        let slots = parameters
            .into_iter()
            .filter(|p| seen.insert(p.id()))
            .map(slot)
            .collect::<Result<_>>()?;
        let mut group = Group {
            rule,
            lr,
            allow_unused: false,
            slots,
            settings: Vec::new(),
            fault: None,
            latest: None,
            kernel: None,
        };
        group.edit(|_| {});
        Ok(Self { groups: vec![group] })
    }

    pub(super) fn merge(&mut self, other: Self) -> Result<()> {
        let own: HashSet<_> = self.slots().map(|slot| slot.parameter.id()).collect();
        if let Some(twice) = other.slots().find(|slot| own.contains(&slot.parameter.id())) {
            bail!("the parameter {:?} is in two groups; leave it in one", twice.parameter.name())
        }
        self.groups.extend(other.groups);
        Ok(())
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.groups.iter().flat_map(|group| &group.slots)
    }

    /// Updates every trainable parameter with the gradient that `gradient_of` finds for it.
    pub fn step<'a>(
        &mut self,
        gradient_of: impl Fn(&Parameter) -> Option<Gradient<'a>>,
    ) -> Result<()> {
        // Whatever can fail comes first: the checks, and the updates that run on plain operations.
        let (mut missing, mut planned) = (Vec::new(), Vec::new());
        for group in &mut self.groups {
            if let Some(fault) = &group.fault {
                bail!("{}: {fault}", group.rule.name())
            }
            for index in 0..group.slots.len() {
                let parameter = &group.slots[index].parameter;
                match gradient_of(parameter) {
                    _ if parameter.is_frozen() => {}
                    None if group.allow_unused => {}
                    None => missing.push(parameter.name().to_owned()),
                    Some(gradient) => group.plan(index, gradient, &mut planned)?,
                }
            }
        }
        ensure!(
            missing.is_empty(),
            "no gradient reached {}, so nothing was updated: the loss does not use it, or an operation on the way has no gradient. Freeze it, or call allow_unused()",
            list(missing)
        );

        let mut planned = planned.into_iter();
        for group in &mut self.groups {
            for index in 0..group.slots.len() {
                let parameter = &group.slots[index].parameter;
                let Some(gradient) = gradient_of(parameter).filter(|_| !parameter.is_frozen())
                else {
                    continue;
                };
                let (in_place, slot) = (group.find_kernel(index), &mut group.slots[index]);
                if let (true, Some(kernel)) = (in_place, &group.kernel) {
                    slot.run(kernel, gradient)?;
                } else if let Some((weight, state)) = planned.next() {
                    slot.parameter.set(&weight)?;
                    slot.state = state;
                }
                slot.steps += 1;
            }
        }
        Ok(())
    }
}

impl Group {
    /// The one way to change the rule, so that what is derived from it stays true.
    pub fn edit(&mut self, change: impl FnOnce(&mut dyn Rule)) {
        change(self.rule.as_mut());
        self.settings =
            self.rule.settings().into_iter().map(|(name, value)| (name, *value)).collect();
        let sane =
            self.settings.iter().try_for_each(|&(name, value)| check::non_negative(name, value));
        self.fault = sane.and_then(|()| self.rule.check()).err().map(|fault| fault.to_string());
        self.latest = None;
    }

    /// Gives each setting the value that `value_of` has for it, if any.
    pub fn set(&mut self, value_of: impl Fn(&str) -> Option<f64>) {
        self.edit(|rule| {
            rule.settings()
                .into_iter()
                .for_each(|(name, value)| *value = value_of(name).unwrap_or(*value))
        });
    }

    fn next_step(&self, index: usize) -> Step {
        Step { lr: self.lr, count: self.slots[index].steps + 1 }
    }

    /// Brings `kernel` up to a parameter's next step, and tells whether it can take that step.
    #[inline]
    fn find_kernel(&mut self, index: usize) -> bool {
        let step = self.next_step(index);
        if self.latest.replace(step) != Some(step) {
            self.kernel = self.rule.kernel(step);
        }
        self.kernel.is_some() && fits_kernels(self.slots[index].parameter.var())
    }

    /// Checks a gradient and, unless a kernel will work in place, adds the new weight and state to `planned`.
    #[inline]
    fn plan(
        &mut self,
        index: usize,
        gradient: Gradient,
        planned: &mut Vec<(Tensor, Tensor)>,
    ) -> Result<()> {
        let Slot { parameter, state, .. } = &mut self.slots[index];
        let weight = parameter.var();
        if let Gradient::Tensor(grad) = gradient {
            let (name, own, given) = (parameter.name(), weight.dims(), grad.dims());
            ensure!(own == given, "{name} has shape {own:?}, but its gradient has shape {given:?}");
            check::alike((name, weight), ("its gradient", grad))?;
        }
        if state.dtype() != weight.dtype() || !state.device().same_device(weight.device()) {
            *state = state.to_dtype(weight.dtype())?.to_device(weight.device())?;
        }
        if !self.find_kernel(index) {
            let step = self.next_step(index);
            planned.push(self.slots[index].computed(&*self.rule, step, gradient)?);
        }
        Ok(())
    }
}

impl Slot {
    #[inline]
    fn run(&mut self, kernel: &Update, gradient: Gradient) -> Result<()> {
        let (weight, state) = (self.parameter.var(), &self.state);
        let (.., [weight, state]) = match &mut self.writable {
            Some(kept) if (kept.0, kept.1) == (weight.id(), state.id()) => &*kept,
            stale => {
                let fresh = [Writable::new(weight)?, Writable::new(state)?];
                stale.insert((weight.id(), state.id(), fresh))
            }
        };
        let apply = |grads: &[f32]| {
            weight.with(|weights| {
                state.with(|state| {
                    kernel.apply(weights, grads, state);
                    Ok(())
                })
            })
        };
        match gradient {
            Gradient::Slice(grads) => apply(grads),
            Gradient::Tensor(grad) => apply(&Floats::of(&grad.contiguous()?)?),
        }
    }

    fn computed(
        &self,
        rule: &dyn Rule,
        step: Step,
        gradient: Gradient,
    ) -> Result<(Tensor, Tensor)> {
        let weight = self.parameter.var().as_detached_tensor();
        let grad = match gradient {
            Gradient::Tensor(grad) => grad.detach(),
            Gradient::Slice(grads) => Tensor::from_slice(grads, weight.shape(), weight.device())?,
        };
        let mut state =
            (0..rule.state().len()).map(|i| self.state.get(i)).collect::<Result<Vec<_>>>()?;
        let new = rule.update(step, &weight, &grad, &mut state)?;
        if let Some(odd) = state
            .iter()
            .chain([&new])
            .find(|t| t.dims() != weight.dims() || t.dtype() != weight.dtype())
        {
            return Err(error!(
                "the rule {} turned {weight:?} into {odd:?}; it must keep the shape and dtype",
                rule.name()
            ));
        }
        Ok((
            new,
            if state.is_empty() { self.state.clone() } else { Tensor::stack(&state, 0)?.detach() },
        ))
    }
}
