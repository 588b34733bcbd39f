//! A line for each case of `distributions.py`.

use crate::helper::case;
use tealight::distributions::{Bernoulli, MultivariateNormal, Uniform};
use tealight::{autograd::jvp, prelude::*};

#[test]
fn coins_and_spreads() {
    let tosses = |coins: Bernoulli, x: &Tensor| coins.log_prob(&x.gt(0.)?)? + coins.entropy()? * 2.;
    case("bernoulli_logits", |x| tosses(Bernoulli::from_logits(&x[0])?, &x[1]));
    case("bernoulli_probs", |x| tosses(Bernoulli::from_probs(&x[0].affine(0.8, 0.1)?)?, &x[1]));
    case("uniform", |x| {
        let uniform = Uniform::new(&x[0], &(&x[0] + &x[1])?)?;
        uniform.log_prob(&(&x[0] + &x[1] * &x[2])?)? + uniform.mean()? * uniform.stddev()?
    });
}

#[test]
fn vectors() {
    let density =
        |normal: MultivariateNormal, x: &Tensor| normal.log_prob(x)? + normal.entropy()? * 2.;
    let identity = |like: &Tensor| Tensor::eye(3, like.dtype(), like.device());
    case("multivariate_normal", |x| {
        let covariances = (x[0].matmul(&x[0].t()?)? + identity(&x[0])?)?;
        let normal = MultivariateNormal::new(&x[1].squeeze(1)?, &covariances)?;
        density(normal, &x[0].t()?.get(0)?.unsqueeze(1)?)
    });
    case("multivariate_normal_factor", |x| {
        let square = x[0].narrow(1, 0, 3)?;
        let lower = (square.tril_from(-1)? + identity(&square)? * square.exp()?)?;
        density(MultivariateNormal::from_scale_tril(&x[1].get(0)?, &lower)?, &x[1])
    });
}

#[test]
fn forward_derivatives() {
    case("jvp", |x| {
        let (y, slope) = jvp(|it| it.matmul(&x[2])?.tanh(), &x[0], &x[1])?;
        Tensor::cat(&[y, slope], 0)
    });
}
