use crate::linalg::{Shaped, check_matrices, cholesky, product, solve_triangular, which};
use std::f64::consts::TAU;
use tealight_core::distributions::{check_each, common_shape};
use tealight_core::internal::{as_one_call, bail, check, ensure, numbers};
use tealight_core::{Result, Tensor, no_grad};

const NAME: &str = "MultivariateNormal";

/// A normal distribution of the vectors along the last dimension, for each position in the others.
///
/// ```
/// # use tealight_core::{Device, Tensor};
/// # use tealight_linalg::MultivariateNormal;
/// let mean = Tensor::new(&[0f32, 5.], &Device::Cpu)?;
/// let covariance = Tensor::new(&[[1f32, 0.8], [0.8, 1.]], &Device::Cpu)?;
/// let pair = MultivariateNormal::new(&mean, &covariance)?;
/// assert_eq!(pair.log_prob(&pair.sample_n(10)?)?.dims(), [10]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateNormal {
    loc: Tensor,
    /// Not broadcast, so that a factor which all positions share is worked on once.
    scale_tril: Tensor,
}

impl MultivariateNormal {
    /// With the means `[.., n]` and the covariances `[.., n, n]`, which are symmetric and positive
    /// definite. Their other dimensions broadcast.
    #[track_caller]
    pub fn new(loc: &Tensor, covariance: &Tensor) -> Result<Self> {
        check_matrices(NAME, covariance, Shaped::Square)?;
        check_pairs(covariance, "is not symmetric; take the mean of it and its transpose", |it| {
            (it.above - it.below).abs() <= 1e-4 * it.diagonal
        })?;
        Self::of(loc, as_one_call(|| cholesky(covariance))?)
    }

    /// With the covariances L Lᵀ, for a lower triangular L that has a positive diagonal.
    #[track_caller]
    pub fn from_scale_tril(loc: &Tensor, scale_tril: &Tensor) -> Result<Self> {
        check_matrices(NAME, scale_tril, Shaped::Square)?;
        check_pairs(scale_tril, "is not lower triangular; apply tril", |it| it.above == 0.)?;
        let rule = "it must be positive, as exp or softplus would make it";
        check_each("the diagonal of scale_tril", &diagonal(scale_tril)?, |it| it > 0., rule)?;
        Self::of(loc, scale_tril.clone())
    }

    #[track_caller]
    fn of(loc: &Tensor, scale_tril: Tensor) -> Result<Self> {
        let (mean, matrix) = ("MultivariateNormal's mean", "a row of its matrix");
        check::alike((mean, loc), (matrix, &scale_tril))?;
        let rows = &scale_tril.dims()[..scale_tril.rank() - 1];
        check_length(mean, loc, &scale_tril)?;
        check_each(mean, loc, f64::is_finite, "it must be finite")?;
        let loc = loc.broadcast_as(common_shape((mean, loc.dims()), (matrix, rows))?)?;
        Ok(Self { loc, scale_tril })
    }

    /// The means.
    pub fn mean(&self) -> &Tensor {
        &self.loc
    }

    /// Cholesky's factor of the covariances.
    pub fn scale_tril(&self) -> &Tensor {
        &self.scale_tril
    }

    /// The covariances.
    #[track_caller]
    pub fn covariance_matrix(&self) -> Result<Tensor> {
        product(&self.scale_tril, &self.scale_tril.t()?)
    }

    /// A vector from each, off the tape.
    pub fn sample(&self) -> Result<Tensor> {
        no_grad(|| self.rsample())
    }

    /// `count` vectors from each, along a new first dimension.
    pub fn sample_n(&self, count: usize) -> Result<Tensor> {
        Self { loc: self.loc.broadcast_left(count)?, ..self.clone() }.sample()
    }

    /// A vector from each as `mean + L × noise`, so that gradients reach both.
    #[track_caller]
    pub fn rsample(&self) -> Result<Tensor> {
        let noise = self.loc.randn_like(0., 1.)?.unsqueeze(-2)?;
        &self.loc + noise.matmul(&self.scale_tril.t()?)?.squeeze(-2)?
    }

    /// The logarithm of the density at `value`, which broadcasts with the means.
    #[track_caller]
    pub fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        check_length("the value", value, &self.scale_tril)?;
        common_shape(("the value", value.dims()), (NAME, self.loc.dims()))?;
        as_one_call(|| {
            let gap = value.broadcast_sub(&self.loc)?.unsqueeze(-1)?;
            let white = solve_triangular(&self.scale_tril, &gap, false)?.squeeze(-1)?;
            (white.sqr()?.sum(-1)? * -0.5)? - self.log_normaliser()?
        })
    }

    /// The entropy of each, in nats.
    #[track_caller]
    pub fn entropy(&self) -> Result<Tensor> {
        let (&n, positions) = self.loc.dims().split_last().unwrap_or((&0, &[]));
        (self.log_normaliser()? + 0.5 * n as f64)?.broadcast_as(positions)
    }

    /// ln √det(2π Σ)
    #[track_caller]
    fn log_normaliser(&self) -> Result<Tensor> {
        (diagonal(&self.scale_tril)?.log()? + 0.5 * TAU.ln())?.sum(-1)
    }
}

#[track_caller]
fn diagonal(x: &Tensor) -> Result<Tensor> {
    x.diagonal_at(0, -2, -1)
}

fn check_length(what: &str, vectors: &Tensor, matrix: &Tensor) -> Result<()> {
    let (dims, n) = (vectors.dims(), matrix.dim(-1)?);
    ensure!(
        dims.last() == Some(&n),
        "{what} has shape {dims:?}, but the matrices are {n} by {n}; its last size must be {n}"
    );
    Ok(())
}

/// Two numbers that face each other across the diagonal.
struct Pair {
    above: f64,
    below: f64,
    /// The mean of the diagonal in their two rows.
    diagonal: f64,
}

fn check_pairs(x: &Tensor, fault: &str, is_sound: fn(Pair) -> bool) -> Result<()> {
    let (stack, n) = (&x.dims()[..x.rank() - 2], x.dim(-1)?);
    for (index, matrix) in numbers::<f64>(x)?.chunks((n * n).max(1)).enumerate() {
        let at = |row: usize, column: usize| matrix[row * n + column];
        for (i, j) in (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j))) {
            let (above, below, diagonal) =
                (at(i, j), at(j, i), (at(i, i).abs() + at(j, j).abs()) / 2.);
            if !is_sound(Pair { above, below, diagonal }) {
                bail!(
                    "in {NAME}, {}, with {above} in row {i}, column {j}, {fault}",
                    which(stack, index)
                )
            }
        }
    }
    Ok(())
}
