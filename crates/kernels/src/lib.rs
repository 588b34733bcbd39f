//! The SIMD kernels behind [tealight](https://docs.rs/tealight): arithmetic on `f32` slices.
//!
//! Each kernel has one generic body, compiled for AVX-512, AVX2, NEON and plain scalars, and picks
//! among them at run time. Results do not depend on the number of threads.
//!
//! This crate is tealight's own machinery and its interface may change in any release. Callers
//! check their users' input first: slices of the wrong length are a bug, and panic.

#![allow(unsafe_code, reason = "this crate is where the workspace keeps it")]

#[macro_use]
mod level;

pub mod activation;
mod address;
pub mod attention;
mod buffer;
mod cross_entropy;
pub mod dense;
mod dropout;
mod fresh;
pub mod image;
mod isa;
pub mod layer_norm;
pub mod loss;
mod math;
pub mod matmul;
mod memory;
pub mod recurrent;
mod slices;
pub mod softmax;
mod square;
mod sums;
pub mod tensor;
mod threads;
mod update;
mod vector;

pub use activation::Activation;
pub use address::prefetch;
pub use buffer::Buffer;
pub use dropout::Dropout;
pub use level::{Level, level, set_level};
pub use memory::{room, zeros};
pub use slices::{add_scaled, dot, first_non_finite, multiply_adds};
pub use threads::{num_threads, set_num_threads};
pub use update::{Adam, Update};
