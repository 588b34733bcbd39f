//! The public product: any strides, accumulation and batches.

use crate::{assert_close, at_every_level, random, sum, table, wake_helpers};
use std::panic::catch_unwind;
use tealight_kernels::matmul::{Matrix, product, stack};

/// By rows, by columns, with gaps, overlapping, repeated, and with no unit stride at all.
fn layouts(rows: usize, cols: usize) -> [(usize, usize); 9] {
    let (down, across) = (cols + 3, rows + 2);
    [(cols, 1), (1, rows), (down, 1), (1, across), (1, 1), (0, 1), (1, 0), (0, 0), (2 * down, 2)]
}

/// No longer than the matrix needs, so that valgrind sees a read past its end.
fn numbers(rows: usize, cols: usize, (down, across): (usize, usize), seed: u64) -> Vec<f32> {
    random(if rows * cols == 0 { 0 } else { (rows - 1) * down + (cols - 1) * across + 1 }, seed)
}

#[test]
fn products_of_any_strides_overwrite_or_accumulate() {
    let empty = [(0, 3, 2), (3, 0, 2), (3, 2, 0), (70, 0, 5), (20, 0, 70)];
    let others =
        [(1, 1, 1), (5, 7, 6), (1, 30, 19), (19, 30, 3), (70, 9, 5), (7, 530, 9), (25, 70, 65)];
    for (m, k, n) in empty.into_iter().chain(others) {
        for (sa, sb) in layouts(m, k).into_iter().flat_map(|a| layouts(k, n).map(|b| (a, b))) {
            let (mut a, b, old) = (numbers(m, k, sa, 1), numbers(k, n, sb, 2), random(m * n, 3));
            if n > 64 {
                // Enough zeros to skip.
                a.iter_mut().filter(|a| **a < 1.8).for_each(|a| *a = 0.);
            }
            let term =
                |r: usize, t: usize, c: usize| a[r * sa.0 + t * sa.1] * b[t * sb.0 + c * sb.1];
            let expected = table(m, n, |r, c| sum((0..k).map(|t| term(r, t, c))));
            let (a, b) = (Matrix::strided(&a, m, k, sa), Matrix::strided(&b, k, n, sb));
            at_every_level(|| {
                let (mut fresh, mut kept) = (vec![f32::NAN; m * n], old.clone());
                product(a, b, &mut fresh, false);
                product(a, b, &mut kept, true);
                assert_close(&fresh, expected.clone(), 2e-4);
                assert_close(
                    &kept,
                    expected.iter().zip(&old).map(|(e, &o)| e + f64::from(o)),
                    2e-4,
                );
            });
        }
    }
}

#[test]
fn a_stride_that_is_never_taken_may_be_any_number() {
    let (row, mut c) = (Matrix::strided(&[1., 2., 3., 4.], 1, 2, (usize::MAX, 2)), [0.]);
    product(row, row.t(), &mut c, false);
    assert_eq!(c, [10.]);
    let none = Matrix::strided(&[], 1, 0, (usize::MAX, usize::MAX));
    product(none, none.t(), &mut c, false);
    assert_eq!(c, [0.]);
}

#[test]
fn batches_of_products() {
    // Many small ones are shared by batch, and a few large ones each by itself.
    let empty = [(0, 2, 2, 2), (3, 0, 2, 2), (3, 2, 0, 2), (3, 2, 2, 0)];
    for (count, m, k, n) in
        empty.into_iter().chain([(5, 3, 4, 2), (67, 17, 33, 31), (2, 130, 99, 90)])
    {
        let (a, b) = (random(count * m * k, 1), random(count * k * n, 2));
        let operands = |i: usize| {
            let a = Matrix::strided(&a[i * m * k..], m, k, (k, 1));
            (a, Matrix::strided(&b[i * k * n..], k, n, (1, k)))
        };
        let term = |r: usize, t: usize, c: usize| a[r * k + t] * b[(r / m * n + c) * k + t];
        let expected = table(count * m, n, |r, c| sum((0..k).map(|t| term(r, t, c))));
        at_every_level(|| {
            wake_helpers();
            assert_close(&stack(count, &operands), expected.clone(), 2e-4);
        });
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "catches panics")]
fn wrong_lengths_panic() {
    fn ones(rows: usize, cols: usize) -> Matrix<'static> {
        Matrix::strided(&[1.], rows, cols, (0, 0))
    }
    let mistakes: [fn(); 7] = [
        || _ = Matrix::strided(&[0.; 7], 2, 3, (5, 1)),
        || _ = Matrix::strided(&[0.; 7], 3, 1, (usize::MAX / 2 + 1, 1)),
        || _ = Matrix::strided(&[], 1, 1, (0, 0)),
        || _ = ones(usize::MAX, 2),
        || product(ones(2, 3), ones(2, 2), &mut [0.; 4], false),
        || product(ones(2, 2), ones(2, 2), &mut [0.; 5], false),
        || _ = stack(2, &|i| (ones(1 + i, 2), ones(2, 2 - i))),
    ];
    for (index, mistake) in mistakes.into_iter().enumerate() {
        assert!(catch_unwind(mistake).is_err(), "mistake {index} went through");
    }
}
