//! The tensor and the tape of [tealight](https://docs.rs/tealight), which re-exports them.
//!
//! Candle holds the numbers. Each [`Operation`] on a tracked [`Tensor`] adds a node to the tape, and
//! [`Tensor::backward`] walks the nodes from the newest to the oldest with the chain rule. To read
//! how, start with `tensor.rs`, `ops/arithmetic.rs` and `operation.rs`, and go on to `engine`. The
//! folders `kernels` and `devices` only make things faster, on the CPU and on a GPU.

mod anomaly;
mod derivatives;
mod devices;
mod dims;
mod engine;
mod forward;
mod function;
mod gradcheck;
mod graph;
#[doc(hidden)]
pub mod internal;
mod kernels;
mod operation;
#[allow(missing_docs, reason = "only tealight's own crates see the operations")]
mod ops;
mod random;
mod read;
mod tensor;
#[doc(hidden)]
pub mod trace;
mod variable;

pub use anomaly::detect_anomaly;
pub use candle_core as candle;
pub use candle_core::{D, DType, Device, Error, Shape};
pub use derivatives::{grad, gradient, hessian, jacobian, jvp};
pub use dims::{Dim, Dims, Position, Size, Sizes};
pub use engine::{Gradients, Part, Parts, Pass, no_grad};
pub use forward::Forward;
pub use function::Function;
pub use gradcheck::gradcheck;
#[doc(hidden)]
pub use graph::Role;
pub use graph::{Graph, graph};
pub use operation::{Keeps, Operation, Outputs};
pub use ops::{Index, Operand, Scatter, Subscript};
pub use random::{manual_seed, rand, randint, randn, randperm};
pub use tensor::Tensor;

/// Fails with Candle's error, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;
