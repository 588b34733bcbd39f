//! What a backward rule is given, and what it gives back.

use super::{Kept, Node, Rule, Source};
use crate::internal::{bail, error};
use crate::ops::view::Cut;
use crate::{Result, Tensor};
use smallvec::SmallVec;
use std::sync::Arc;

/// The backward pass as one [`Operation`](crate::Operation) sees it.
pub struct Pass<'a> {
    pub(super) node: &'a Arc<Node>,
    pub(crate) rule: &'a Rule,
    pub(super) grads: &'a [Tensor],
    pub(super) wanted: &'a [bool],
}

/// A [`Part`] for each of an operation's inputs. [`Pass::each`] makes them.
pub struct Parts(pub(crate) SmallVec<[Part; 3]>);

/// What an operation adds to the gradient of one input.
#[non_exhaustive]
pub enum Part {
    /// The outputs do not come from this input.
    Nothing,
    /// They do, but its gradient is zero, which costs nothing to pass on.
    Zero,
    /// A gradient of the input's shape.
    Whole(Tensor),
    /// The gradient of a piece of the input.
    #[doc(hidden)]
    Piece(Cut, Tensor),
}

impl From<Tensor> for Part {
    #[inline]
    fn from(gradient: Tensor) -> Self {
        Self::Whole(gradient)
    }
}

impl Pass<'_> {
    /// The gradient of the first output.
    #[inline]
    pub fn grad(&self) -> &Tensor {
        &self.grads[0]
    }

    /// The gradient of each output. One that the loss does not use has zeros.
    pub fn grads(&self) -> &[Tensor] {
        self.grads
    }

    /// Whether the gradient of this input is needed.
    #[inline]
    pub fn wants(&self, input: usize) -> bool {
        self.wanted.get(input) == Some(&true)
    }

    /// The shape of an input whose gradient is needed.
    pub fn dims(&self, input: usize) -> &[usize] {
        let source = self.node.inputs.get(input).and_then(Option::as_ref);
        source.map_or(&[], |source| &source.slot().dims)
    }

    /// Calls `rule` with the number of each input whose gradient is needed.
    pub fn each<P: Into<Part>>(&self, mut rule: impl FnMut(usize) -> Result<P>) -> Result<Parts> {
        let mut parts = SmallVec::new();
        for (input, &wanted) in self.wanted.iter().enumerate() {
            parts.push(if wanted { rule(input)?.into() } else { Part::Nothing });
        }
        Ok(Parts(parts))
    }

    /// One of the inputs. It is an error if that has been written since the forward pass.
    pub fn input(&self, index: usize) -> Result<Tensor> {
        let x = self.unwritten(&self.rule.inputs, index)?.tensor();
        Ok(Tensor { source: self.node.inputs[index].clone(), ..x })
    }

    /// All the inputs.
    pub fn inputs(&self) -> Result<Vec<Tensor>> {
        (0..self.wanted.len()).map(|index| self.input(index)).collect()
    }

    /// One of the outputs.
    pub fn output(&self, index: usize) -> Result<Tensor> {
        let y = self.unwritten(&self.rule.outputs, index)?.tensor();
        Ok(Tensor { source: y.dtype().is_float().then(|| Source::new(self.node, index)), ..y })
    }

    /// Checked only when a rule asks, so a write to a value that no gradient needs does no harm.
    pub(crate) fn unwritten<'a>(&self, all: &'a [Option<Kept>], index: usize) -> Result<&'a Kept> {
        let Node { name, line, .. } = **self.node;
        let kept = all.get(index).and_then(Option::as_ref).ok_or_else(|| {
            error!("the backward rule of {name} reads a value that it does not keep; see Operation::keeps")
        })?;
        if kept.is_stale() {
            bail!(
                "{} has been changed since {name} used it at {line}, and backward needs its old value. Call backward before the step, set or load, or run the forward pass again",
                kept.tensor().describe()
            )
        }
        Ok(kept)
    }
}
