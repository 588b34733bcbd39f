//! A dense layer's three products, and its bias's gradient.

use crate::{
    SIZES, assert_close, at_every_level, forward, input_gradient, random, sum, table, wake_helpers,
};
use allocation_counter::measure;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tealight_kernels as kernels;
use tealight_kernels::dense::{self, Matrix, Prepared, Room};

/// `edit` gets the input, the weight and the output's gradient.
fn check_dense(shapes: &[(usize, usize, usize)], edit: impl Fn([&mut [f32]; 3])) {
    for &(n, i, o) in shapes {
        let (mut x, mut w, b, mut dy) =
            (random(n * i, 1), random(o * i, 2), random(o, 3), random(n * o, 4));
        edit([&mut x, &mut w, &mut dy]);
        let z = table(n, o, |r, c| sum((0..i).map(|k| x[r * i + k] * w[c * i + k]).chain([b[c]])));
        let dx = table(n, i, |r, c| sum((0..o).map(|k| dy[r * o + k] * w[k * i + c])));
        let dw = table(o, i, |r, c| sum((0..n).map(|k| dy[k * o + r] * x[k * i + c])));
        let db = table(1, o, |_, c| sum((0..n).map(|k| dy[k * o + c])));
        let (xm, wm, dym) = (Matrix::new(&x, n, i), Matrix::new(&w, o, i), Matrix::new(&dy, n, o));
        let check = |expected: Vec<f64>, kernel: &dyn Fn(&mut [f32])| {
            let mut out = vec![f32::NAN; expected.len()];
            if n * i * o > 1 << 20 {
                wake_helpers();
            }
            kernel(&mut out);
            assert_close(&out, expected, 2e-4);
        };
        at_every_level(|| {
            check(z.clone(), &|y| forward(xm, wm, &b, false, y));
            let relu = z.iter().map(|&z| if z <= 0. { 0. } else { z });
            check(relu.collect(), &|y| forward(xm, wm, &b, true, y));
            check(dx.clone(), &|out| input_gradient(dym, wm, &[], out));
            let gated = dx.iter().zip(&x).map(|(&dx, &x)| if x <= 0. { 0. } else { dx });
            check(gated.collect(), &|out| input_gradient(dym, wm, &x, out));
            check(dw.clone(), &|out| dense::weight_gradient(dym, xm, Room::Slice(out)));
            check(db.clone(), &|out| dense::bias_gradient(&dy, out));
            // Valgrind sees if one of these leaves a number unwritten.
            let fresh = |kernel: &dyn Fn(Room), out: &mut [f32]| {
                let mut numbers = Vec::new();
                kernel(Room::Fresh(&mut numbers));
                out.copy_from_slice(&numbers)
            };
            check(z.clone(), &|y| {
                fresh(&|y| dense::forward(xm, wm, &b, None, Room::Slice(&mut []), y), y)
            });
            check(dx.clone(), &|out| fresh(&|dx| dense::input_gradient(dym, wm, None, dx), out));
            check(dw.clone(), &|out| fresh(&|dw| dense::weight_gradient(dym, xm, dw), out));
        });
    }
}

#[test]
fn dense_layers_of_awkward_sizes() {
    let shapes = SIZES.map(|n| SIZES.map(|i| SIZES.map(|o| (n, i, o))));
    check_dense(shapes.as_flattened().as_flattened(), |_| {});
}

#[test]
fn dense_layers_that_are_blocked_packed_and_shared() {
    check_dense(
        &[(13, 521, 263), (523, 67, 71), (3, 1031, 5), (1, 64, 64), (1, 336, 5), (131, 128, 128)],
        |_| {},
    );
    // Long enough for several rounds, or for a block of its own on each thread.
    check_dense(&[(1601, 29, 37), (29, 37, 1601)], |_| {});
    // A weight that is large beside its batch is cut between its outputs.
    check_dense(&[(129, 259, 129)], |_| {});
    // Even one thread's strips of this gradient outgrow a block.
    check_dense(&[(301, 19, 907)], |_| {});
}

#[test]
fn dense_layers_that_fit_in_registers() {
    // Each height leaves another number of rows over from those that go together, and each width ends
    // a partial store in another way.
    let shapes = (1..=16).flat_map(|n| (1..=16).map(move |i| (n, i, (n + i) % 16 + 1)));
    check_dense(&Vec::from_iter(shapes), |_| {});
}

#[test]
fn a_bias_gradient_has_the_same_bits_when_its_columns_are_shared() {
    // The heights end on eight rows, four and one, and the last part is narrower than the others.
    for (n, o) in [(256, 256), (1036, 131), (8191, 17), (20_001, 3)] {
        let dy = random(n * o, 4);
        let expected = table(1, o, |_, c| sum((0..n).map(|k| dy[k * o + c])));
        at_every_level(|| {
            let (mut shared, mut alone) = (vec![f32::NAN; o], vec![f32::NAN; o]);
            wake_helpers();
            dense::bias_gradient(&dy, &mut shared);
            assert_close(&shared, expected.clone(), 2e-4);
            kernels::set_num_threads(1);
            dense::bias_gradient(&dy, &mut alone);
            assert_eq!(shared, alone);
        });
    }
}

#[test]
fn dense_layers_with_few_outputs() {
    let shapes = [1, 2, 3, 4].map(|o| [(1, 24, o), (7, 32, o), (18, 47, o)]);
    check_dense(shapes.as_flattened(), |_| {});
    check_dense(&[(1031, 521, 2)], |_| {});
}

#[test]
fn dense_layers_with_few_inputs() {
    let shapes: Vec<_> = (1..=17).map(|i| (19 + i, i, 62 + i)).collect();
    check_dense(&shapes, |_| {});
    // Several rounds, shared between threads.
    check_dense(&[(1031, 7, 331), (601, 16, 263)], |_| {});
}

#[test]
fn dense_layers_of_every_height() {
    // The last shape's gradient is in stretches that are short enough for low tiles.
    let shapes: Vec<_> =
        (1..=31).flat_map(|n| [(n, 17, 18), (n, 67, 18), (61, 9, 70 + n)]).collect();
    check_dense(&shapes, |_| {});
    // The first two have inputs enough to pack the gradient at every level. The last is read in place.
    check_dense(&[(61, 257, 71), (67, 257, 65), (67, 64, 65)], |_| {});
    // Whole tiles of the widest vectors, deep enough to take several terms a turn, with `a` either way.
    let shapes: Vec<_> = (4..=11).flat_map(|n| [(n, 63 + n, 64), (63 + n, 64, n)]).collect();
    check_dense(&shapes, |_| {});
}

#[test]
fn nan_and_infinity_spread_only_where_they_should() {
    check_dense(&[(7, 17, 9), (13, 5, 65), (5, 27, 3)], |[x, ..]| {
        [x[3], x[20], x[40]] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY]
    });
}

/// Keeps about one number in `one_in`, as ReLU does for two.
fn thin_out(values: &mut [f32], one_in: u32) {
    let mut rng = ChaCha8Rng::seed_from_u64(14);
    values.iter_mut().filter(|_| !rng.random_ratio(1, one_in)).for_each(|value| *value = 0.);
}

#[test]
fn dense_layers_with_many_zeros() {
    // Among them, the last block has each number of vectors at each level.
    let mut shapes: Vec<_> = (0..16).map(|v| (25, 257 + 9 * v, 24 + v)).collect();
    shapes.extend([(64, 64, 128), (131, 129, 127), (65, 24, 193)]);
    for one_in in [2, 9, u32::MAX] {
        check_dense(&shapes, |[x, _, dy]| [x, dy].into_iter().for_each(|v| thin_out(v, one_in)));
    }
}

#[test]
fn a_skipped_zero_still_turns_infinity_into_nan() {
    check_dense(&[(70, 128, 128), (33, 123, 125)], |[x, w, dy]| {
        thin_out(x, 9);
        thin_out(dy, 9);
        [x[3], x[3000], dy[700]] = [f32::NAN, f32::INFINITY, f32::NAN];
        [w[70], w[9000], w[15_374]] = [f32::INFINITY, f32::NAN, f32::NEG_INFINITY];
    });
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "starts a thread")]
fn a_warm_product_allocates_nothing_when_its_zeros_come_or_go() {
    let (n, i, o) = (47, 139, 125);
    let (full, none, w) = (random(n * i, 1), vec![0.; n * i], random(o * i, 2));
    let products = |a: &[f32], out: &mut [f32]| {
        forward(Matrix::new(a, n, i), Matrix::new(&w, o, i), &[], false, &mut out[..n * o]);
        dense::weight_gradient(
            Matrix::new(a, n, i),
            Matrix::new(&w[..n * o], n, o),
            Room::Slice(out),
        );
    };
    at_every_level(|| {
        for (first, later) in [(&full, &none), (&none, &full)] {
            // A new thread has no room for packing yet.
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    let mut out = vec![0.; o * i];
                    assert!(measure(|| products(first, &mut out)).count_total > 0);
                    assert_eq!(measure(|| products(later, &mut out)).count_total, 0);
                });
            });
        }
    });
}

#[test]
fn a_row_has_the_same_bits_in_any_batch_and_either_weight_layout() {
    // With zeros, the batch skips them and a single row does not. Few outputs have their own product.
    for (n, i, o, one_in) in [(70, 600, 122, 1), (70, 600, 122, 5), (523, 701, 3, 1), (7, 24, 4, 2)]
    {
        let (mut x, w, b) = (random(n * i, 1), random(o * i, 2), random(o, 3));
        thin_out(&mut x, one_in);
        at_every_level(|| {
            let (mut all, mut one, w) = (vec![0.; n * o], vec![0.; o], Matrix::new(&w, o, i));
            wake_helpers();
            forward(Matrix::new(&x, n, i), w, &b, false, &mut all);
            let prepared = Prepared::new(w);
            for (x, expected) in x.chunks(i).zip(all.chunks(o)).step_by(3) {
                forward(Matrix::new(x, 1, i), prepared.matrix(), &b, false, &mut one);
                assert_eq!(one, expected);
            }
        });
    }
}

#[test]
fn threads_that_join_one_another_leave_the_bits_of_one() {
    // Each part has several blocks and rounds, with zeros to skip or without. With more threads than
    // cores, some are held up in the middle of a part.
    let (n, i, o) = (130, 530, 330);
    for one_in in [1, 3, 5] {
        let (mut dy, w, gate) = (random(n * i, 1), random(i * o, 2), random(n * o, 3));
        thin_out(&mut dy, one_in);
        let (dy, w) = (Matrix::new(&dy, n, i), Matrix::new(&w, i, o));
        let on = |threads| {
            let mut out = vec![f32::NAN; n * o];
            kernels::set_num_threads(threads);
            input_gradient(dy, w, &gate, &mut out);
            out
        };
        at_every_level(|| {
            let alone = on(1);
            for threads in [2, 5] {
                assert_eq!(on(threads), alone, "{threads} threads");
            }
        });
    }
}
