//! Solving and factorising, like `torch.linalg`.
//!
//! Each function takes a matrix or a stack of them, `[.., rows, columns]`, in `f32` or `f64`. A matrix
//! that it cannot work on is an error, which says where in the stack it is.
//!
//! ```
//! # use tealight_core::{Device, Tensor};
//! # use tealight_linalg::linalg;
//! let a = Tensor::new(&[[2f32, 1.], [0., 4.]], &Device::Cpu)?;
//! let b = Tensor::new(&[4f32, 8.], &Device::Cpu)?.with_grad()?;
//! let x = linalg::solve(&a, &b)?;
//! assert_eq!(x.to_vec1::<f32>()?, [1., 2.]);
//! assert_eq!(x.backward()?.get(&b).unwrap().to_vec1::<f32>()?, [0.5, 0.125]);
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod least_squares;
mod lu;
mod product;
mod qr;
mod spectral;
mod stack;
mod triangular;

pub use least_squares::lstsq;
pub use lu::{inv, slogdet, solve};
pub(crate) use product::product;
pub use qr::qr;
pub use spectral::{eigh, svd};
pub(crate) use stack::{Shaped, check_matrices, which};
pub use triangular::{cholesky, solve_triangular};
