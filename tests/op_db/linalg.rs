//! The entries of the feature `linalg`.
#![allow(non_snake_case, reason = "PyTorch names a parameter UPLO")]

use crate::sample::only;
use tealight::{fft, linalg, prelude::*};

entries! {
    "linalg.solve"(a, b) => linalg::solve(&a, &b);
    "linalg.solve_triangular"(a, b, upper: bool, left: bool, unitriangular = false) =>
        turned(!left, &linalg::solve_triangular(&turned(!left, &a)?, &turned(!left, &b)?, upper == left)?);
    "linalg.cholesky cholesky"(a, upper: bool = false) => turned(upper, &linalg::cholesky(&turned(upper, &a)?)?);
    "linalg.inv"(a) => linalg::inv(&a);
    "linalg.slogdet"(a) => linalg::slogdet(&a);
    "linalg.qr"(a) => linalg::qr(&a);
    "linalg.eigh"(a, UPLO: String) => linalg::eigh(&turned(UPLO == "U", &a)?).and_then(unique_eigh);
    "linalg.svd"(a, full_matrices: bool) => only(!full_matrices || a.dim(-1)? == a.dim(-2)?).and(linalg::svd(&a)).and_then(unique_svd);
    "linalg.lstsq"(a, b, driver: String) => lstsq(&a, &b, &driver);
    "fft.rfft"(x, n: Option<i64>, dim: i64 = -1, norm: String = "backward") => rfft(&x.transpose(dim, -1)?, n, &norm, dim);
    "fft.irfft"(x, n: Option<usize>, dim: i64 = -1, norm: String = "backward") => irfft(&x.transpose(dim, -1)?, n, &norm)?.transpose(dim, -1);
}

/// The other triangle, or the other side, is a transpose away.
fn turned(is_turned: bool, x: &Tensor) -> Result<Tensor> {
    if is_turned { x.t() } else { Ok(x.clone()) }
}

/// What a transform of `n` numbers is divided by, beyond the default.
fn scale(norm: &str, n: usize) -> Result<f64> {
    only(norm != "forward").map(|()| if norm == "ortho" { (n as f64).sqrt() } else { 1. })
}

fn irfft(x: &Tensor, n: Option<usize>, norm: &str) -> Result<Tensor> {
    let n = n.unwrap_or(2 * x.dim(-1)? - 2);
    fft::irfft(x, &x.zeros_like()?, n)? * scale(norm, n)?
}

// The rest also repeat what `record.py` does to the outputs.

fn rfft(x: &Tensor, n: Option<i64>, norm: &str, dim: i64) -> Result<(Tensor, Tensor)> {
    let x = F::pad(x, &[0, n.map_or(0, |n| n - x.dims()[x.rank() - 1] as i64)])?;
    let (re, im) = fft::rfft(&(&x / scale(norm, x.dim(-1)?)?)?)?;
    Ok((re.transpose(dim, -1)?, im.transpose(dim, -1)?))
}

fn unique_eigh((values, vectors): (Tensor, Tensor)) -> Result<Vec<Tensor>> {
    let cosine = (&vectors * values.cos()?.unsqueeze(-2)?)?.matmul(&vectors.t()?)?;
    Ok(vec![values, vectors.sqr()?, cosine])
}

fn unique_svd((u, s, vt): (Tensor, Tensor, Tensor)) -> Result<Vec<Tensor>> {
    Ok(vec![u.sqr()?, s, vt.sqr()?, u.matmul(&vt)?])
}

fn lstsq(a: &Tensor, b: &Tensor, driver: &str) -> Result<Vec<Tensor>> {
    let all = <[_; 4]>::from(linalg::lstsq(a, b)?);
    Ok(all[..if driver == "gelsd" { 4 } else { 1 }].to_vec())
}
