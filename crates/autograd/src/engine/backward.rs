//! Backpropagation: the chain rule, from the newest node to the oldest.

use super::total::Total;
use super::{Gradients, Node, Part, Parts, Pass, Source, mode, no_grad};
use crate::internal::{bail, ensure};
use crate::{Keeps, Result, Tensor, anomaly};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, atomic::Ordering::Relaxed};

impl Tensor {
    /// The gradient of this tensor, or of its sum, with respect to every leaf that it comes from.
    ///
    /// It frees the values that the tape kept, so a loss can be stored or added up at little cost. The
    /// gradients are constants; to differentiate one again, get it from [`gradient`](crate::gradient).
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let a = Tensor::new(&[1f32, 2.], &Device::Cpu)?.with_grad()?;
    /// let b = Tensor::new(&[3f32, 4.], &Device::Cpu)?;
    /// let grads = a.mul(&b)?.sum_all()?.backward()?;
    /// assert_eq!(grads.get(&a).unwrap().to_vec1::<f32>()?, [3., 4.]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    pub fn backward(&self) -> Result<Gradients> {
        self.backpropagate(Tape::Freed)
    }

    /// [`backward`](Self::backward) that leaves the tape whole for another pass: `retain_graph=True`.
    pub fn backward_retaining(&self) -> Result<Gradients> {
        self.backpropagate(Tape::Whole)
    }

    fn backpropagate(&self, tape: Tape) -> Result<Gradients> {
        let Some(source) = self.tracked_source() else {
            bail!(
                "backward got {self:?}, which is not tracked. It must come from a trainable parameter or from with_grad(), outside no_grad"
            )
        };
        let keep = |node: &Node| node.is_leaf() || node.retained.load(Relaxed);
        no_grad(|| walk([(source, self.ones_like()?)], |_| true, keep, tape))?.settled()
    }
}

/// How a walk leaves the tape.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tape {
    Whole,
    Freed,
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
    tape: Tape,
) -> Result<Gradients> {
    let (mut waiting, mut gradients) = (Waiting::default(), Gradients::default());
    for (source, seed) in seeds {
        waiting.add(source, seed.into())?;
    }
    // Whatever used a node is newer than it. So the newest node's totals are complete.
    while let Some((_, (node, totals))) = waiting.0.pop_last() {
        let is_zero = totals.iter().all(Total::is_zero);
        let mut grads = SmallVec::<[Tensor; 1]>::new();
        for (total, slot) in totals.into_iter().zip(&node.outputs) {
            grads.push(total.finish(slot)?);
        }
        let sources = node.inputs.iter().map(|input| input.as_ref().filter(|it| needed(&it.node)));
        let wanted: SmallVec<[bool; 8]> = sources.clone().map(|source| source.is_some()).collect();
        if wanted.contains(&true) {
            let parts = match is_zero {
                true => Parts(wanted.iter().map(|_| Part::Zero).collect()),
                false => chain_rule(node, &grads, &wanted)?,
            };
            for (source, part) in sources.zip(parts.0) {
                match (source, part) {
                    (None, _) | (_, Part::Nothing) => {}
                    (Some(source), part) => waiting.add(source, part)?,
                }
            }
            // A rule that keeps nothing costs nothing, and may serve again.
            if let (Tape::Freed, Ok(mut rule)) = (tape, node.rule.try_write()) {
                rule.take_if(|rule| rule.operation.keeps() != Keeps::Nothing);
            }
        }
        if keep(node) {
            gradients.keep(node, grads);
        }
    }
    Ok(gradients)
}

/// Asks a node's operation for its inputs' gradients.
fn chain_rule(node: &Arc<Node>, grads: &[Tensor], wanted: &[bool]) -> Result<Parts> {
    let Node { name, line, .. } = **node;
    let Some(rule) = &*node.rule.read().unwrap_or_else(PoisonError::into_inner) else {
        bail!(
            "backward has already freed what {name} kept at {line}, and this pass needs it. Call backward_retaining for all passes but the last, or detach a tensor that is carried over from an earlier step"
        )
    };
    let pass = Pass { node, rule, grads, wanted };
    let parts = mode::called_from(line, || anomaly::unwatched(|| rule.apply(&pass)))?;
    for (input, part) in node.inputs.iter().zip(&parts.0) {
        let (Some(slot), Part::Whole(grad)) = (input.as_ref().map(Source::slot), part) else {
            continue;
        };
        let (given, own) = ((grad.dtype(), grad.dims()), (slot.dtype, &*slot.dims));
        ensure!(
            given == own,
            "the backward rule of {name} gave a gradient of {given:?} for an input of {own:?}; the two must match"
        );
    }
    anomaly::check_backward(name, line, &parts)?;
    Ok(parts)
}
