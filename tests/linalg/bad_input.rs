use crate::{identity, matrix, random};
use tealight::{distributions::MultivariateNormal, fft, linalg, prelude::*};

#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(phrases.iter().all(|it| message.contains(it)), "{message:?} lacks some of {phrases:?}");
}

/// A stack of two by two, with `bad` at `[1, 0]`.
fn hidden(bad: &Tensor) -> Result<Tensor> {
    let (n, good) = (bad.dim(0)?, identity(bad.dim(0)?)?);
    Tensor::stack(&[&good, &good, bad, &good], 0)?.reshape((2, 2, n, n))
}

const PLACE: &str = "matrix [1, 0] of the stack";

#[test]
fn a_singular_matrix_is_named_even_where_rounding_hides_it() -> Result<()> {
    let b = random(&[3])?;
    let rows =
        [[[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]], [[0.; 3]; 3], [[1., 0., 2.]; 3]];
    for rows in rows {
        let a = hidden(&matrix(&rows)?)?.with_grad()?;
        fails(linalg::solve(&a, &b), &["in solve", PLACE, "singular", "lstsq"]);
        fails(linalg::inv(&a), &["in inv", PLACE, "singular"]);
        fails(linalg::slogdet(&a)?.1.backward(), &["gradient of slogdet", PLACE]);
    }
    let a = hidden(&matrix(&[[1., 0., 0.], [1., 0., 0.], [1., 1., 1.]])?)?;
    fails(linalg::solve_triangular(&a, &b, false), &[PLACE, "singular", "row 1"]);
    fails(linalg::cholesky(&a), &[PLACE, "not positive definite", "row 1", "diagonal"]);
    fails(linalg::cholesky(&identity(2)?.neg()?), &["the matrix is not positive definite"]);
    Ok(())
}

#[test]
fn every_function_refuses_what_is_not_finite_or_not_a_matrix() -> Result<()> {
    type Call = fn(&Tensor) -> Result<()>;
    let calls: [Call; 9] = [
        |a| linalg::solve(a, &random(&[2])?).map(drop),
        |a| linalg::solve_triangular(a, &random(&[2])?, false).map(drop),
        |a| linalg::cholesky(a).map(drop),
        |a| linalg::inv(a).map(drop),
        |a| linalg::slogdet(a).map(drop),
        |a| linalg::eigh(a).map(drop),
        |a| linalg::svd(a).map(drop),
        |a| linalg::qr(a).map(drop),
        |a| linalg::lstsq(a, &random(&[2])?).map(drop),
    ];
    for (index, call) in calls.into_iter().enumerate() {
        for bad in [f64::NAN, f64::NEG_INFINITY] {
            let a = hidden(&matrix(&[[1., 0.], [bad, 1.]])?)?;
            fails(call(&a), &[PLACE, &format!("{bad} in row 1, column 0")]);
        }
        fails(call(&random(&[2])?), &["[2]", "unsqueeze"]);
        fails(call(&identity(2)?.to_dtype(DType::F16)?), &["F16", "to_dtype"]);
        call(&random(&[0, 2, 2])?)?;
        if index < 6 {
            fails(call(&random(&[2, 3])?), &["square", "[2, 3]"]);
        }
    }
    linalg::cholesky(&matrix(&[[1., f64::NAN], [0., 1.]])?).map(drop)
}

#[test]
fn sizes_that_do_not_fit_are_named() -> Result<()> {
    let a = hidden(&identity(3)?)?;
    fails(linalg::solve(&a, &random(&[4, 2])?), &["[2, 2, 3, 3]", "[4, 2]", "3 rows"]);
    fails(linalg::solve(&a, &random(&[3, 3, 1])?), &["must broadcast"]);
    fails(linalg::solve(&a, &tealight::randn(3)?), &["F64", "F32"]);
    fails(linalg::lstsq(&a, &(random(&[3])? / 0.)?), &["right side of lstsq", "inf"]);
    fails(fft::rfft(&random(&[2, 0])?), &["[2, 0]", "at least one"]);
    fails(fft::irfft(&a, &random(&[3])?, 4), &["[2, 2, 3, 3]", "[3]"]);
    fails(fft::irfft(&a, &a, 0), &["at least 1"]);
    fails(fft::irfft(&a, &a, usize::MAX), &["limit"]);

    let (mean, lopsided) = (random(&[2])?, hidden(&matrix(&[[1., 0.5], [0., 1.]])?)?);
    fails(MultivariateNormal::new(&mean, &lopsided), &[PLACE, "not symmetric"]);
    fails(MultivariateNormal::from_scale_tril(&mean, &lopsided), &[PLACE, "not lower triangular"]);
    fails(MultivariateNormal::from_scale_tril(&mean, &identity(2)?.neg()?), &["-1", "positive"]);
    fails(MultivariateNormal::new(&mean, &a), &["[2]", "3 by 3"]);
    fails(
        MultivariateNormal::new(&mean, &identity(2)?)?.log_prob(&random(&[1])?),
        &["[1]", "2 by 2"],
    );
    Ok(())
}
