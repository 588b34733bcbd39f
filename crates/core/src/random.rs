//! Seeded randomness. Candle cannot seed its CPU generator, so tealight keeps its own.

use crate::internal::check;
use crate::{Device, Result, Tensor};
use candle_core::Shape;
use rand::distr::{Distribution, StandardUniform};
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use std::cell::RefCell;

thread_local! {
    // ChaCha by name, because `StdRng` may become another generator in any release of `rand`.
    static GENERATOR: RefCell<ChaCha8Rng> = RefCell::new(ChaCha8Rng::from_os_rng());
}

/// Seeds the calling thread's generator, which initial weights, dropout and shuffling draw from.
///
/// ```
/// # use tealight_core::{manual_seed, randn};
/// manual_seed(7);
/// let first = randn(3)?.to_vec1::<f32>()?;
/// manual_seed(7);
/// assert_eq!(randn(3)?.to_vec1::<f32>()?, first);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn manual_seed(seed: u64) {
    GENERATOR.set(ChaCha8Rng::seed_from_u64(seed));
}

/// `f32` numbers on the CPU, uniform in [0, 1), from the generator that [`manual_seed`] seeds.
pub fn rand(shape: impl Into<Shape>) -> Result<Tensor> {
    sample(shape.into(), StandardUniform)
}

/// `f32` numbers on the CPU from N(0, 1), from the generator that [`manual_seed`] seeds.
pub fn randn(shape: impl Into<Shape>) -> Result<Tensor> {
    sample(shape.into(), rand_distr::StandardNormal)
}

fn sample(shape: Shape, distribution: impl Distribution<f32>) -> Result<Tensor> {
    let count = check::size(shape.dims())?;
    let values = with_rng(|rng| (0..count).map(|_| rng.sample(&distribution)).collect::<Vec<_>>());
    Tensor::from_vec(values, shape, &Device::Cpu)
}

/// Lends out the calling thread's generator.
pub fn with_rng<T>(draw: impl FnOnce(&mut ChaCha8Rng) -> T) -> T {
    GENERATOR.with_borrow_mut(draw)
}

/// The numbers below `len` in a random order.
pub fn permutation(len: usize, rng: &mut ChaCha8Rng) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    order.shuffle(rng);
    order
}
