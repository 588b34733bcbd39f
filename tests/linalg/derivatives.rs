//! First and second derivatives against finite differences.

use crate::{assert_close, identity, matrix, positive, random};
use tealight::autograd::{gradcheck, gradient};
use tealight::{fft, linalg, manual_seed, prelude::*};

/// One number, in which each of the outputs' has a weight of its own.
fn probe(outputs: &[Tensor]) -> Result<Tensor> {
    let all = outputs.iter().map(Tensor::flatten_all).collect::<Result<Vec<_>>>()?;
    let all = Tensor::cat(&all, 0)?;
    (Tensor::arange(0., all.elem_count() as f64, &Device::Cpu)?.cos()? * all.sin()?)?.sum_all()
}

#[track_caller]
fn check(shapes: &[&[usize]], function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>>) {
    manual_seed(0);
    let inputs = Vec::from_iter(shapes.iter().map(|dims| random(dims).unwrap()));
    let slopes = |x: &[Tensor]| {
        let loss = probe(&function(x)?)?;
        probe(&x.iter().map(|x| gradient(&loss, x)).collect::<Result<Vec<_>>>()?)
    };
    gradcheck(|x| probe(&function(x)?), &inputs).expect("the first derivative");
    gradcheck(slopes, &inputs).expect("the second derivative");
}

/// Near a singular matrix, finite differences say little.
fn sound(a: &Tensor) -> Result<Tensor> {
    a + identity(4)?.i((..a.dim(-2)?, ..a.dim(-1)?))? * 4.
}

#[test]
fn solutions() {
    for (a, b) in
        [(&[2, 3, 3][..], &[2, 3][..]), (&[3, 3], &[2, 3, 2]), (&[2, 1, 3, 3], &[2, 3, 1])]
    {
        check(&[a, b], |x| Ok(vec![linalg::solve(&sound(&x[0])?, &x[1])?]));
    }
    for upper in [false, true] {
        check(&[&[2, 3, 3], &[3, 2]], |x| {
            Ok(vec![linalg::solve_triangular(&sound(&x[0])?, &x[1], upper)?])
        });
    }
    check(&[&[2, 3, 3]], |x| Ok(vec![linalg::inv(&sound(&x[0])?)?]));
    check(&[&[2, 3, 3]], |x| Ok(vec![linalg::slogdet(&x[0])?.1]));
}

#[test]
fn factors() {
    check(&[&[2, 3, 3]], |x| Ok(vec![linalg::cholesky(&positive(&x[0])?)?]));
    check(&[&[2, 3, 3]], |x| {
        let (values, vectors) = linalg::eigh(&(&x[0] + x[0].t()?)?)?;
        Ok(vec![values, vectors.sqr()?])
    });
    for dims in [[2, 3, 3], [2, 4, 2], [2, 2, 4]] {
        check(&[&dims], |x| linalg::qr(&x[0]).map(|(q, r)| vec![q, r]));
        check(&[&dims], |x| {
            let (u, s, vt) = linalg::svd(&x[0])?;
            Ok(vec![u.sqr()?, s, vt.sqr()?, u.matmul(&vt)?])
        });
        check(&[&dims, &[2, dims[1], 2]], |x| {
            let (solution, residuals, ..) = linalg::lstsq(&sound(&x[0])?, &x[1])?;
            Ok(vec![solution, residuals])
        });
    }
    // A rank of 2 stays so when its factors move.
    check(&[&[4, 2], &[2, 3], &[4]], |x| {
        Ok(vec![linalg::lstsq(&(sound(&x[0])?.matmul(&sound(&x[1])?)? / 8.)?, &x[2])?.0])
    });
}

#[test]
fn spectra() {
    for n in [1, 2, 5, 6] {
        check(&[&[2, n]], |x| fft::rfft(&x[0]).map(|(re, im)| vec![re, im]));
        check(&[&[2, 3], &[2, 3]], |x| Ok(vec![fft::irfft(&x[0], &x[1], n)?]));
    }
}

#[test]
fn equal_values_and_zeros_leave_the_gradient_of_the_values_finite() -> Result<()> {
    let a = identity(3)?.with_grad()?;
    assert_close(&gradient(&linalg::eigh(&a)?.0, &a)?, &a);
    let a = matrix(&[[2., 0., 0.], [0., 2., 0.], [0., 0., 0.], [0., 0., 0.]])?.with_grad()?;
    assert_close(&gradient(&linalg::svd(&a)?.1.sqr()?, &a)?, &(&a * 2.)?);
    Ok(())
}
