//! Modules, layers, losses, optimizers and checkpoints, on Candle's tensors and tape.
//!
//! Most programs depend on [tealight](https://docs.rs/tealight), which re-exports all of this.

// The derive names this crate as its users do.
extern crate self as tealight_core;

pub mod autograd;
pub mod checkpoint;
pub mod data;
mod fused;
#[doc(hidden)]
pub mod internal;
#[doc(hidden)]
pub mod module;
pub mod nn;
pub mod optim;
mod parameter;
mod random;

pub use autograd::no_grad;
pub use candle_core as candle;
/// What a module computes. This is Candle's `Module` trait, so candle-nn's layers have it already.
pub use candle_core::Module as Forward;
pub use candle_core::{DType, Device, Error, Tensor};
#[doc(inline)]
pub use module::{Mode, Module, Skipped, StateDict, Visitor};
pub use parameter::{Buffer, Parameter};
pub use random::{manual_seed, rand, randn};
pub use tealight_derive::Module;

/// Fails with Candle's error, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Sets how many threads share large work in tealight's kernels, for the whole process.
///
/// The default, which zero restores, is `TEALIGHT_NUM_THREADS` or else the number of cores that the
/// process may use. Results have the same bits on any number of threads. Candle's own operations
/// follow `CANDLE_NUM_THREADS` and `RAYON_NUM_THREADS` instead.
pub fn set_num_threads(threads: usize) {
    tealight_kernels::set_num_threads(threads);
}
