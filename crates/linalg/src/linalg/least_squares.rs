//! Least squares, through the pseudo-inverse.

use super::product::{multiplied, product};
use super::spectral::decomposed;
use super::stack::{Shaped, check_matrices, for_each_matrix, for_right_sides, is_vector, sizes};
use faer::{Mat, mat};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::internal::{as_one_call, numbers};
use tealight_core::{DType, Result, Tensor};

/// The X that brings A X nearest to B, and the least such X if there are several. `b` is read as
/// [`solve`](super::solve) reads it.
///
/// The result is `(X, residuals, rank, singular values)`, as from PyTorch's driver `gelsd`. The
/// residuals are each column's sum of squares, or empty unless every A has more rows than columns and
/// full rank. A singular value counts as 0 below the greatest × the longer side × the dtype's precision.
///
/// ```
/// # use tealight_core::{Device, Tensor};
/// # use tealight_linalg::linalg;
/// let a = Tensor::new(&[[1f32, 0.], [1., 1.], [1., 2.]], &Device::Cpu)?;
/// let (line, ..) = linalg::lstsq(&a, &Tensor::new(&[0f32, 4., 2.], &Device::Cpu)?)?;
/// assert_eq!(line.round_to(3)?.to_vec1::<f32>()?, [1., 1.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn lstsq(a: &Tensor, b: &Tensor) -> Result<(Tensor, Tensor, Tensor, Tensor)> {
    check_matrices("lstsq", a, Shaped::Any)?;
    let ((_, rows, columns), is_vector) = (sizes(a), is_vector(a, b));
    as_one_call(|| {
        let outputs =
            PseudoInverse.call_all(&[&if rows < columns { a.t()? } else { a.clone() }])?;
        let inverse = if rows < columns { outputs[0].t()? } else { outputs[0].clone() };
        let x = for_right_sides("lstsq", a, b, is_vector, |a, b| {
            product(&inverse.broadcast_as(a.t()?.shape())?, b)
        })?;
        let rank = outputs[1].detach().to_dtype(DType::I64)?;
        let mut residuals = Tensor::zeros(0, a.dtype(), a.device())?;
        if rows > columns && numbers::<i64>(&rank)?.iter().all(|&rank| rank == columns as i64) {
            let matrix = |x: &Tensor| if is_vector { x.unsqueeze(x.rank()) } else { Ok(x.clone()) };
            let x = matrix(&x)?;
            let fitted = product(&a.broadcast_as([sizes(&x).0, &[rows, columns]].concat())?, &x)?;
            residuals = (fitted - matrix(b)?)?.sqr()?.sum(-2)?;
        }
        Ok((x, residuals, rank, outputs[2].detach()))
    })
}

/// For matrices with at least as many rows as columns. The rank and the singular values follow it.
struct PseudoInverse;

impl Operation for PseudoInverse {
    fn name(&self) -> &'static str {
        "lstsq"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        let (_, m, n) = sizes(a[0]);
        let precision = if a[0].dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        for_each_matrix(self.name(), [a[0]], [&[n, m], &[], &[n]], |[a]| {
            let [u, s, v] = decomposed(a)?;
            let rank = (0..n).filter(|&at| s[(at, 0)] > m as f64 * precision * s[(0, 0)]).count();
            let shrunk = Mat::from_fn(n, rank, |row, column| v[(row, column)] / s[(column, 0)]);
            Ok([
                multiplied(shrunk.as_ref(), u.subcols(0, rank).transpose()),
                mat![[rank as f64]],
                s,
            ])
        })
    }

    /// For P = A⁺ and its gradient G, while the rank stays as it is:
    /// (I - A P) Gᵀ P Pᵀ + Pᵀ P Gᵀ (I - P A) - Pᵀ G Pᵀ, in an order that makes nothing larger than A.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (a, p, grad) = (pass.input(0)?, pass.output(0)?, pass.grad());
        let (across, both) =
            (product(&grad.t()?, &product(&p, &p.t()?)?)?, product(&p, &grad.t()?)?);
        let outward = (&across - product(&a, &product(&p, &across)?)?)?;
        let inner = ((&both - product(&both, &product(&p, &a)?)?)? - both.t()?)?;
        pass.each(|_| &outward + product(&p.t()?, &inner)?)
    }

    fn keeps(&self) -> Keeps {
        Keeps::Both
    }
}
