//! Kernels on whole tensors, whatever their strides: elementwise functions, reductions and copies.

mod binary;
mod copy;
mod elementwise;
mod functions;
mod gamma;
mod index;
mod reduce;
mod running;
mod special;
mod strided;
mod walk;
mod wide;

pub use binary::Binary;
pub(crate) use copy::in_order;
pub use copy::{add_into, join};
pub(crate) use elementwise::each;
pub use elementwise::{Comparable, Comparison, from_bytes, select, select_bytes};
pub use functions::{Unary, back_through_clamp, clamp, triple_product};
pub use index::{Meeting, flip, gather, put, scatter, sorted_positions, take};
pub use reduce::Reduce;
pub use running::{back_through_products, products, products_so_far, sums_so_far};
pub use special::{Special, SpecialOfTwo};
pub(crate) use strided::{Layout, Lines};
pub use strided::{Packed, Strided};
