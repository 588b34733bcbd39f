//! Backpropagation: the chain rule, from the newest node to the oldest.

use super::total::Total;
use super::{Gradients, Node, Part, Parts, Pass, Source, mode, no_grad};
use crate::internal::{bail, ensure};
use crate::{Outputs, Result, Tensor, anomaly};
use smallvec::SmallVec;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, atomic::Ordering::Relaxed};

impl Tensor {
    /// The gradient of this tensor, or of its sum, with respect to every leaf that it comes from.
    ///
    /// The gradients are constants, and the tape stays whole for another call. To differentiate a
    /// gradient again, get it from [`gradient`](crate::gradient).
    pub fn backward(&self) -> Result<Gradients> {
        let Some(source) = self.tracked_source() else {
            bail!(
                "backward got {self:?}, which is not tracked. It must come from a trainable parameter or from with_grad(), outside no_grad"
            )
        };
        let keep = |node: &Node| node.is_leaf() || node.retained.load(Relaxed);
        let mut gradients = no_grad(|| walk([(source, self.ones_like()?)], |_| true, keep))?;
        gradients.settle()?;
        Ok(gradients)
    }
}

/// The nodes that a gradient has reached, by their ids, each with a total for each output.
#[derive(Default)]
struct Waiting<'a>(BTreeMap<u64, (&'a Arc<Node>, SmallVec<[Total; 1]>)>);

impl<'a> Waiting<'a> {
    fn add(&mut self, Source { node, index, .. }: &'a Source, part: Part) -> Result<()> {
        let fresh = || (node, node.outputs.iter().map(|_| Total::default()).collect());
        self.0.entry(node.id).or_insert_with(fresh).1[*index as usize].add(part)
    }
}

/// Sends the `seeds` back through the `needed` nodes, and returns the gradients of those to `keep`.
pub(crate) fn walk<'a>(
    seeds: impl IntoIterator<Item = (&'a Source, Tensor)>,
    needed: impl Fn(&Node) -> bool,
    keep: impl Fn(&Node) -> bool,
) -> Result<Gradients> {
    let (mut waiting, mut gradients) = (Waiting::default(), Gradients::default());
    for (source, seed) in seeds {
        waiting.add(source, seed.into())?;
    }
    // Whatever used a node is newer than it. So the newest node's totals are complete.
    while let Some((_, (node, totals))) = waiting.0.pop_last() {
        let is_zero = totals.iter().all(Total::is_zero);
        let mut grads = SmallVec::<[Tensor; 1]>::new();
        for (total, output) in totals.into_iter().zip(&node.outputs) {
            grads.push(total.finish(output)?);
        }
        let sources =
            node.inputs.iter().map(|input| input.source.as_ref().filter(|it| needed(&it.node)));
        let wanted: SmallVec<[bool; 8]> = sources.clone().map(|source| source.is_some()).collect();
        if wanted.contains(&true) {
            let pass = Pass { node, grads: &grads, wanted: &wanted };
            let parts = if is_zero { pass.each(|_| Ok(Part::Zero))? } else { chain_rule(&pass)? };
            for (source, part) in sources.zip(parts.0) {
                match (source, part) {
                    (None, _) | (_, Part::Nothing) => {}
                    (Some(source), part) => waiting.add(source, part)?,
                }
            }
        }
        if keep(node) {
            gradients.keep(node, grads);
        }
    }
    Ok(gradients)
}

/// Asks a node's operation for its inputs' gradients.
fn chain_rule(pass: &Pass) -> Result<Parts> {
    let node = pass.node;
    let rule = || match &node.operation {
        Some(operation) if node.on_kernels && !mode::is_recording() => {
            operation.kernel_backward(pass)
        }
        Some(operation) => operation.backward(pass),
        None => pass.each(|_| Ok(Part::Nothing)),
    };
    let parts = mode::called_from(node.line, || anomaly::unwatched(rule))?;
    for (input, part) in node.inputs.iter().zip(&parts.0) {
        let (Some(source), Part::Whole(grad)) = (&input.source, part) else { continue };
        let (given, own) =
            ((grad.dtype(), grad.dims()), (source.output().dtype, &*source.output().dims));
        ensure!(
            given == own,
            "the backward rule of {} gave a gradient of {given:?} for an input of {own:?}; the two must match",
            node.name()
        );
    }
    anomaly::check_backward(node.name(), node.line, &parts)?;
    Ok(parts)
}

/// The gradients of `seeds`, each a tensor and its own gradient, at those of `targets` that they come
/// from. Only the nodes between the two are visited. Unless it is off, the tape records the work.
pub(crate) fn gradients_at(seeds: &[(&Tensor, &Tensor)], targets: &[&Tensor]) -> Result<Gradients> {
    let seeds = seeds.iter().filter_map(|&(y, seed)| Some((y.tracked_source()?, seed.unchanged())));
    let targets: HashSet<_> =
        targets.iter().filter_map(|x| Some(x.tracked_source()?.node.id)).collect();
    let oldest = targets.iter().copied().min().unwrap_or(u64::MAX);
    let mut needed = targets.clone();
    for node in Node::ancestry(seeds.clone().map(|(source, _)| source), oldest) {
        if node.sources().any(|source| needed.contains(&source.node.id)) {
            needed.insert(node.id);
        }
    }
    walk(seeds, |node| needed.contains(&node.id), |node| targets.contains(&node.id))
}

impl Node {
    /// The nodes of `ends` and all that they come from, back to the id `oldest`. The oldest is first.
    pub(crate) fn ancestry<'a>(
        ends: impl IntoIterator<Item = &'a Source>,
        oldest: u64,
    ) -> Vec<&'a Self> {
        let (mut found, mut next) = (BTreeMap::new(), Vec::from_iter(ends));
        while let Some(Source { node, .. }) = next.pop() {
            if node.id >= oldest && found.insert(node.id, &**node).is_none() {
                next.extend(node.sources());
            }
        }
        found.into_values().collect()
    }
}

/// The backward rule of an operation that is composed of others: run it on the tape, and go back.
pub(crate) fn replay(
    pass: &Pass,
    forward: &dyn Fn(&[&Tensor]) -> Result<Outputs>,
) -> Result<Parts> {
    // Each input gets a node of its own, or one that comes from another would be counted twice.
    let (inputs, Outputs(outputs)) = mode::recording(true, || {
        let inputs = pass.inputs()?.iter().map(Tensor::alias).collect::<Result<Vec<_>>>()?;
        forward(&Vec::from_iter(&inputs)).map(|outputs| (inputs, outputs))
    })?;
    ensure!(
        outputs.iter().any(Tensor::requires_grad),
        "{} has no backward rule, and its forward is not made of tensor operations; write one",
        pass.node.name()
    );
    let targets = inputs.iter().enumerate().filter(|&(index, _)| pass.wants(index)).map(|(_, x)| x);
    let seeds = Vec::from_iter(outputs.iter().zip(pass.grads));
    let gradients = gradients_at(&seeds, &Vec::from_iter(targets))?;
    pass.each(|index| Ok(gradients.get(&inputs[index]).cloned().map_or(Part::Zero, Part::Whole)))
}
