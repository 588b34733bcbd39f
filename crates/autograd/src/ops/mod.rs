//! The operations, a file for each family.
//!
//! A few are primitives, whose backward rules are written with tensor operations and so differentiate
//! again for free. The rest are composed of those, and need no rule at all. A method checks its
//! arguments and brings them to one shape and dtype, so an operation can count on both.

pub mod activation;
pub mod arithmetic;
pub mod attention;
pub mod binary;
pub mod compare;
pub mod convert;
pub mod create;
pub mod dense;
mod diagonal;
pub mod dropout;
mod einsum;
pub mod embedding;
pub mod extreme;
pub mod image;
pub mod index;
pub mod integers;
pub mod join;
pub mod layer_norm;
mod logic;
pub mod loss;
pub mod matmul;
pub mod norm;
pub mod operand;
mod operators;
pub mod pieces;
pub mod product;
mod quantile;
pub mod recurrent;
pub mod scatter;
pub mod search;
pub mod shape;
pub mod softmax;
pub mod sort;
pub mod special;
mod statistics;
mod subscript;
pub mod sum;
pub mod unary;
pub mod view;

pub use operand::Operand;
pub use scatter::Scatter;
pub use subscript::{Index, Subscript};
