//! A Gaussian process's marginal likelihood on 500 points, by three routes.

use crate::numbers;
use std::f64::consts::TAU;
use tealight::{distributions::MultivariateNormal, linalg, prelude::*};

/// From `likelihood.py`: the value without its constant, and the gradient.
const PYTORCH: [f64; 4] =
    [444.17522423055726, 33.654315752416984, -8.07288163554469, -230.73128070572815];

fn check(likelihood: impl Fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<()> {
    let x = Tensor::linspace(-5f64, 5., 500, &Device::Cpu)?;
    let y = (x.sin()? + (&x * 1000.)?.cos()? * 0.1)?;
    let logs = Tensor::new(&[-0.5f64, 0.2, -2.], &Device::Cpu)?.with_grad()?;
    let setting = |at: usize| logs.get(at)?.exp();
    let gaps = (x.unsqueeze(1)?.broadcast_sub(&x)? / setting(0)?)?;
    let kernel = ((gaps.sqr()? * -0.5)?.exp()? * setting(1)?)?;
    let noise = (Tensor::eye(500, DType::F64, &Device::Cpu)? * setting(2)?)?;
    let value = likelihood(&(kernel + noise)?, &y)?;
    let own = [numbers(&value), numbers(value.backward()?.get(&logs).unwrap())].concat();
    assert!(own.iter().zip(PYTORCH).all(|(own, theirs)| (own - theirs).abs() < 1e-8), "{own:?}");
    Ok(())
}

#[test]
fn through_cholesky() -> Result<()> {
    check(|covariance, y| {
        let factor = linalg::cholesky(covariance)?;
        let white = linalg::solve_triangular(&factor, y, false)?;
        (white.sqr()?.sum_all()? * -0.5)? - factor.diagonal()?.log()?.sum_all()?
    })
}

#[test]
fn through_solve_and_slogdet() -> Result<()> {
    check(|covariance, y| {
        (y.dot(&linalg::solve(covariance, y)?)? + linalg::slogdet(covariance)?.1)? * -0.5
    })
}

#[test]
fn through_the_distribution() -> Result<()> {
    check(|covariance, y| {
        MultivariateNormal::new(&y.zeros_like()?, covariance)?.log_prob(y)? + 250. * TAU.ln()
    })
}
