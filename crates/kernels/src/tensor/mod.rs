//! Kernels on whole tensors, whatever their strides: elementwise functions, reductions and copies.

mod copy;
mod elementwise;
mod functions;
mod index;
mod reduce;
mod strided;
mod walk;
mod wide;

pub use copy::{add_into, join};
pub(crate) use elementwise::each;
pub use elementwise::{Comparison, map, select, zip};
pub use functions::{Binary, Unary, back_through_clamp, clamp};
pub use index::{Meeting, flip, gather, put, scatter, sorted_positions, take};
pub use reduce::{Reduce, running_sums, sums_so_far};
pub(crate) use strided::{Layout, Lines};
pub use strided::{Packed, Strided};
