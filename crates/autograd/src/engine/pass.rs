//! What a backward rule is given, and what it gives back.

use super::node::{Kept, Node, Source};
use crate::internal::{Locked, bail, error};
use crate::ops::Cut;
use crate::{Result, Tensor};
use smallvec::SmallVec;
use std::sync::Arc;
use tealight_kernels::tensor::Strided;

/// The backward pass as one [`Operation`](crate::Operation) sees it.
pub struct Pass<'a> {
    pub(super) node: &'a Arc<Node>,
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
        let source = self.node.inputs.get(input).and_then(|input| input.source.as_ref());
        source.map_or(&[], |source| &source.output().dims)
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
        let kept = self.kept_input(index)?;
        Ok(kept.tensor(self.node.inputs[index].source.clone()))
    }

    /// All the inputs.
    pub fn inputs(&self) -> Result<Vec<Tensor>> {
        (0..self.wanted.len()).map(|index| self.input(index)).collect()
    }

    /// One of the outputs.
    pub fn output(&self, index: usize) -> Result<Tensor> {
        let kept = self.kept_output(index)?;
        Ok(kept.tensor(kept.data.dtype().is_float().then(|| Source::new(self.node, index))))
    }

    /// The same values as slices, for a kernel. Run no tensor operation while they are held.
    #[doc(hidden)]
    pub fn lock(&self) -> Slices<'_> {
        let inputs = self.node.inputs.iter().map(|input| &input.kept);
        let kept = inputs.chain(self.node.outputs.iter().map(|output| &output.kept)).flatten();
        let read = kept.filter(|kept| kept.is_read);
        let all = read.map(|kept| &kept.data).chain(self.grads.iter().map(|grad| &grad.data));
        Slices { pass: self, locked: Locked::new(all) }
    }

    fn kept_input(&self, index: usize) -> Result<&Kept> {
        self.unwritten(self.node.inputs.get(index).and_then(|input| input.kept.as_ref()))
    }

    fn kept_output(&self, index: usize) -> Result<&Kept> {
        self.unwritten(self.node.outputs.get(index).and_then(|output| output.kept.as_ref()))
    }

    /// Checked only when a rule asks, so a write to a value that no gradient needs does no harm.
    fn unwritten<'a>(&self, kept: Option<&'a Kept>) -> Result<&'a Kept> {
        let Node { line, .. } = &**self.node;
        let kept = kept.filter(|kept| kept.is_read).ok_or_else(|| {
            let name = self.node.name();
            error!("the backward rule of {name} reads a value that it does not keep; see Operation::keeps")
        })?;
        match &kept.version {
            Some((stamp, _)) if kept.is_stale() => bail!(
                "{} has been changed since {} used it at {line}, and backward needs its old value. Call backward before the step, set or load, or run the forward pass again",
                stamp.describe(kept.data.dims()),
                self.node.name()
            ),
            _ => Ok(kept),
        }
    }
}

impl Kept {
    fn tensor(&self, source: Option<Source>) -> Tensor {
        let stamp = self.version.as_ref().map(|(stamp, _)| stamp.clone());
        Tensor { data: self.data.clone(), source, stamp }
    }
}

/// A [`Pass`] for a kernel.
pub struct Slices<'a> {
    pass: &'a Pass<'a>,
    locked: Locked<'a>,
}

impl Slices<'_> {
    /// As [`Pass::input`].
    pub fn input(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.kept_input(index)?.data)
    }

    /// As [`Pass::output`].
    pub fn output(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.kept_output(index)?.data)
    }

    /// The gradient of an output.
    pub fn grad(&self, index: usize) -> Result<Strided<'_>> {
        self.locked.of(&self.pass.grads[index].data)
    }
}
