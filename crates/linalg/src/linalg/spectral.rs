//! Eigenvalues of symmetric matrices, and singular values of any.

use super::product;
use super::stack::{Fault, Shaped, check_matrices, for_each_matrix, sizes};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::svd::{ComputeSvdVectors::Thin, svd_scratch};
use faer::{Mat, MatRef, Par};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::internal::as_one_call;
use tealight_core::{Result, Tensor};

const STUCK: &str = "did not converge; scale its rows and columns to similar sizes";

/// The eigenvalues from the least to the greatest, and a matrix with an eigenvector in each column. It
/// reads only the lower triangle of `a`, which stands for a symmetric matrix.
///
/// A vector's sign is arbitrary. Where two eigenvalues are equal, their vectors have no finite gradient.
#[track_caller]
pub fn eigh(a: &Tensor) -> Result<(Tensor, Tensor)> {
    check_matrices("eigh", a, Shaped::Lower)?;
    let outputs = Eigh.call_all(&[a])?;
    Ok((outputs[0].clone(), outputs[1].clone()))
}

/// `(U, S, Vᵀ)`, for which A = U diag(S) Vᵀ. S has as many values as the shorter side of A, from the
/// greatest down: PyTorch's `full_matrices=False`.
///
/// A pair of vectors' sign is arbitrary. Where two values are equal, their vectors have no finite gradient.
#[track_caller]
pub fn svd(a: &Tensor) -> Result<(Tensor, Tensor, Tensor)> {
    check_matrices("svd", a, Shaped::Any)?;
    let (_, rows, columns) = sizes(a);
    as_one_call(|| {
        let (outputs, [u, v]) = match rows >= columns {
            true => (Svd.call_all(&[a])?, [0, 2]),
            false => (Svd.call_all(&[&a.t()?])?, [2, 0]),
        };
        Ok((outputs[u].clone(), outputs[1].clone(), outputs[v].t()?))
    })
}

/// `a` over a power of two that brings it near 1, and that power, since faer squares what it is given.
fn scaled(a: MatRef<f64>) -> (Mat<f64>, f64) {
    let scale = a.norm_max().max(f64::MIN_POSITIVE).log2().floor().min(1023.).exp2();
    (Mat::from_fn(a.nrows(), a.ncols(), |row, column| a[(row, column)] / scale), scale)
}

/// U, S as a column, and V.
pub(super) fn decomposed(a: MatRef<f64>) -> Result<[Mat<f64>; 3], Fault> {
    let ((m, n), (a, scale)) = (a.shape(), scaled(a));
    let [mut u, mut s, mut v] = [(m, m.min(n)), (m.min(n), 1), (n, m.min(n))]
        .map(|(rows, columns)| Mat::zeros(rows, columns));
    let scratch = svd_scratch::<f64>(m, n, Thin, Thin, Par::Seq, Default::default());
    faer::linalg::svd::svd(
        a.as_ref(),
        s.col_mut(0).as_diagonal_mut(),
        Some(u.as_mut()),
        Some(v.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| STUCK)?;
    Ok([u, s * scale, v])
}

/// A quotient in which 0 / 0 is 0, so that equal values harm no loss that leaves their vectors alone.
fn ratio(above: &Tensor, below: &Tensor) -> Result<Tensor> {
    let below = below.broadcast_as(above.shape())?;
    above / below.masked_fill(&(above.abs()? + below.abs()?)?.eq(0.)?, 1.)?
}

/// Qᵀ G - Gᵀ Q: how a gradient G would turn the orthonormal columns Q among themselves.
fn turning(q: &Tensor, grad: &Tensor) -> Result<Tensor> {
    let overlap = product(&q.t()?, grad)?;
    &overlap - overlap.t()?
}

/// The values as a row, and as a column.
fn crossed(values: &Tensor) -> Result<(Tensor, Tensor)> {
    Ok((values.unsqueeze(-2)?, values.unsqueeze(-1)?))
}

struct Eigh;

impl Operation for Eigh {
    fn name(&self) -> &'static str {
        "eigh"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        let n = sizes(a[0]).1;
        for_each_matrix(self.name(), [a[0]], [&[n], &[n, n]], |[a]| {
            let (mut values, mut vectors, mut lower) =
                (Mat::zeros(n, 1), Mat::zeros(n, n), Mat::zeros(n, n));
            lower.copy_from_triangular_lower(a);
            let ((lower, scale), wanted) = (scaled(lower.as_ref()), ComputeEigenvectors::Yes);
            let scratch = self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
            self_adjoint_evd(
                lower.as_ref(),
                values.col_mut(0).as_diagonal_mut(),
                Some(vectors.as_mut()),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(scratch)),
                Default::default(),
            )
            .map_err(|_| STUCK)?;
            Ok([values * scale, vectors])
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let ((row, column), v, grads) = (crossed(&pass.output(0)?)?, pass.output(1)?, pass.grads());
        let turned = ratio(&turning(&v, &grads[1])?, &(row.broadcast_sub(&column)? * 2.)?)?;
        let left = (product(&v, &turned)? + (&v * grads[0].unsqueeze(-2)?)?)?;
        pass.each(|_| product(&left, &v.t()?))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }
}

/// For matrices with at least as many rows as columns. It gives V, not its transpose.
struct Svd;

impl Operation for Svd {
    fn name(&self) -> &'static str {
        "svd"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        let (_, m, n) = sizes(a[0]);
        for_each_matrix(self.name(), [a[0]], [&[m, n], &[n], &[n, n]], |[a]| decomposed(a))
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (u, v, grads) = (pass.output(0)?, pass.output(2)?, pass.grads());
        let (row, column) = crossed(&pass.output(1)?)?;
        let turns = ((turning(&u, &grads[0])? * &row)? + (turning(&v, &grads[2])? * &column)?)?;
        let turned =
            ratio(&ratio(&turns, &row.broadcast_sub(&column)?)?, &row.broadcast_add(&column)?)?;
        let mut left = (product(&u, &turned)? + (&u * grads[1].unsqueeze(-2)?)?)?;
        if u.dims() != v.dims() {
            // U can also turn out of the space that it spans.
            let outward = (&grads[0] - product(&u, &product(&u.t()?, &grads[0])?)?)?;
            left = (left + ratio(&outward, &row)?)?;
        }
        pass.each(|_| product(&left, &v.t()?))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }
}
