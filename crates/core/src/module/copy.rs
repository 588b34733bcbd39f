//! From one module to another of the same design.

use super::state::Plan;
use super::visitor::{Contents, Entry};
use crate::internal::{check, ensure, in_f32, list};
use crate::{Module, Result, StateDict};

pub(super) fn blend(to: &impl Module, from: &(impl Module + ?Sized), share: f64) -> Result<()> {
    check::fraction("the share to take from the other module", share)?;
    let (own, other) = (Contents::of(to).saved(), Contents::of(from).saved());
    let design = |entries: &[Entry]| {
        let describe = |Entry { name, tensor, .. }: &Entry| {
            let kind = if tensor.dtype().is_float() { "" } else { " of integers" };
            format!("{name} {:?}{kind}", tensor.dims())
        };
        Vec::from_iter(entries.iter().map(describe))
    };
    let (here, there) = (design(&own), design(&other));
    let only = |a: &[String], b: &[String]| list(a.iter().filter(|it| !b.contains(it)));
    ensure!(
        here == there,
        "the two modules differ in design, so nothing was copied: only this one has [{}], and only the other [{}]. Build both in the same way",
        only(&here, &there),
        only(&there, &here)
    );
    let mut state = StateDict::new();
    for (own, other) in own.into_iter().zip(other) {
        let (old, mut new) = (own.tensor.detach(), other.tensor.detach());
        if share < 1. && old.dtype().is_float() {
            new = in_f32(&old, |old| {
                old + (new.to_dtype(old.dtype())?.to_device(old.device()) - old)? * share
            })?;
        }
        state.insert(own.name, new);
    }
    Plan::new(to, &state)?.commit()
}
