//! An orthonormal basis for a matrix's columns.

use super::product;
use super::stack::{Shaped, check_matrices, for_each_matrix, sizes};
use super::triangular::{Substitute, mirrored};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::{Conj, Mat, Par};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::internal::as_one_call;
use tealight_core::{Result, Tensor};

/// `(Q, R)`, for which A = Q R. Q has orthonormal columns, as many as the shorter side of A, and R is
/// upper triangular. There is a gradient if that many of A's first columns are independent.
#[track_caller]
pub fn qr(a: &Tensor) -> Result<(Tensor, Tensor)> {
    check_matrices("qr", a, Shaped::Any)?;
    let (_, rows, columns) = sizes(a);
    as_one_call(|| {
        let factors = Qr.call_all(&[&a.narrow(-1, 0, rows.min(columns))?])?;
        let (q, r) = (factors[0].clone(), factors[1].clone());
        if rows >= columns {
            return Ok((q, r));
        }
        let rest = product(&q.t()?, &a.narrow(-1, rows, columns - rows)?)?;
        Ok((q, Tensor::cat(&[r, rest], -1)?))
    })
}

/// For matrices with at least as many rows as columns.
struct Qr;

impl Operation for Qr {
    fn name(&self) -> &'static str {
        "qr"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        let (_, m, n) = sizes(a[0]);
        for_each_matrix(self.name(), [a[0]], [&[m, n], &[n, n]], |[a]| {
            let block = recommended_block_size::<f64>(m, n);
            let scratch = qr_in_place_scratch::<f64>(m, n, block, Par::Seq, Default::default());
            let mut scratch = MemBuffer::new(scratch.or(reflect_scratch::<f64>(m, block, n)));
            let (scratch, mut both) = (MemStack::new(&mut scratch), a.to_owned());
            let (mut weights, mut q, mut r) =
                (Mat::zeros(block, n), Mat::identity(m, n), Mat::zeros(n, n));
            qr_in_place(both.as_mut(), weights.as_mut(), Par::Seq, scratch, Default::default());
            reflect(both.as_ref(), weights.as_ref(), Conj::No, q.as_mut(), Par::Seq, scratch);
            r.copy_from_triangular_upper(both.subrows(0, n));
            Ok([q, r])
        })
    }

    /// (Q̄ + Q S) R⁻ᵀ, where S mirrors the lower triangle of R R̄ᵀ - Q̄ᵀ Q, and a bar marks a gradient.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (q, r, grads) = (pass.output(0)?, pass.output(1)?, pass.grads());
        let inner = (product(&r, &grads[1].t()?)? - product(&grads[0].t()?, &q)?)?;
        let outer = (&grads[0] + product(&q, &mirrored(&inner)?)?)?.t()?;
        pass.each(|_| {
            Substitute { name: "the gradient of qr", upper: true }.call(&[&r, &outer])?.t()
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }
}
