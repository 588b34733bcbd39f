//! Sums of scaled windows, which leave out the terms whose factor is zero.

use super::tiles::greatest;
use crate::isa::Isa;
use crate::level::Available;
use crate::vector::Vector;

/// The terms of a sum are the bits of a word.
pub(super) const WORD: usize = 64;
/// The vectors that are summed at once.
pub(super) const VECTORS: usize = 10;

/// A sum of scaled windows.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    /// A bit for each term whose factor is not zero.
    terms: u64,
    /// Where its first factor is.
    factors: usize,
    /// Where it is added.
    place: usize,
}

/// A sum for each of `places`, over the first `count` numbers of its pixel in `grad`.
pub(super) fn by_pixel(
    grad: &[f32],
    channels: usize,
    count: usize,
    places: &[usize],
    sums: &mut Vec<Sum>,
) {
    #[inline(always)]
    fn zeros<S: Isa>(simd: S, numbers: &[f32]) -> u64 {
        let mut zeros = 0;
        for (index, lanes) in numbers.chunks(S::LANES).enumerate() {
            // SAFETY: the slice has that many numbers.
            zeros |= simd.zeros(unsafe { Vector::read(simd, lanes.as_ptr(), lanes.len()) }.lanes)
                << (index * S::LANES);
        }
        zeros
    }
    sums.clear();
    dispatch!(simd for count => for (pixel, &place) in places.iter().enumerate() {
        let terms = !zeros(simd, &grad[pixel * channels..][..count]) & (u64::MAX >> (WORD - count));
        sums.push(Sum { terms, factors: pixel * channels, place });
    })
}

/// A sum for each of the `channels`, over the pixels of `grad`. They are added `len` apart.
pub(super) fn by_channel(grad: &[f32], channels: usize, len: usize, sums: &mut Vec<Sum>) {
    /// For each lane, a bit for each of up to 32 pixels.
    #[inline(always)]
    fn bits<S: Isa>(simd: S, grad: &[f32], channels: usize, first: usize) -> Vector<S> {
        let (zero, count) = (Vector::splat(simd, 0.), S::LANES.min(channels - first));
        let (mut bits, mut bit) = (simd.splat_u32s(0), simd.splat_u32s(1));
        for pixel in grad.chunks_exact(channels) {
            // SAFETY: the pixel has `count` numbers from `first`.
            let numbers = unsafe { Vector::read(simd, pixel.as_ptr().add(first), count) };
            let is_zero = simd.equal_f32s(numbers.lanes, zero.lanes);
            bits = simd.or_u32s(bits, simd.select_u32s(is_zero, simd.splat_u32s(0), bit));
            bit = simd.add_u32s(bit, bit);
        }
        zero.with(simd.transmute_f32s_u32s(bits))
    }
    sums.clear();
    let (low, high) = grad.split_at(grad.len().min(WORD / 2 * channels));
    dispatch!(simd for channels => while sums.len() < channels {
        let first = sums.len();
        let (low, high) = (bits(simd, low, channels, first), bits(simd, high, channels, first));
        for (channel, (low, high)) in (first..channels).zip(low.numbers().iter().zip(high.numbers())) {
            let terms = u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
            sums.push(Sum { terms, factors: channel, place: channel * len });
        }
    })
}

/// Term `t` of a sum is its factor `t * step`, times the `vectors` from `numbers[sources[t]]`.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub factors: &'a [f32],
    pub step: usize,
    pub numbers: &'a [f32],
    pub sources: &'a [usize],
    pub vectors: &'a [usize],
}

impl Terms<'_> {
    /// Adds each of `sums` to `out`, where its vectors lie at `targets` from its place.
    pub fn add(self, level: Available, sums: &[Sum], out: &mut [f32], targets: &[usize]) {
        let all = sums
            .iter()
            .fold([0; 2], |[factors, place], sum| [sum.factors.max(factors), sum.place.max(place)]);
        assert!(
            sums.iter().fold(0, |terms, sum| terms | sum.terms).leading_zeros() as usize
                + self.sources.len()
                >= WORD
        );
        assert!(all[0] + (self.sources.len() - 1) * self.step < self.factors.len());
        assert!(
            greatest(self.sources) + greatest(self.vectors) + level.lanes() <= self.numbers.len()
        );
        assert!(all[1] + greatest(targets) + level.lanes() <= out.len());
        let out = out.as_mut_ptr();
        for (vectors, targets) in self.vectors.chunks(VECTORS).zip(targets.chunks(VECTORS)) {
            let terms = &Self { vectors, ..self };
            // SAFETY: the checks above.
            dispatch!(simd at level => unsafe {
                match vectors.len() > VECTORS / 2 {
                    true => terms.add_vectors::<_, VECTORS>(simd, sums, out, targets),
                    false => terms.add_vectors::<_, { VECTORS / 2 }>(simd, sums, out, targets),
                }
            })
        }
    }

    /// # Safety
    /// The checks of [`add`](Self::add) hold, and there are from 1 to `V` vectors.
    #[inline(always)]
    unsafe fn add_vectors<S: Isa, const V: usize>(
        &self,
        simd: S,
        sums: &[Sum],
        out: *mut f32,
        targets: &[usize],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut vectors = [self.numbers.as_ptr(); V];
            for (v, vector) in vectors.iter_mut().enumerate() {
                *vector = crate::address::in_register(
                    vector.add(self.vectors[v.min(self.vectors.len() - 1)]),
                );
            }
            for &Sum { mut terms, factors, place } in sums.iter().filter(|sum| sum.terms != 0) {
                let (mut totals, factors) =
                    ([Vector::splat(simd, 0.); V], self.factors.as_ptr().add(factors));
                while terms != 0 {
                    let term = terms.trailing_zeros() as usize;
                    let (factor, source) =
                        (*factors.add(term * self.step), *self.sources.get_unchecked(term));
                    for v in 0..V {
                        totals[v] = Vector::read(simd, vectors[v].add(source), S::LANES)
                            .mul_add(factor, totals[v]);
                    }
                    terms &= terms - 1;
                }
                for (v, &total) in totals.iter().enumerate() {
                    let Some(target) = targets.get(v) else { break };
                    let to = out.add(place + target);
                    (Vector::read(simd, to, S::LANES) + total).write(to, S::LANES)
                }
            }
        }
    }
}
