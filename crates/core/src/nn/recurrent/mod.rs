//! Layers that carry a state through a sequence.

mod stack;

use super::Dropout;
use crate::internal::as_layer;
use crate::{Forward, Module, Result, Tensor};
use stack::Stack;
use tealight_kernels::recurrent::Cell;

/// A long short-term memory. Its state is `(h, c)`, each `[layers × directions, batch, hidden]`.
///
/// ```
/// # use tealight_core::{nn, randn};
/// let lstm = nn::Lstm::new(3, 8)?.layers(2)?.batch_first();
/// let (outputs, (h, c)) = lstm.run(&randn((4, 20, 3))?, None)?;
/// assert_eq!([outputs.dims(), h.dims()], [[4, 20, 8], [2, 4, 8]]);
/// let (next, _) = lstm.step(&randn((4, 3))?, Some((h, c)))?;
/// assert_eq!(next.dims(), [4, 8]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct Lstm(#[module(flatten)] Stack);

/// A gated recurrent unit. Its state is `[layers × directions, batch, hidden]`.
///
/// ```
/// # use tealight_core::{nn, randn};
/// let gru = nn::Gru::new(3, 8)?.bidirectional()?;
/// let (outputs, last) = gru.run_padded(&randn((20, 2, 3))?, &[20, 7], None)?;
/// assert_eq!([outputs.dims(), last.dims()], [[20, 2, 16], [2, 2, 8]]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct Gru(#[module(flatten)] Stack);

/// Elman's network, `h' = tanh(x W_ihᵀ + b_ih + h W_hhᵀ + b_hh)`. Its state is
/// `[layers × directions, batch, hidden]`.
#[derive(Debug, Module)]
pub struct Rnn(#[module(flatten)] Stack);

impl Rnn {
    /// ReLU in place of tanh.
    #[must_use]
    pub fn relu(self) -> Self {
        Self(Stack { cell: Cell::Relu, ..self.0 })
    }
}

/// A layer's state as a list of its parts, and back.
trait State {
    fn into_parts(self) -> Vec<Tensor>;
    fn from_parts(parts: &[Tensor]) -> Self;
}

impl State for Tensor {
    fn into_parts(self) -> Vec<Tensor> {
        vec![self]
    }

    fn from_parts(parts: &[Tensor]) -> Self {
        parts[0].clone()
    }
}

impl State for (Tensor, Tensor) {
    fn into_parts(self) -> Vec<Tensor> {
        vec![self.0, self.1]
    }

    fn from_parts(parts: &[Tensor]) -> Self {
        (parts[0].clone(), parts[1].clone())
    }
}

fn parts(state: Option<impl State>) -> Vec<Tensor> {
    state.map(State::into_parts).unwrap_or_default()
}

fn joined<S: State>(
    layer: &impl Module,
    (outputs, parts): (Tensor, Vec<Tensor>),
) -> Result<(Tensor, S)> {
    Ok((as_layer(layer, || Ok(outputs))?, S::from_parts(&parts)))
}

macro_rules! recurrent {
    ($($layer:ident: $cell:ident, $state:ty;)*) => {$(
        impl $layer {
            /// One layer, in one direction. Weights and biases start uniform within ±1/√hidden.
            pub fn new(inputs: usize, hidden: usize) -> Result<Self> {
                Stack::new(stringify!($layer), Cell::$cell, inputs, hidden).map(Self)
            }

            /// So many layers, each reading the outputs of the one below. It draws new weights.
            pub fn layers(self, layers: usize) -> Result<Self> {
                Stack { layers, ..self.0 }.drawn().map(Self)
            }

            /// Each layer also runs from the end, and the outputs of both directions lie side by
            /// side. It draws new weights.
            pub fn bidirectional(self) -> Result<Self> {
                Stack { directions: 2, ..self.0 }.drawn().map(Self)
            }

            /// Dropout between the layers, and so none for a single one.
            pub fn dropout(self, p: f64) -> Result<Self> {
                Ok(Self(Stack { dropout: Dropout::new(p)?, ..self.0 }))
            }

            /// Inputs and outputs are `[batch, time, ..]`. The state keeps its shape.
            #[must_use]
            pub fn batch_first(self) -> Self {
                Self(Stack { batch_first: true, ..self.0 })
            }

            /// PyTorch's `bias=False`.
            #[must_use]
            pub fn without_bias(mut self) -> Self {
                self.0.parameters.iter_mut().for_each(|parameters| parameters.truncate(2));
                Self(Stack { has_bias: false, ..self.0 })
            }

            /// The last layer's output at each step, and the last state. `x` is `[time, batch, inputs]`,
            /// or `[time, inputs]` for one sequence. With no `state`, it starts from zeros.
            #[track_caller]
            pub fn run(&self, x: &Tensor, state: Option<$state>) -> Result<(Tensor, $state)> {
                self.0.run(x, None, parts(state)).and_then(|results| joined(self, results))
            }

            /// [`run`](Self::run) for sequences of these `lengths`, in any order, padded at the end with
            /// anything. Outputs past an end are zero, and each last state is that of its own end.
            #[track_caller]
            pub fn run_padded(&self, x: &Tensor, lengths: &[usize], state: Option<$state>) -> Result<(Tensor, $state)> {
                self.0.run(x, Some(lengths), parts(state)).and_then(|results| joined(self, results))
            }

            /// [`run`](Self::run) for a single step, from `[batch, inputs]` to `[batch, hidden]`.
            #[track_caller]
            pub fn step(&self, x: &Tensor, state: Option<$state>) -> Result<(Tensor, $state)> {
                self.0.step(x, parts(state)).and_then(|results| joined(self, results))
            }
        }

        /// The outputs, from a state of zeros.
        impl Forward for $layer {
            #[track_caller]
            fn forward(&self, x: &Tensor) -> Result<Tensor> {
                Ok(self.run(x, None)?.0)
            }
        }
    )*};
}

recurrent! {
    Lstm: Lstm, (Tensor, Tensor);
    Gru: Gru, Tensor;
    Rnn: Tanh, Tensor;
}
