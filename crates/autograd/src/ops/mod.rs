//! The operations, a file for each family.
//!
//! A few are primitives, whose backward rules are written with tensor operations and so differentiate
//! again for free. The rest are composed of those, and need no rule at all.

mod activation;
mod attention;
mod binary;
mod compare;
mod convert;
mod create;
mod cut;
mod dense;
mod dropout;
mod embedding;
pub mod image;
mod index;
mod join;
mod layer_norm;
mod linear_map;
mod matmul;
mod operators;
mod recurrent;
mod reduce;
mod shape;
mod softmax;
mod sort;
mod statistics;
mod subscript;
mod unary;

pub use attention::Attention;
pub use compare::TensorOrScalar;
pub use convert::in_f32;
pub(crate) use cut::{Cut, assemble};
pub use dense::dense;
pub use embedding::look_up;
pub use layer_norm::normalise_rows;
pub use recurrent::Recurrence;
pub(crate) use shape::inverse;
pub use subscript::Index;
