//! What follows from Gaussian elimination: solutions, inverses and determinants.

use super::product;
use super::stack::{Shaped, check_matrices, for_each_matrix, for_right_sides, is_vector, sizes};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::{Mat, MatRef, Par, mat};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::internal::as_one_call;
use tealight_core::{Result, Tensor};

/// The X for which A X = B. The two stacks broadcast.
///
/// `b` is a matrix of right-hand sides, unless it is a vector or has the shape of `a` without its last
/// dimension, which is a vector for each matrix.
#[track_caller]
pub fn solve(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    check_matrices("solve", a, Shaped::Square)?;
    for_right_sides("solve", a, b, is_vector(a, b), |a, b| Solve("solve").call(&[a, b]))
}

/// A⁻¹. To multiply something by it, [`solve`] is faster and keeps more digits.
#[track_caller]
pub fn inv(a: &Tensor) -> Result<Tensor> {
    check_matrices("inv", a, Shaped::Square)?;
    as_one_call(|| inverse("inv", a))
}

fn inverse(name: &'static str, a: &Tensor) -> Result<Tensor> {
    let identity = Tensor::eye(sizes(a).1, a.dtype(), a.device())?;
    Solve(name).call(&[a, &identity.broadcast_as(a.shape())?])
}

/// The determinant's sign, and the logarithm of its size. For a singular matrix they are 0 and minus
/// infinity, and asking for the gradient is an error.
#[track_caller]
pub fn slogdet(a: &Tensor) -> Result<(Tensor, Tensor)> {
    check_matrices("slogdet", a, Shaped::Square)?;
    let outputs = Slogdet.call_all(&[a])?;
    Ok((outputs[0].detach(), outputs[1].clone()))
}

/// P A = L U
struct Lu {
    /// U, and under its diagonal L, whose own is all ones.
    factors: Mat<f64>,
    /// Which row of A each row of P A is.
    rows: Vec<usize>,
    swaps: usize,
}

impl Lu {
    /// None if `a` is singular.
    fn of(a: MatRef<f64>) -> Option<Self> {
        let (n, mut factors) = (a.nrows(), a.to_owned());
        let (mut rows, mut back) = (vec![0usize; n], vec![0; n]);
        let scratch = lu_in_place_scratch::<usize, f64>(n, n, Par::Seq, Default::default());
        let (info, _) = lu_in_place(
            factors.as_mut(),
            &mut rows,
            &mut back,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        // Rounding seldom leaves an exact zero, so a pivot is held against the terms that cancelled in
        // it. Unlike a test against the largest number, that passes rows of very different scales.
        let is_sound = |k: usize| {
            let terms = (0..k).map(|j| (factors[(k, j)] * factors[(j, k)]).abs()).sum::<f64>();
            factors[(k, k)].abs() > n as f64 * f64::EPSILON * terms
        };
        (0..n).all(is_sound).then_some(Self { factors, rows, swaps: info.transposition_count })
    }
}

/// Its field is the name that errors give.
struct Solve(&'static str);

impl Operation for Solve {
    fn name(&self) -> &'static str {
        self.0
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (_, n, sides) = sizes(x[1]);
        for_each_matrix(self.0, [x[0], x[1]], [&[n, sides]], |[a, b]| {
            let fault = "is singular; add a small number to its diagonal, or use lstsq";
            let Lu { factors, rows, .. } = Lu::of(a).ok_or(fault)?;
            let mut x = Mat::from_fn(n, sides, |row, side| b[(rows[row], side)]);
            use faer::linalg::triangular_solve::*;
            solve_unit_lower_triangular_in_place(factors.as_ref(), x.as_mut(), Par::Seq);
            solve_upper_triangular_in_place(factors.as_ref(), x.as_mut(), Par::Seq);
            Ok([x])
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let of_b = Self(self.0).call(&[&pass.input(0)?.t()?, pass.grad()])?;
        pass.each(|input| match input {
            0 => product(&of_b.neg()?, &pass.output(0)?.t()?),
            _ => Ok(of_b.clone()),
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Both
    }
}

struct Slogdet;

impl Operation for Slogdet {
    fn name(&self) -> &'static str {
        "slogdet"
    }

    fn forward(&self, a: &[&Tensor]) -> Result<Outputs> {
        for_each_matrix(self.name(), [a[0]], [&[], &[]], |[a]| {
            let Some(lu) = Lu::of(a) else { return Ok([mat![[0.]], mat![[f64::NEG_INFINITY]]]) };
            let pivots = || lu.factors.diagonal().column_vector().iter();
            let is_even = (lu.swaps + pivots().filter(|&&it| it < 0.).count()).is_multiple_of(2);
            let size = pivots().map(|pivot| pivot.abs().ln()).sum::<f64>();
            Ok([mat![[if is_even { 1. } else { -1. }]], mat![[size]]])
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let grad = pass.grads()[1].unsqueeze(-1)?.unsqueeze(-1)?;
        pass.each(|_| inverse("the gradient of slogdet", &pass.input(0)?.t()?)? * &grad)
    }
}
