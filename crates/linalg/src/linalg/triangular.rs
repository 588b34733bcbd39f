//! Cholesky's factor, and solving with a triangle such as that.

use super::product;
use super::stack::{Shaped, check_matrices, for_each_matrix, for_right_sides, sizes};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, Par};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::{Result, Tensor};

/// The lower triangular L for which A = L Lᵀ. It reads only the lower triangle of `a`, which stands for
/// a symmetric and positive definite matrix.
#[track_caller]
pub fn cholesky(a: &Tensor) -> Result<Tensor> {
    check_matrices("cholesky", a, Shaped::Lower)?;
    Cholesky.call(&[a])
}

/// The X for which A X = B, where A is the `upper` triangle of `a`, or else the lower. `b` is a matrix of
/// right-hand sides, or one vector. The two stacks broadcast.
#[track_caller]
pub fn solve_triangular(a: &Tensor, b: &Tensor, upper: bool) -> Result<Tensor> {
    const NAME: &str = "solve_triangular";
    check_matrices(NAME, a, if upper { Shaped::Upper } else { Shaped::Lower })?;
    for_right_sides(NAME, a, b, b.rank() == 1, |a, b| {
        Substitute { name: NAME, upper }.call(&[a, b])
    })
}

/// The symmetric matrix that has the lower triangle of `x`.
pub(super) fn mirrored(x: &Tensor) -> Result<Tensor> {
    x.tril()? + x.tril_from(-1)?.t()?
}

pub(super) struct Substitute {
    /// What errors call it.
    pub name: &'static str,
    pub upper: bool,
}

impl Operation for Substitute {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (_, n, sides) = sizes(x[1]);
        for_each_matrix(self.name, [x[0], x[1]], [&[n, sides]], |[a, b]| {
            if let Some(row) = (0..n).find(|&row| a[(row, row)] == 0.) {
                return Err(format!(
                    "is singular, with 0 in row {row} of its triangle's diagonal; add a small number to the diagonal, or use lstsq"
                ));
            }
            let mut x = b.to_owned();
            match self.upper {
                true => solve_upper_triangular_in_place(a, x.as_mut(), Par::Seq),
                false => solve_lower_triangular_in_place(a, x.as_mut(), Par::Seq),
            }
            Ok([x])
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let transposed = Self { upper: !self.upper, ..*self };
        let of_b = transposed.call(&[&pass.input(0)?.t()?, pass.grad()])?;
        pass.each(|input| {
            if input == 1 {
                return Ok(of_b.clone());
            }
            let whole = product(&of_b.neg()?, &pass.output(0)?.t()?)?;
            if self.upper { whole.triu() } else { whole.tril() }
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Both
    }
}

struct Cholesky;

impl Operation for Cholesky {
    fn name(&self) -> &'static str {
        "cholesky"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        let n = sizes(a[0]).1;
        for_each_matrix(self.name(), [a[0]], [&[n, n]], |[a]| {
            let mut l = Mat::zeros(n, n);
            l.copy_from_triangular_lower(a);
            let scratch = cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default());
            cholesky_in_place(
                l.as_mut(),
                Default::default(),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(scratch)),
                Default::default(),
            )
            .map_err(|LltError::NonPositivePivot { index }| {
                format!(
                    "is not positive definite, as row {index} shows; add a small number to its diagonal, or build it in F64"
                )
            })?;
            // faer may leave anything above the diagonal.
            (0..n).for_each(|column| l.col_as_slice_mut(column)[..column].fill(0.));
            Ok([l])
        })
    }

    /// L⁻ᵀ S L⁻¹ / 2, where S mirrors the lower triangle of Lᵀ times the gradient.
    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let upper = pass.output(0)?.t()?;
        let divided = |x: &Tensor| Substitute { name: self.name(), upper: true }.call(&[&upper, x]);
        pass.each(|_| divided(&divided(&mirrored(&product(&upper, pass.grad())?)?)?.t()?)? * 0.5)
    }

    fn keeps(&self) -> Keeps {
        Keeps::Outputs
    }
}
