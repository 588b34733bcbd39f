//! The operations, a file for each family.
//!
//! A few are primitives, whose backward rules are written with tensor operations and so differentiate
//! again for free. The rest are composed of those, and need no rule at all.

mod activation;
mod binary;
mod compare;
mod convert;
mod convolution;
mod create;
mod cut;
mod dense;
mod dropout;
mod index;
mod join;
mod linear_map;
mod matmul;
mod operators;
mod pooling;
mod reduce;
mod shape;
mod softmax;
mod sort;
mod statistics;
mod subscript;
mod unary;
mod upsample;

pub use compare::TensorOrScalar;
pub use convert::in_f32;
pub(crate) use cut::{Cut, assemble};
pub use dense::dense;
pub(crate) use shape::inverse;
pub use subscript::Index;
