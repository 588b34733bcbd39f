//! Modules, layers, losses, optimizers and checkpoints, on tealight's tensors and tape.
//!
//! Most programs depend on [tealight](https://docs.rs/tealight), which re-exports all of this.

// The derive names this crate as its users do.
extern crate self as tealight_core;

pub mod checkpoint;
pub mod data;
pub mod distributions;
mod fit;
#[doc(hidden)]
pub mod internal;
#[doc(hidden)]
pub mod module;
pub mod nn;
pub mod optim;
mod parameter;

pub use fit::{Epoch, History, Training, accuracy, fit, fit_loader, fit_with, predict};
#[doc(inline)]
pub use module::{Mode, Module, Skipped, StateDict, Visitor};
pub use parameter::{Buffer, Parameter};
#[doc(inline)]
pub use tealight_autograd::{
    D, DType, Device, Dim, Dims, Error, Forward, Gradients, Index, Operand, Position, Result,
    Scatter, Shape, Size, Sizes, Tensor, candle, manual_seed, no_grad, rand, randint, randn,
    randperm, s,
};
pub use tealight_derive::Module;

/// Working with the tape: derivatives of any order, new operations, and finding what went wrong.
pub mod autograd {
    #[doc(inline)]
    pub use tealight_autograd::{
        Function, Gradients, Graph, Keeps, Operation, Outputs, Part, Parts, Pass, detect_anomaly,
        grad, gradcheck, gradient, graph, hessian, jacobian, jvp, no_grad,
    };
}

/// Sets how many threads share large work in tealight's kernels, for the whole process.
///
/// The default, which zero restores, is `TEALIGHT_NUM_THREADS` or else the number of cores that the
/// process may use. Results have the same bits on any number of threads. Dtypes other than `f32`
/// are computed by Candle, which follows `CANDLE_NUM_THREADS` and `RAYON_NUM_THREADS` instead.
pub fn set_num_threads(threads: usize) {
    tealight_kernels::set_num_threads(threads);
}
