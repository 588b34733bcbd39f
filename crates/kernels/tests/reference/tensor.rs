//! Softmax, and the kernels that read whole tensors through their strides.

use crate::{SIZES, assert_close, at_every_level, random, sum, table};
use tealight_kernels::softmax::{log_softmax, softmax};
use tealight_kernels::tensor::{Binary, Reduce, Strided, Unary, add_into, zip};

#[test]
fn the_exponential_over_its_whole_range() {
    let x =
        Vec::from_iter((-440..=360).map(|i| i as f32 / 4.).chain([f32::NAN, f32::MAX, f32::MIN]));
    at_every_level(|| {
        let mut y = vec![0.; x.len()];
        Unary::Exp.apply(&x, &mut y);
        for (&x, y) in x.iter().zip(y) {
            let exact = f64::from(x).exp() as f32;
            let near = (y - exact).abs() <= 4e-7 * exact + 2e-45;
            assert!(near || y == exact || y.is_nan() && x.is_nan(), "e^{x} is {exact}, not {y}");
        }
    });
}

#[test]
fn softmax_and_its_logarithm() {
    at_every_level(|| {
        for (rows, width) in SIZES.into_iter().flat_map(|rows| SIZES.map(|width| (rows, width))) {
            let z = Vec::from_iter(random(rows * width, 1).iter().map(|z| z * 10. + 100.));
            let total = |row: usize| {
                z[row * width..][..width].iter().map(|&z| f64::from(z).exp()).sum::<f64>()
            };
            let logs =
                table(rows, width, |row, col| f64::from(z[row * width + col]) - total(row).ln());
            let mut y = vec![f32::NAN; z.len()];
            softmax(&z, width, &mut y);
            assert_close(&y, logs.iter().map(|log| log.exp()), 1e-6);
            log_softmax(&z, width, &mut y);
            assert_close(&y, logs, 1e-6);
        }
    });
}

#[test]
fn strides_in_maps_copies_sums_and_additions() {
    for (rows, cols) in [(1, 1), (5, 37), (65, 17), (3, 1100), (301, 259)] {
        let (a, b, dims) = (random(2 * rows * cols + 1, 1), random(rows * cols, 2), [rows, cols]);
        let b = Strided { data: &b, dims: &dims, strides: &[cols, 1] };
        for strides in [[cols, 1], [1, rows], [cols + 1, 1], [2 * cols, 2], [0, 1], [1, 0]] {
            let x = Strided { data: &a, dims: &dims, strides: &strides };
            let at = |row: usize, col: usize| a[row * strides[0] + col * strides[1]];
            let totals =
                table(rows, cols, |row, col| f64::from(at(row, col) + b.data[row * cols + col]));
            let down = table(1, cols, |_, col| sum((0..rows).map(|row| at(row, col))));
            let across = table(rows, 1, |row, _| {
                (0..cols).map(|col| at(row, col)).fold(f32::MIN, f32::max).into()
            });
            at_every_level(|| {
                assert_close(
                    &x.contiguous(),
                    table(rows, cols, |row, col| at(row, col).into()),
                    0.,
                );
                assert_close(
                    &zip(b, x, &|b, x, y| Binary::Add.apply(b, x, y)).values,
                    totals.clone(),
                    0.,
                );
                assert_close(&Reduce::Sum.over(x, &[0]).values, down.clone(), 1e-5);
                assert_close(&Reduce::Max.over(x, &[1]).values, across.clone(), 0.);
                let mut sums = b.data.to_vec();
                add_into(&mut sums, b.strides, x);
                assert_close(&sums, totals.clone(), 0.);
            });
        }
    }
}
