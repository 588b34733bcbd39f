//! The two layers of "Attention Is All You Need": branches of attention and of a small dense network,
//! each added to its own input.

use super::{Activation, Dropout, LayerNorm, Linear, Mask, MultiheadAttention};
use crate::internal::as_layer;
use crate::{Forward, Module, Result, Tensor};

/// Attention of a sequence to itself, and then a dense network on each position.
///
/// As in PyTorch, it starts with ReLU, a dropout of 0.1, normalisation after each branch, and inputs of
/// `[time, batch, width]`.
///
/// ```
/// # use tealight_core::{nn, randn};
/// let layer = nn::TransformerEncoderLayer::new(32, 4, 128)?.batch_first().norm_first();
/// assert_eq!(layer.masked(&randn((2, 10, 32))?, nn::Mask::Causal)?.dims(), [2, 10, 32]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct TransformerEncoderLayer {
    /// The attention.
    pub self_attn: MultiheadAttention,
    /// Into the dense network.
    pub linear1: Linear,
    /// Out of it.
    pub linear2: Linear,
    /// For the attention.
    pub norm1: LayerNorm,
    /// For the dense network.
    pub norm2: LayerNorm,
    #[module(flatten)]
    branches: Branches,
}

/// A [`TransformerEncoderLayer`] that also attends to a memory, which is usually an encoder's output.
///
/// ```
/// # use tealight_core::{nn::{self, Mask}, randn};
/// let layer = nn::TransformerDecoderLayer::new(32, 4, 128)?.batch_first();
/// let (x, memory) = (randn((2, 10, 32))?, randn((2, 15, 32))?);
/// assert_eq!(layer.masked(&x, &memory, Mask::Causal, Mask::Lengths(&[15, 9]))?.dims(), [2, 10, 32]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct TransformerDecoderLayer {
    /// The attention of the sequence to itself.
    pub self_attn: MultiheadAttention,
    /// Its attention to the memory.
    pub multihead_attn: MultiheadAttention,
    /// Into the dense network.
    pub linear1: Linear,
    /// Out of it.
    pub linear2: Linear,
    /// For `self_attn`.
    pub norm1: LayerNorm,
    /// For `multihead_attn`.
    pub norm2: LayerNorm,
    /// For the dense network.
    pub norm3: LayerNorm,
    #[module(flatten)]
    branches: Branches,
}

impl TransformerEncoderLayer {
    /// [`forward`](Forward::forward), with a mask for the attention.
    #[track_caller]
    pub fn masked(&self, x: &Tensor, mask: Mask) -> Result<Tensor> {
        as_layer(self, || {
            let x = self.branches.add(x, &self.norm1, |x| self.self_attn.attend(x, x, x, mask))?;
            self.branches.add(&x, &self.norm2, |x| {
                self.branches.feed_forward(x, &self.linear1, &self.linear2)
            })
        })
    }
}

impl Forward for TransformerEncoderLayer {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.masked(x, Mask::None)
    }
}

impl TransformerDecoderLayer {
    /// The outputs with no masks, in the shape of `x`.
    #[track_caller]
    pub fn forward(&self, x: &Tensor, memory: &Tensor) -> Result<Tensor> {
        self.masked(x, memory, Mask::None, Mask::None)
    }

    /// With a mask for the keys of `x`, usually a causal one, and another for those of the memory.
    #[track_caller]
    pub fn masked(
        &self,
        x: &Tensor,
        memory: &Tensor,
        mask: Mask,
        memory_mask: Mask,
    ) -> Result<Tensor> {
        as_layer(self, || {
            let x = self.branches.add(x, &self.norm1, |x| self.self_attn.attend(x, x, x, mask))?;
            let x = self.branches.add(&x, &self.norm2, |x| {
                self.multihead_attn.attend(x, memory, memory, memory_mask)
            })?;
            self.branches.add(&x, &self.norm3, |x| {
                self.branches.feed_forward(x, &self.linear1, &self.linear2)
            })
        })
    }
}

/// The settings of a layer's branches.
#[derive(Debug, Module)]
struct Branches {
    norm_first: bool,
    activation: Activation,
    dropout: Dropout,
}

impl Branches {
    fn add(
        &self,
        x: &Tensor,
        norm: &LayerNorm,
        branch: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match self.norm_first {
            true => x + branch(&x.apply(norm)?)?.apply(&self.dropout),
            false => (x + branch(x)?.apply(&self.dropout))?.apply(norm),
        }
    }

    fn feed_forward(&self, x: &Tensor, first: &Linear, second: &Linear) -> Result<Tensor> {
        first.activated(x, &self.activation)?.apply(&self.dropout)?.apply(second)
    }
}

macro_rules! settings {
    ($layer:ident { $($attention:ident),*; $($norm:ident),* }) => {
        impl $layer {
            /// The `heads` share the `width`, and the dense network has `feedforward` hidden units.
            pub fn new(width: usize, heads: usize, feedforward: usize) -> Result<Self> {
                const DROPOUT: f64 = 0.1;
                Ok(Self {
                    $($attention: MultiheadAttention::new(width, heads)?.dropout(DROPOUT)?,)*
                    linear1: Linear::new(width, feedforward)?,
                    linear2: Linear::new(feedforward, width)?,
                    $($norm: LayerNorm::new(width)?,)*
                    branches: Branches { norm_first: false, activation: Activation::Relu, dropout: Dropout::new(DROPOUT)? },
                })
            }

            /// Inputs and outputs are `[batch, time, width]`.
            #[must_use]
            pub fn batch_first(self) -> Self {
                Self { $($attention: self.$attention.batch_first(),)* ..self }
            }

            /// Normalises each branch's input, in place of the sum after it. Deep stacks train better so.
            #[must_use]
            pub fn norm_first(mut self) -> Self {
                self.branches.norm_first = true;
                self
            }

            /// Dropout on the attention weights, the hidden units and each branch's output.
            pub fn dropout(mut self, p: f64) -> Result<Self> {
                self.branches.dropout = Dropout::new(p)?;
                Ok(Self { $($attention: self.$attention.dropout(p)?,)* ..self })
            }

            /// The dense network's activation.
            #[must_use]
            pub fn activation(mut self, activation: Activation) -> Self {
                self.branches.activation = activation;
                self
            }
        }
    };
}

settings!(TransformerEncoderLayer { self_attn; norm1, norm2 });
settings!(TransformerDecoderLayer { self_attn, multihead_attn; norm1, norm2, norm3 });
