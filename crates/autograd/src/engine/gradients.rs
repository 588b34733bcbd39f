use super::{Node, Source};
use crate::{Result, Tensor};
use std::collections::{BTreeMap, btree_map::Entry};

/// What [`Tensor::backward`] found: the gradient of each leaf, and of each tensor that asked to
/// [retain](Tensor::retain_grad) its own.
#[derive(Clone, Debug, Default)]
pub struct Gradients(BTreeMap<Key, Tensor>);

/// A node's id, and which of its outputs.
type Key = (u64, u32);

fn key(x: &Tensor) -> Option<Key> {
    x.source.as_ref().map(|source| (source.node.id, source.index))
}

impl Gradients {
    /// The gradient with respect to `x`, if the loss comes from it.
    #[inline]
    pub fn get(&self, x: &Tensor) -> Option<&Tensor> {
        self.0.get(&key(x)?)
    }

    pub(crate) fn at(&self, source: &Source) -> Option<&Tensor> {
        self.0.get(&(source.node.id, source.index))
    }

    /// Takes the gradient of `x` out.
    pub fn remove(&mut self, x: &Tensor) -> Option<Tensor> {
        self.0.remove(&key(x)?)
    }

    /// Gives the tracked `x` this gradient, and returns the one that it had.
    pub fn insert(&mut self, x: &Tensor, gradient: Tensor) -> Option<Tensor> {
        self.0.insert(key(x)?, gradient.detach())
    }

    /// Adds the gradients in `other` to these.
    pub fn extend(&mut self, other: Self) -> Result<()> {
        for (key, gradient) in other.0 {
            match self.0.entry(key) {
                Entry::Occupied(mut sum) => _ = sum.insert((sum.get() + gradient)?),
                Entry::Vacant(room) => _ = room.insert(gradient),
            }
        }
        Ok(())
    }

    pub(super) fn keep(&mut self, node: &Node, grads: impl IntoIterator<Item = Tensor>) {
        self.0.extend((0..).zip(grads).map(|(index, grad)| ((node.id, index), grad)));
    }

    /// A user's rule may hand back a tracked tensor, or a parameter that a step is about to change.
    pub(super) fn settled(mut self) -> Result<Self> {
        for gradient in self.0.values_mut().filter(|it| it.source.is_some() || it.hold.is_some()) {
            *gradient = crate::internal::snapshot(gradient)?;
        }
        Ok(self)
    }
}
