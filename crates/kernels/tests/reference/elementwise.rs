//! Activations, losses, updates and the other kernels that pass once over their slices.

use crate::{SIZES, assert_close, at_every_level, random, sum, table, wake_helpers};
use tealight_kernels::loss::{Pointwise, cross_entropy};
use tealight_kernels::{self as kernels, Activation, Adam, Dropout, Update};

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
                kernels::activation::forward(activation, &z, &mut y);
                let read = if activation.reads_output() { &y } else { &z };
                kernels::activation::backward(activation, read, &mut grad);
                assert_close(&y, z.iter().map(|&z| f(z.into())), 1e-6);
                assert_close(&grad, z.iter().map(|&z| 2. * slope(f, z.into())), 5e-6);
            }
            let z = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0., f32::MAX, f32::MIN / 2.];
            let mut y = [0.; 6];
            kernels::activation::forward(activation, &z, &mut y);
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

const ADAM: Adam =
    Adam { step_size: 0.1, rates: (0.1, 0.01), eps: 0.001, weight_decay: 0., shrink: 1. };

#[test]
fn updates_follow_their_formulas() {
    const LENGTHS: [usize; 6] = [0, 1, 17, 48, 527, 70_001];
    type Rule = fn(f64, f64, f64, f64) -> [f64; 3];
    let rules: [(Update, Rule); 5] = [
        (
            Update::Sgd { lr: 0.1, momentum: 0.9, nesterov: true, weight_decay: 0.01 },
            |w, g, m, v| {
                let g = g + 0.01 * w;
                [w - 0.1 * (g + 0.9 * (0.9 * m + g)), 0.9 * m + g, v]
            },
        ),
        (Update::Adam(ADAM), |w, g, m, v| {
            let (m, v) = (0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g);
            [w - 0.1 * m / (v.sqrt() + 0.001), m, v]
        }),
        (Update::Adam(Adam { weight_decay: 0.01, shrink: 0.99, ..ADAM }), |w, g, m, v| {
            let g = g + 0.01 * w;
            let (m, v) = (0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g);
            [0.99 * w - 0.1 * m / (v.sqrt() + 0.001), m, v]
        }),
        (
            Update::RmsProp { lr: 0.1, rate: 0.01, eps: 0.001, momentum: 0.5, weight_decay: 0. },
            |w, g, v, m| {
                let v = 0.99 * v + 0.01 * g * g;
                let m = 0.5 * m + g / (v.sqrt() + 0.001);
                [w - 0.1 * m, v, m]
            },
        ),
        (Update::Adadelta { lr: 0.5, rate: 0.1, eps: 0.001, weight_decay: 0. }, |w, g, v, u| {
            let v = 0.9 * v + 0.1 * g * g;
            let step = (u + 0.001).sqrt() / (v + 0.001).sqrt() * g;
            [w - 0.5 * step, v, 0.9 * u + 0.1 * step * step]
        }),
    ];
    at_every_level(|| {
        for ((update, rule), len) in rules.into_iter().flat_map(|r| LENGTHS.map(|n| (r, n))) {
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
fn an_update_divides_exactly_and_by_zero_and_infinity() {
    // With these settings, a weight of zero becomes `mean / √square`.
    let update = Update::Adam(Adam { step_size: -1., rates: (0., 0.), eps: 0., ..ADAM });
    let squares = random(999, 15).into_iter().map(|power| 10f32.powf(15. * power));
    let squares: Vec<f32> = squares.chain([0., f32::NAN]).collect();
    let (len, means) = (squares.len(), random(squares.len(), 16));
    let quotients = means.iter().zip(&squares).map(|(mean, square)| mean / square.sqrt());
    at_every_level(|| {
        let mut weights = vec![0.; len];
        update.apply(&mut weights, &vec![0.; len], &mut [&means[..], &squares].concat());
        for (&actual, exact) in weights.iter().zip(quotients.clone()) {
            assert!(
                actual == exact || actual.is_nan() && exact.is_nan(),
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
fn an_infinite_weight_stays_so_without_a_penalty() {
    let sgd = Update::Sgd { lr: 0.1, momentum: 0.5, nesterov: false, weight_decay: 0. };
    let rms = Update::RmsProp { lr: 0.1, rate: 0.5, eps: 0.1, momentum: 0., weight_decay: 0. };
    at_every_level(|| {
        for rule in [sgd, rms, Update::Adam(ADAM)] {
            let mut weight = [f32::NEG_INFINITY];
            rule.apply(&mut weight, &[0.], &mut [0.; 2]);
            assert_eq!(weight, [f32::NEG_INFINITY], "{rule:?}");
        }
    });
}

#[test]
fn decaying_state_never_becomes_denormal() {
    let sgd = Update::Sgd { lr: 0.1, momentum: 0.5, nesterov: false, weight_decay: 0. };
    let adam = Update::Adam(Adam { rates: (0.5, 0.5), ..ADAM });
    at_every_level(|| {
        for (rule, buffers) in [(sgd, 1), (adam, 2)] {
            let mut state =
                Vec::from_iter((0..100).map(|power| 0.5f32.powi(power))).repeat(buffers);
            for count in 1..200 {
                rule.apply(&mut [1.; 100], &[0.; 100], &mut state);
                assert!(!state.iter().any(|number| number.is_subnormal()), "at step {count}");
            }
            assert!(state.iter().all(|&number| number == 0.));
        }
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
