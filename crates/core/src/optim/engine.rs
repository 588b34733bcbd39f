//! What all optimizers share: groups of parameters, their state, and a step that is all or nothing.

use super::history::History;
use super::slot::{Gradient, Slot};
use super::{Rule, Step, bundle};
use crate::internal::{bail, check, ensure, error, fits_kernels, list};
use crate::{Error, Parameter, Result, Tensor};
use std::collections::HashSet;
use tealight_kernels::Update;

/// An optimizer without its rule's type. It has at least one group.
pub struct Engine {
    pub(super) groups: Vec<Group>,
    /// The state that spans all the parameters, which only L-BFGS has.
    pub(super) history: History,
}

pub(super) struct Group {
    pub rule: Box<dyn Rule>,
    pub lr: f64,
    pub allow_unused: bool,
    pub slots: Vec<Slot>,
    /// The rule's settings as of the last edit, and what is wrong with them.
    pub settings: Vec<(&'static str, f64)>,
    pub fault: Option<String>,
    /// The rule's kernel for the `latest` step, which the group's parameters nearly always share.
    kernel: Option<Update>,
    latest: Option<Step>,
}

impl Engine {
    pub(super) fn new(parameters: Vec<Parameter>, lr: f64, rule: Box<dyn Rule>) -> Result<Self> {
        check::non_negative("the learning rate", lr)?;
        ensure!(
            !parameters.is_empty(),
            "the optimizer got no parameters; pass a module's parameters()"
        );
        let mut seen = HashSet::new();
        // A tied weight that is listed twice must still move once a step.
        let slots = parameters
            .into_iter()
            .filter(|p| seen.insert(p.id()))
            .map(|p| Slot::new(p, &*rule))
            .collect::<Result<_>>()?;
        let mut group = Group {
            rule,
            lr,
            allow_unused: false,
            slots,
            settings: Vec::new(),
            fault: None,
            kernel: None,
            latest: None,
        };
        group.edit(|_| {});
        Ok(Self { groups: vec![group], history: History::default() })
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

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.slots().map(|slot| &slot.parameter)
    }

    pub(super) fn all_frozen(&self) -> Error {
        error!(
            "every parameter of this optimizer is frozen ({}), so a step would learn nothing; call unfreeze() on what should train",
            list(self.slots().map(|slot| slot.parameter.name()))
        )
    }

    /// Updates every trainable parameter with the gradient that `gradient_of` finds for it.
    pub fn step<'a>(
        &mut self,
        gradient_of: impl Fn(&Parameter) -> Option<Gradient<'a>>,
    ) -> Result<()> {
        // Whatever can fail comes first: the checks, and the updates that run on plain operations.
        let (mut missing, mut planned, mut all_frozen) = (Vec::new(), Vec::new(), true);
        for group in &mut self.groups {
            group.check()?;
            let mut bundled = bundle::computed(group, &gradient_of)?;
            for slot in group.slots.iter_mut().filter(|slot| !slot.parameter.is_frozen()) {
                all_frozen = false;
                match gradient_of(&slot.parameter) {
                    Some(Gradient::Slice(_)) if slot.is_in_place() => {}
                    Some(gradient) => planned.extend(
                        match bundled.as_mut().and_then(|all| all.remove(&slot.parameter.id())) {
                            None => plan(slot, &*group.rule, group.lr, gradient)?,
                            ready => ready,
                        },
                    ),
                    None if group.allow_unused => {}
                    None => missing.push(slot.parameter.name().to_owned()),
                }
            }
        }
        if all_frozen {
            return Err(self.all_frozen());
        }
        all_reached(&missing)?;

        let mut planned = planned.into_iter();
        for group in &mut self.groups {
            for slot in group.slots.iter_mut().filter(|slot| !slot.parameter.is_frozen()) {
                let Some(gradient) = gradient_of(&slot.parameter) else { continue };
                let step = slot.next_step(group.lr);
                if group.latest.replace(step) != Some(step) {
                    group.kernel = group.rule.kernel(step);
                }
                if let (true, Some(kernel)) = (slot.is_in_place(), &group.kernel) {
                    slot.run(kernel, gradient)?;
                } else if let Some([weight, state]) = planned.next() {
                    slot.parameter.set(&weight)?;
                    slot.set_state(state);
                }
                slot.steps += 1;
            }
        }
        Ok(())
    }
}

/// Fails if any parameter is `missing` its gradient.
#[inline]
pub(super) fn all_reached(missing: &[String]) -> Result<()> {
    ensure!(
        missing.is_empty(),
        "no gradient reached {}, so nothing was updated: the loss does not use it, or detach or no_grad lies on the way. Freeze it, or call allow_unused()",
        list(missing)
    );
    Ok(())
}

/// Checks a gradient, and either readies the slot for a kernel or returns its new weight and state.
#[inline(never)]
fn plan(
    slot: &mut Slot,
    rule: &dyn Rule,
    lr: f64,
    gradient: Gradient,
) -> Result<Option<[Tensor; 2]>> {
    if let Gradient::Tensor(grad) = gradient {
        slot.check(grad)?;
    }
    if slot.is_in_place() {
        Ok(None)
    } else if fits_kernels(&slot.parameter) && rule.kernel(slot.next_step(lr)).is_some() {
        slot.put_in_place(rule).map(|()| None)
    } else {
        slot.computed(rule, lr, gradient).map(Some)
    }
}

impl Group {
    /// Fails if a setting is out of range.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.fault.as_ref().map_or(Ok(()), |fault| Err(error!("{}: {fault}", self.rule.name())))
    }

    /// The one way to change the rule, so that what is derived from it stays true.
    pub fn edit(&mut self, change: impl FnOnce(&mut dyn Rule)) {
        let state = self.rule.state();
        change(self.rule.as_mut());
        if self.rule.state() != state {
            self.slots.iter_mut().for_each(Slot::take_out_of_place);
        }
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
}
