//! Each result put back into the equation that defines it.

use crate::{assert_close, identity, matrix, numbers, positive, random};
use std::f64::consts::TAU;
use tealight::{distributions::MultivariateNormal, fft, linalg, manual_seed, prelude::*};

fn check_factors(a: &Tensor) -> Result<()> {
    let ((q, r), (u, s, vt)) = (linalg::qr(a)?, linalg::svd(a)?);
    assert_close(&q.matmul(&r)?, a);
    assert_close(&(&u * &s)?.matmul(&vt)?, a);
    assert!(numbers(&r.tril_from(-1)?).iter().all(|&it| it == 0.));
    assert!(numbers(&s).is_sorted_by(|a, b| a >= b && *b >= 0.));
    for columns in [q, u, vt.t()?] {
        assert_close(&columns.t()?.matmul(&columns)?, &identity(s.elem_count())?);
    }
    let square = a.matmul(&a.t()?)?;
    let (values, vectors) = linalg::eigh(&square.tril()?)?;
    assert_close(&(&vectors * &values)?.matmul(&vectors.t()?)?, &square);
    assert!(numbers(&values).is_sorted());

    // What least squares leaves over is at right angles to every column.
    let b = random(&a.dims()[..1])?;
    let rest = (a.mv(&linalg::lstsq(a, &b)?.0)? - b)?;
    assert_close(&a.t()?.mv(&rest)?, &a.get(0)?.zeros_like()?);
    Ok(())
}

#[test]
fn factors_hold_at_any_rank_and_at_sizes_that_are_cut_into_blocks() -> Result<()> {
    manual_seed(0);
    for (rows, rank, columns) in [(1, 1, 1), (5, 2, 4), (3, 1, 6), (70, 70, 66), (40, 9, 140)] {
        check_factors(
            &(random(&[rows, rank])?.matmul(&random(&[rank, columns])?)? / rank as f64)?,
        )?;
    }
    check_factors(&matrix(&[[0.; 3]; 4])?)?;
    check_factors(&matrix(&[[0., 1., 1.], [0., 2., 2.], [0., 3., 4.]])?)?;

    let a = positive(&random(&[70, 70])?)?;
    let factor = linalg::cholesky(&a.tril()?)?;
    assert_close(&factor.matmul(&factor.t()?)?, &a);
    assert_close(&linalg::inv(&a)?.matmul(&a)?, &identity(70)?);
    Ok(())
}

#[test]
fn very_large_and_very_small_numbers_are_no_fault() -> Result<()> {
    let a = matrix(&[[2., 1.], [1., 2.]])?;
    let pair = |values: [f64; 2]| Tensor::new(&values, &Device::Cpu);
    for scale in [1e-200, 1e200] {
        let scaled = (&a * scale)?;
        assert_close(&(linalg::svd(&scaled)?.1 / scale)?, &pair([3., 1.])?);
        assert_close(&(linalg::eigh(&scaled)?.0 / scale)?, &pair([1., 3.])?);
        assert_close(&(linalg::qr(&scaled)?.1 / scale)?, &linalg::qr(&a)?.1);
        let rows = (&a * pair([scale, 1.])?.unsqueeze(1)?)?;
        assert_close(&linalg::solve(&rows, &pair([3. * scale, 3.])?)?, &pair([1., 1.])?);
    }
    Ok(())
}

#[test]
fn a_singular_matrix_has_a_determinant_of_zero_and_a_least_solution() -> Result<()> {
    let a = matrix(&[[1., 1.], [1., 1.]])?;
    let (sign, size) = linalg::slogdet(&a)?;
    assert_eq!([numbers(&sign), numbers(&size)], [[0.], [f64::NEG_INFINITY]]);
    let (x, residuals, rank, _) = linalg::lstsq(&a, &matrix(&[[2.], [2.]])?)?;
    assert_close(&x, &matrix(&[[1.], [1.]])?);
    assert_eq!((residuals.dims(), rank.to_scalar::<i64>()?), (&[0][..], 1));
    Ok(())
}

#[test]
fn a_spectrum_of_any_length_is_the_sum_that_defines_it() -> Result<()> {
    manual_seed(0);
    for n in [1, 2, 7, 12, 101, 128] {
        let (x, count) =
            (random(&[3, n])?, |len: usize| Tensor::arange(0., len as f64, &Device::Cpu));
        let angles =
            (count(n)?.unsqueeze(1)?.broadcast_mul(&count(n / 2 + 1)?)? * (-TAU / n as f64))?;
        let (re, im) = fft::rfft(&x)?;
        assert_close(&re, &x.matmul(&angles.cos()?)?);
        assert_close(&im, &x.matmul(&angles.sin()?)?);
        assert_close(&fft::irfft(&re, &im, n)?, &x);
    }
    assert_eq!(fft::rfft(&random(&[0, 4])?)?.0.dims(), [0, 3]);
    Ok(())
}

#[test]
fn draws_have_the_mean_and_the_covariance() -> Result<()> {
    manual_seed(0);
    let mean = Tensor::new(&[1f64, -5.], &Device::Cpu)?.with_grad()?;
    let covariance = matrix(&[[1., -0.6], [-0.6, 0.5]])?.with_grad()?;
    let pair = MultivariateNormal::new(&mean, &covariance)?;
    assert_close(&pair.covariance_matrix()?, &covariance);
    let gaps = (pair.sample_n(20_000)? - mean.detach())?;
    let off = ((gaps.t()?.matmul(&gaps)? / 20_000.)? - &covariance)?;
    assert!(!gaps.requires_grad() && numbers(&off).iter().all(|it| it.abs() < 0.03), "{off}");
    let grads = pair.rsample()?.backward()?;
    assert!(numbers(grads.get(&mean).unwrap()) == [1., 1.] && grads.get(&covariance).is_some());
    Ok(())
}
