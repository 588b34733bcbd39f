//! Dropout masks that the device computes from the key.
//!
//! Candle's generator would not do: the backward pass needs the same mask again, and seeding it changes
//! the device for all who share it. Nor has Candle the shifts of the CPU's hash. So each digit of a
//! position picks a random number, and their sum is squared modulo a prime.

use crate::{DType, Result, Tensor, candle};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tealight_kernels::Dropout;

const PRIME: i64 = (1 << 31) - 1;
const BASE: usize = 16;
/// A position has at most eight digits, so the square of their sum fits in `i64`.
const LARGEST_TERM: u32 = 1 << 28;

pub fn dropout(&Dropout { rate, key }: &Dropout, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let (x, count, device) = (x[0], x[0].elem_count(), x[0].device());
    if count == 0 {
        return x.copy().map(Some);
    }
    let (digits, mut rng) = (count.ilog(BASE) as usize + 1, ChaCha8Rng::seed_from_u64(key));
    let terms = (0..digits * BASE).map(|_| rng.random_range(0..LARGEST_TERM));
    let terms = candle::Tensor::from_iter(terms, device)?.to_dtype(DType::I64)?;
    let mut sums = terms.narrow(0, 0, BASE)?;
    for digit in 1..digits {
        let used = count.div_ceil(sums.elem_count()).min(BASE);
        let column = terms.narrow(0, digit * BASE, used)?.unsqueeze(1)?;
        sums = column.broadcast_add(&sums)?.flatten_all()?;
    }
    let sums = sums.narrow(0, 0, count)?;

    let constant = |value: i64| candle::Tensor::full(value, (), device)?.broadcast_as(count);
    let (square, prime) = (sums.mul(&sums)?, constant(PRIME)?);
    let draws = square.sub(&square.div(&prime)?.mul(&prime)?)?;
    let is_kept = Tensor::from(draws.ge(&constant((rate * PRIME as f64) as i64)?)?);
    let scale = if rate < 1. { 1. / (1. - rate) } else { 0. };
    (x * (is_kept.reshape(x.shape())?.to_dtype(x.dtype())? * scale)).map(Some)
}
