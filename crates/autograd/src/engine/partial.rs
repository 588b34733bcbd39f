//! Walks over a part of the tape, which leave it whole.

use super::{Gradients, Node, Part, Parts, Pass, Source, Tape, mode, walk};
use crate::internal::ensure;
use crate::{Outputs, Result, Tensor};
use std::collections::{BTreeMap, HashSet};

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
    walk(seeds, |node| needed.contains(&node.id), |node| targets.contains(&node.id), Tape::Whole)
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
        pass.node.name
    );
    let targets = inputs.iter().enumerate().filter(|&(index, _)| pass.wants(index)).map(|(_, x)| x);
    let seeds = Vec::from_iter(outputs.iter().zip(pass.grads));
    let gradients = gradients_at(&seeds, &Vec::from_iter(targets))?;
    pass.each(|index| Ok(gradients.get(&inputs[index]).cloned().map_or(Part::Zero, Part::Whole)))
}
