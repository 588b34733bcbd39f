//! Every kernel against its formula in f64, at each level that the machine has and on 1 and 3 threads.

use allocation_counter::measure;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::sync::Mutex;
use tealight_kernels::dense::{self, Matrix, Prepared};
use tealight_kernels::loss::{Pointwise, cross_entropy};
use tealight_kernels::{self as kernels, Activation, Dropout, Level, Update};

/// Nothing, one, primes, and one past a tile or vector of each level.
const SIZES: [usize; 10] = [0, 1, 2, 5, 7, 9, 16, 17, 37, 65];

fn at_every_level(test: impl Fn()) {
    // The level belongs to the process, so tests take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    for level in Level::available() {
        for threads in [1, 3] {
            println!("{level:?} on {threads} threads");
            kernels::set_level(level);
            kernels::set_num_threads(threads);
            test();
        }
    }
}

/// Middling work is shared between threads only after large work, such as this.
fn wake_helpers() {
    let (zeros, len) = (vec![0.; 1 << 16], 256);
    let square = Matrix::new(&zeros, len, len);
    dense::input_gradient(square, square, &[], &mut zeros.clone());
}

fn random(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(-2.0..2.0)).collect()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len());
    for (i, (&a, e)) in actual.iter().zip(expected).enumerate() {
        let a = f64::from(a);
        let near = e.is_finite() && (a - e).abs() <= tolerance * (1. + e.abs());
        assert!(near || a == e || a.is_nan() && e.is_nan(), "at {i}: {a} is not {e}");
    }
}

fn sum(terms: impl Iterator<Item = f32>) -> f64 {
    terms.map(f64::from).sum()
}

/// The expected `[rows, cols]` matrix, row after row.
fn table(rows: usize, cols: usize, cell: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..rows * cols).map(|i| cell(i / cols, i % cols)).collect()
}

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
            check(z.clone(), &|y| dense::forward(xm, wm, &b, false, y));
            let relu = z.iter().map(|&z| if z <= 0. { 0. } else { z });
            check(relu.collect(), &|y| dense::forward(xm, wm, &b, true, y));
            check(dx.clone(), &|out| dense::input_gradient(dym, wm, &[], out));
            let gated = dx.iter().zip(&x).map(|(&dx, &x)| if x <= 0. { 0. } else { dx });
            check(gated.collect(), &|out| dense::input_gradient(dym, wm, &x, out));
            check(dw.clone(), &|out| dense::weight_gradient(dym, xm, out));
            check(db.clone(), &|out| dense::bias_gradient(&dy, out));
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
    // Long enough that each thread's part is cut again.
    check_dense(&[(1601, 29, 37), (29, 37, 1601)], |_| {});
    // A weight that is large beside its batch is cut between its outputs.
    check_dense(&[(129, 259, 129)], |_| {});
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
fn dense_layers_of_every_height() {
    // The last shape's gradient is packed, in stretches that are short enough for low tiles.
    let shapes: Vec<_> =
        (1..=31).flat_map(|n| [(n, 17, 18), (n, 67, 18), (61, 9, 70 + n)]).collect();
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
fn a_warm_product_allocates_nothing_when_its_zeros_come_or_go() {
    let (n, i, o) = (47, 139, 125);
    let (full, none, w) = (random(n * i, 1), vec![0.; n * i], random(o * i, 2));
    let products = |a: &[f32], out: &mut [f32]| {
        dense::forward(Matrix::new(a, n, i), Matrix::new(&w, o, i), &[], false, &mut out[..n * o]);
        dense::weight_gradient(Matrix::new(a, n, i), Matrix::new(&w[..n * o], n, o), out);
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
            dense::forward(Matrix::new(&x, n, i), w, &b, false, &mut all);
            let prepared = Prepared::new(w);
            for (x, expected) in x.chunks(i).zip(all.chunks(o)).step_by(3) {
                dense::forward(Matrix::new(x, 1, i), prepared.matrix(), &b, false, &mut one);
                assert_eq!(one, expected);
            }
        });
    }
}

fn sigmoid(z: f64) -> f64 {
    1. / (1. + (-z).exp())
}

fn softplus(z: f64) -> f64 {
    z.max(0.) + (-z.abs()).exp().ln_1p()
}

type Formula = fn(f64) -> f64;

const ACTIVATIONS: [(Activation, Formula); 8] = [
    (Activation::Relu, |z| if z <= 0. { 0. } else { z }),
    (Activation::LeakyRelu(0.25), |z| if z <= 0. { z / 4. } else { z }),
    (Activation::Elu(2.), |z| if z <= 0. { 2. * z.exp_m1() } else { z }),
    (Activation::Tanh, f64::tanh),
    (Activation::Sigmoid, sigmoid),
    (Activation::Silu, |z| z * sigmoid(z)),
    (Activation::Gelu, |z| z * libm::erfc(-z / 2f64.sqrt()) / 2.),
    (Activation::Softplus, softplus),
];

fn slope(f: impl Fn(f64) -> f64, z: f64) -> f64 {
    (f(z + 1e-6) - f(z - 1e-6)) / 2e-6
}

#[test]
fn activations_and_their_slopes() {
    at_every_level(|| {
        for (activation, f) in ACTIVATIONS {
            for (len, scale) in SIZES.into_iter().flat_map(|n| [1e-2, 3., 50., 5e3].map(|s| (n, s)))
            {
                let z: Vec<f32> = random(len, 5).iter().map(|z| z * scale).collect();
                let (mut y, mut grad) = (vec![0.; len], vec![2.; len]);
                activation.forward(&z, &mut y);
                activation.backward(&z, &mut grad);
                assert_close(&y, z.iter().map(|&z| f(z.into())), 1e-6);
                assert_close(&grad, z.iter().map(|&z| 2. * slope(f, z.into())), 5e-6);
            }
            let z = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0., f32::MAX, f32::MIN / 2.];
            let mut y = [0.; 6];
            activation.forward(&z, &mut y);
            assert_close(&y, z.map(|z| f(z.into())), 1e-6);
        }
    });
}

#[test]
fn pointwise_losses_and_their_gradients() {
    type Loss = fn(f64, f64) -> f64;
    let losses: [(Pointwise, Loss); 4] = [
        (Pointwise::Mse, |z, y| (z - y).powi(2)),
        (Pointwise::L1, |z, y| (z - y).abs()),
        (Pointwise::Huber, |z, y| {
            if (z - y).abs() < 1. { (z - y).powi(2) / 2. } else { (z - y).abs() - 0.5 }
        }),
        (Pointwise::BceWithLogits, |z, y| softplus(z) - z * y),
    ];
    at_every_level(|| {
        for ((loss, f), len) in losses.into_iter().flat_map(|l| [1, 7, 17, 1031].map(|n| (l, n))) {
            let (mut z, y, mut grad) = (random(len, 6), random(len, 7), vec![0.; len]);
            let pairs = z.iter().zip(&y).map(|(&z, &y)| (f64::from(z), f64::from(y)));
            let mean = pairs.clone().map(|(z, y)| f(z, y)).sum::<f64>() / len as f64;
            assert_close(&[loss.mean(&z, &y, &mut grad)], [mean], 1e-6);
            let unscaled: Vec<f32> = grad.iter().map(|g| g * len as f32).collect();
            assert_close(&unscaled, pairs.map(|(z, y)| slope(|z| f(z, y), z)), 1e-6);
            z[len / 2] = f32::NAN;
            assert!(loss.mean(&z, &y, &mut grad).is_nan());
        }
    });
}

#[test]
fn cross_entropy_and_its_gradient() {
    at_every_level(|| {
        for (rows, classes, scale) in [
            (1, 1, 1.),
            (4, 2, 1.),
            (7, 17, 5e3),
            (1031, 5, 0.1),
            (3, 131, 9.),
            (17, 3, 5e3),
            (33, 4, 9.),
            (9, 8, 1.),
            (19, 16, 9.),
        ] {
            let mut z: Vec<f32> = random(rows * classes, 8).iter().map(|z| z * scale).collect();
            let labels: Vec<u32> = (0..rows).map(|row| (row * 7 % classes) as u32).collect();
            let log_p = table(rows, classes, |r, c| {
                let row = z[r * classes..][..classes].iter().map(|&z| f64::from(z));
                let max = row.clone().fold(f64::MIN, f64::max);
                f64::from(z[r * classes + c]) - max - row.map(|z| (z - max).exp()).sum::<f64>().ln()
            });
            let total: f64 = (0..rows).map(|r| -log_p[r * classes + labels[r] as usize]).sum();
            let mut grad = vec![0.; z.len()];
            assert_close(&[cross_entropy(&z, &labels, &mut grad)], [total / rows as f64], 1e-6);
            let unscaled: Vec<f32> = grad.iter().map(|g| g * rows as f32).collect();
            let expected = |r: usize, c: usize| {
                log_p[r * classes + c].exp() - f64::from(labels[r] == c as u32)
            };
            assert_close(&unscaled, table(rows, classes, expected), 1e-6);
            for bad in [f32::NAN, f32::INFINITY] {
                z[classes - 1] = bad;
                assert!(cross_entropy(&z, &labels, &mut grad).is_nan());
            }
        }
    });
}

#[test]
fn updates_follow_their_formulas() {
    type Rule = fn(f64, f64, f64, f64) -> [f64; 3];
    let rules: [(Update, Rule); 3] = [
        (
            Update::Sgd { lr: 0.1, momentum: 0.9, nesterov: true, weight_decay: 0.01 },
            |w, g, m, v| {
                let g = g + 0.01 * w;
                [w - 0.1 * (g + 0.9 * (0.9 * m + g)), 0.9 * m + g, v]
            },
        ),
        (
            Update::Adam {
                step_size: 0.1,
                rates: (0.1, 0.01),
                eps: 0.001,
                weight_decay: 0.,
                shrink: 0.99,
            },
            |w, g, m, v| {
                let (m, v) = (0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g);
                [0.99 * w - 0.1 * m / (v.sqrt() + 0.001), m, v]
            },
        ),
        (
            Update::RmsProp { lr: 0.1, rate: 0.01, eps: 0.001, momentum: 0.5, weight_decay: 0. },
            |w, g, v, m| {
                let v = 0.99 * v + 0.01 * g * g;
                let m = 0.5 * m + g / (v.sqrt() + 0.001);
                [w - 0.1 * m, v, m]
            },
        ),
    ];
    at_every_level(|| {
        for ((update, rule), len) in
            rules.into_iter().flat_map(|r| [0, 1, 17, 70_001].map(|n| (r, n)))
        {
            let (mut w, g) = (random(len, 9), random(len, 10));
            let mut state: Vec<f32> = random(2 * len, 11).iter().map(|s| s.abs()).collect();
            let expected: Vec<_> = (0..len)
                .map(|i| rule(w[i].into(), g[i].into(), state[i].into(), state[len + i].into()))
                .collect();
            wake_helpers();
            update.apply(&mut w, &g, &mut state);
            for (slot, actual) in [&w[..], &state[..len], &state[len..]].into_iter().enumerate() {
                assert_close(actual, expected.iter().map(|e| e[slot]), 1e-5);
            }
        }
    });
}

#[test]
fn an_update_divides_to_the_last_bits_and_by_zero_and_infinity() {
    // With these settings, a weight of zero becomes `mean / √square`.
    let update =
        Update::Adam { step_size: -1., rates: (0., 0.), eps: 0., weight_decay: 0., shrink: 1. };
    let squares = random(999, 15).into_iter().map(|power| 10f32.powf(15. * power));
    let squares: Vec<f32> = squares.chain([0., f32::NAN]).collect();
    let (len, means) = (squares.len(), random(squares.len(), 16));
    let quotients = means.iter().zip(&squares).map(|(mean, square)| mean / square.sqrt());
    at_every_level(|| {
        let mut weights = vec![0.; len];
        update.apply(&mut weights, &vec![0.; len], &mut [&means[..], &squares].concat());
        for (&actual, exact) in weights.iter().zip(quotients.clone()) {
            let near = (actual / exact - 1.).abs() <= 2. * f32::EPSILON;
            assert!(
                near || actual == exact || actual.is_nan() && exact.is_nan(),
                "{actual} is not {exact}"
            );
        }
        // A gradient whose square overflows moves nothing, as in PyTorch.
        let update = Update::RmsProp { lr: 1., rate: 0.5, eps: 0., momentum: 0., weight_decay: 0. };
        let mut weight = [1.];
        update.apply(&mut weight, &[1e30], &mut [0.; 2]);
        assert_eq!(weight, [1.]);
    });
}

#[test]
fn decaying_state_never_becomes_denormal() {
    at_every_level(|| {
        let update = Update::Sgd { lr: 0.1, momentum: 0.5, nesterov: false, weight_decay: 0. };
        let mut state = [1.];
        for _ in 0..200 {
            update.apply(&mut [1.], &[0.], &mut state);
            assert!(!state[0].is_subnormal());
        }
        assert_eq!(state, [0.]);
    });
}

#[test]
fn slice_kernels() {
    at_every_level(|| {
        for len in SIZES.into_iter().chain([131]) {
            let (x, mut y) = (random(len, 12), random(len, 13));
            assert_close(
                &[kernels::dot(&x, &y)],
                [sum(x.iter().zip(&y).map(|(x, y)| x * y))],
                1e-5,
            );
            let expected: Vec<f64> =
                x.iter().zip(&y).map(|(x, y)| f64::from(y + 0.5 * x)).collect();
            kernels::add_scaled(&mut y, 0.5, &x);
            assert_close(&y, expected, 1e-6);
            assert_eq!(kernels::first_non_finite(&y), None);
            y.push(f32::NEG_INFINITY);
            assert_eq!(kernels::first_non_finite(&y), Some(len));
        }
    });
}

#[test]
fn dropout_masks_have_the_rate_and_are_independent() {
    let mask = |rate, key| {
        let mut values = vec![1.; 40_001];
        Dropout { rate, key }.apply(&mut values);
        values
    };
    at_every_level(|| {
        let (a, b) = (mask(0.2, 1), mask(0.2, 2));
        assert!(a.iter().all(|v| [0., 1.25].contains(v)));
        let both = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).filter(|(a, b)| *a + *b == 0.).count() as f32 / 4e4
        };
        assert_close(
            &[both(&a, &a), both(&a, &b), both(&a, &a[1..]), both(&a, &a[128..])],
            [0.2, 0.04, 0.04, 0.04],
            0.005,
        );
        assert!(mask(0., 3).iter().all(|&v| v == 1.) && mask(1., 3).iter().all(|&v| v == 0.));
    });
}
