//! Kernels on whole tensors, whatever their strides: elementwise functions, reductions and copies.

mod copy;
mod elementwise;
mod functions;
mod reduce;
mod strided;
mod walk;
mod wide;

pub use copy::{add_into, join};
pub(crate) use elementwise::each;
pub use elementwise::{Comparison, map, select, zip};
pub use functions::{Binary, Unary};
pub use reduce::{Reduce, running_sums, sums_so_far};
pub(crate) use strided::{Layout, Lines};
pub use strided::{Packed, Strided};
