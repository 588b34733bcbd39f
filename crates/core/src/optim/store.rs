//! An optimizer's state on its way to and from a file.

use super::Rule;
use super::engine::{Engine, Group};
use super::history::History;
use super::slot::{Slot, working_dtype};
use crate::internal::{bail, check, ensure};
use crate::{Result, StateDict, Tensor};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(super) const KIND: &str = "optimizer";

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    rule: String,
    groups: Vec<SavedGroup>,
}

#[derive(Serialize, Deserialize)]
struct SavedGroup {
    lr: f64,
    settings: BTreeMap<String, f64>,
    parameters: Vec<SavedParameter>,
}

#[derive(Serialize, Deserialize)]
struct SavedParameter {
    name: String,
    shape: Vec<usize>,
    steps: u64,
}

/// Names can repeat across modules, so tensors are keyed by their parameter's position.
fn key(position: usize, state: &str) -> String {
    format!("{position}.{state}")
}

fn describe(group: &Group) -> SavedGroup {
    let parameter = |slot: &Slot| SavedParameter {
        name: slot.parameter.name().to_owned(),
        shape: slot.parameter.dims().to_vec(),
        steps: slot.steps,
    };
    SavedGroup {
        lr: group.lr,
        settings: group.settings.iter().map(|&(name, value)| (name.to_owned(), value)).collect(),
        parameters: group.slots.iter().map(parameter).collect(),
    }
}

fn slots_and_rules(engine: &Engine) -> impl Iterator<Item = (&Slot, &dyn Rule)> {
    engine.groups.iter().flat_map(|group| group.slots.iter().map(|slot| (slot, &*group.rule)))
}

pub(crate) fn export(engine: &Engine) -> Result<(Saved, StateDict)> {
    engine.groups.iter().try_for_each(Group::check)?;
    let mut tensors = StateDict::new();
    for (position, (slot, rule)) in slots_and_rules(engine).enumerate() {
        let stacked = slot.state(rule)?;
        for (index, state) in rule.state().iter().enumerate() {
            tensors.insert(key(position, state), stacked.get(index)?);
        }
    }
    engine.history.export(&mut tensors)?;
    Ok((
        Saved {
            rule: engine.groups[0].rule.name().to_owned(),
            groups: engine.groups.iter().map(describe).collect(),
        },
        tensors,
    ))
}

/// All or nothing.
pub(crate) fn import(engine: &mut Engine, saved: Saved, tensors: &StateDict) -> Result<()> {
    let before: Vec<_> = engine.groups.iter().map(describe).collect();
    let rule = &engine.groups[0].rule;
    ensure!(
        saved.rule == rule.name(),
        "it was saved by {:?}, but this optimizer is {:?}; use the same kind",
        saved.rule,
        rule.name()
    );
    check_same_model(&before, &saved.groups)?;
    let sizes = Vec::from_iter(engine.slots().map(|slot| slot.parameter.elem_count()));
    let history = History::import(tensors, &sizes)?;

    // Only the rule can judge its settings, and say what state they call for. So they are tried on,
    // and taken off again if the file does not fit.
    let try_on = |engine: &mut Engine, groups: &[SavedGroup]| {
        for (group, saved) in engine.groups.iter_mut().zip(groups) {
            group.lr = saved.lr;
            // A run that version 1 saved had no amsgrad.
            group.set(|name| {
                saved.settings.get(name).copied().or((name == "amsgrad").then_some(0.))
            });
        }
    };
    try_on(engine, &saved.groups);
    let states = states(engine, tensors).inspect_err(|_| try_on(engine, &before))?;
    engine.history = history;
    let slots = engine.groups.iter_mut().flat_map(|group| &mut group.slots);
    for ((slot, state), saved) in
        slots.zip(states).zip(saved.groups.iter().flat_map(|group| &group.parameters))
    {
        slot.set_state(state);
        slot.steps = saved.steps;
    }
    Ok(())
}

fn check_same_model(own: &[SavedGroup], saved: &[SavedGroup]) -> Result<()> {
    const REMEDY: &str = "build the model and the optimizer as they were when it was saved";
    let sizes = |groups: &[SavedGroup]| {
        groups.iter().map(|group| group.parameters.len()).collect::<Vec<_>>()
    };
    let (here, there) = (sizes(own), sizes(saved));
    ensure!(
        here == there,
        "it has groups of {there:?} parameters, but this optimizer has {here:?}; {REMEDY}"
    );
    for (own, saved) in own.iter().zip(saved) {
        check::non_negative("the learning rate", saved.lr)?;
        for (a, b) in own.parameters.iter().zip(&saved.parameters) {
            ensure!(
                (&a.name, &a.shape) == (&b.name, &b.shape),
                "it has {:?} {:?} where this optimizer has {:?} {:?}; {REMEDY}",
                b.name,
                b.shape,
                a.name,
                a.shape
            );
            ensure!(b.steps < 1 << 60, "it claims {} steps, so it is damaged", b.steps);
        }
    }
    Ok(())
}

fn states(engine: &Engine, tensors: &StateDict) -> Result<Vec<Tensor>> {
    engine.groups.iter().try_for_each(Group::check)?;
    let slots = slots_and_rules(engine).enumerate();
    slots.map(|(position, (slot, rule))| state(position, slot, rule, tensors)).collect()
}

fn state(position: usize, slot: &Slot, rule: &dyn Rule, tensors: &StateDict) -> Result<Tensor> {
    let parameter = &slot.parameter;
    let part = |name: &&str| match tensors.get(&key(position, name)) {
        Some(tensor) if tensor.dims() == parameter.dims() && tensor.dtype().is_float() => {
            tensor.to_dtype(working_dtype(parameter))?.to_device(parameter.device())
        }
        _ => bail!(
            "it has no {name} of shape {:?} for {:?}, so it is damaged",
            parameter.dims(),
            parameter.name()
        ),
    };
    let parts = rule.state().iter().map(part).collect::<Result<Vec<_>>>()?;
    if parts.is_empty() { slot.state(rule) } else { Tensor::stack(&parts, 0) }
}
