//! One update for many small tensors on a GPU, where launching a kernel costs more than running it.

use super::engine::Group;
use super::slot::{Gradient, Slot, updated, working_dtype};
use crate::candle::TensorId;
use crate::{Parameter, Result, Tensor};
use std::collections::HashMap;

/// A larger tensor would lose more by being copied than it gains.
const MOST_NUMBERS: usize = 1 << 20;

/// The new weights and states of those of the group's parameters that can move as one.
#[inline]
pub(super) fn computed<'a>(
    group: &Group,
    gradient_of: &impl Fn(&Parameter) -> Option<Gradient<'a>>,
) -> Result<Option<HashMap<TensorId, [Tensor; 2]>>> {
    match group.slots.first() {
        Some(first) if !first.is_in_place() && !first.parameter.device().is_cpu() => {
            on_gpu(group, gradient_of)
        }
        _ => Ok(None),
    }
}

fn on_gpu<'a>(
    Group { rule, lr, slots, .. }: &Group,
    gradient_of: &dyn Fn(&Parameter) -> Option<Gradient<'a>>,
) -> Result<Option<HashMap<TensorId, [Tensor; 2]>>> {
    let (mut members, mut parts) = (Vec::<&Slot>::new(), [const { Vec::new() }; 3]);
    for slot in slots.iter().filter(|slot| !slot.parameter.is_frozen()) {
        let (own, lead) = (&slot.parameter, members.first().copied().unwrap_or(slot));
        let Some(gradient @ Gradient::Tensor(grad)) = gradient_of(own) else { continue };
        let count = own.elem_count();
        // A rule with a kernel treats each number by itself. A user's may look at a whole tensor.
        let fits = rule.kernel(slot.next_step(*lr)).is_some()
            && (1..=MOST_NUMBERS).contains(&count)
            && (slot.steps, working_dtype(own)) == (lead.steps, working_dtype(&lead.parameter))
            && own.device().same_device(slots[0].parameter.device());
        if fits {
            slot.check(grad)?;
            let [weight, grad, state] = slot.operands(&**rule, gradient)?;
            parts[0].push(weight.flatten_all()?);
            parts[1].push(grad.flatten_all()?);
            parts[2].push(state.reshape((rule.state().len(), count))?);
            members.push(slot);
        }
    }
    let [lead, _, ..] = members[..] else { return Ok(None) };
    let [weights, grads, states] = parts.map(|parts| Tensor::cat(&parts, -1));
    let [weights, states] = updated(&**rule, lead.next_step(*lr), [weights?, grads?, states?])?;

    let sizes = Vec::from_iter(members.iter().map(|slot| slot.parameter.elem_count()));
    let (weights, states) =
        (weights.split_with_sizes(&sizes, 0)?, states.split_with_sizes(&sizes, 1)?);
    let results = members.iter().zip(weights).zip(states).map(|((slot, weight), state)| {
        let own = &slot.parameter;
        let state = state.reshape([&[rule.state().len()], own.dims()].concat())?;
        Ok((own.id(), [weight.reshape(own.shape())?.to_dtype(own.dtype())?, state]))
    });
    results.collect::<Result<_>>().map(Some)
}
