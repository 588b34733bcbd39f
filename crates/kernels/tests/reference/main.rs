//! Every kernel against its formula in f64, at each level that the machine has and on 1 and 3 threads.
//! `TEALIGHT_SIMD` picks one level, for an emulator.

mod elementwise;
mod functions;
mod images;
mod long_sums;
mod positions;
mod products;
mod sequences;
mod slopes;
mod strides;
mod tensor;
#[cfg(target_family = "wasm")]
mod wasm;
mod weights;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::sync::Mutex;
use tealight_kernels::dense::{self, Matrix, Room};
use tealight_kernels::{self as kernels, Activation, Level};

/// Nothing, one, primes, and one past a tile or vector of each level.
const SIZES: [usize; 10] = [0, 1, 2, 5, 7, 9, 16, 17, 37, 65];

#[track_caller]
fn at_every_level(test: impl Fn()) {
    // The level belongs to the process, so tests take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let chosen = std::env::var("TEALIGHT_SIMD").ok();
    let is_chosen = |level: &Level| chosen.as_ref().is_none_or(|name| name == level.name());
    assert!(Level::available().any(|level| is_chosen(&level)), "there is no level {chosen:?}");
    for level in Level::available().filter(is_chosen) {
        for threads in [1, 3] {
            println!("{level:?} on {threads} threads");
            #[cfg(target_family = "wasm")]
            wasm::announce(level, std::panic::Location::caller());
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
    input_gradient(square, square, &[], &mut zeros.clone());
}

fn forward(x: Matrix, weight: Matrix, bias: &[f32], relu: bool, y: &mut [f32]) {
    dense::forward(
        x,
        weight,
        bias,
        relu.then_some(Activation::Relu),
        Room::Slice(&mut []),
        Room::Slice(y),
    )
}

/// Through a ReLU that gave `gate`, unless that is empty.
fn input_gradient(dz: Matrix, weight: Matrix, gate: &[f32], dx: &mut [f32]) {
    dense::input_gradient(dz, weight, Some((Activation::Relu, gate)), Room::Slice(dx))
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
