//! A few rows of one head's attention weights.

use super::{Attention, Head};
use crate::Buffer;
use crate::isa::Isa;
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused};
use crate::tensor::Strided;
use crate::vector::Vector;
use std::ops::Range;

/// So many rows go through each stage together. One alone would wait for its maximum and its sum.
const TOGETHER: usize = 8;

/// Some queries, and the first `keys`, which are all that any of them sees.
pub(super) struct Block<'a> {
    pub all: &'a Attention<'a>,
    pub head: Head,
    pub queries: Range<usize>,
    pub keys: usize,
}

impl Block<'_> {
    /// Rows are whole vectors at any level, and long ones do not all fall in one set of the cache.
    fn stride(&self) -> usize {
        let whole = self.keys.next_multiple_of(Buffer::LINE);
        whole + if whole.is_multiple_of(256) { Buffer::LINE } else { 0 }
    }

    fn scale(&self) -> f32 {
        (self.all.q.dims[3] as f32).sqrt().recip()
    }

    /// The block's rows of a tensor that has one for each query.
    pub fn of<'a>(&self, x: Strided<'a>) -> Matrix<'a> {
        self.head.of(x).block(self.queries.clone(), 0..x.dims[3])
    }

    pub fn matrix<'a>(&self, numbers: &'a [f32]) -> Matrix<'a> {
        Matrix::strided(numbers, self.queries.len(), self.keys, (self.stride(), 1))
    }

    pub fn matrix_mut<'a>(&self, numbers: &'a mut [f32]) -> MatrixMut<'a> {
        MatrixMut::strided(numbers, self.queries.len(), self.keys, self.stride())
    }

    /// The weights, given kᵀ. What is hidden is zero, and so is the rest of each row's last vector.
    pub fn weights<'a>(&self, keys: &Reused, room: &'a mut Buffer) -> &'a mut [f32] {
        let weights = room.resized(self.queries.len() * self.stride());
        keys.multiply(self.of(self.all.q), self.matrix_mut(weights), Epilogue::default());
        let scores = &mut *weights;
        dispatch!(simd => {
            let scale = match self.all.mask {
                Some(mask) => self.scale_and_add(mask, scores),
                None => self.scale(),
            };
            for (group, rows) in scores.chunks_mut(TOGETHER * self.stride()).enumerate() {
                self.softmax(simd, self.queries.start + group * TOGETHER, rows, scale)
            }
        });
        weights
    }

    /// Returns the scale that is left to apply.
    #[inline(always)]
    fn scale_and_add(&self, mask: Strided, scores: &mut [f32]) -> f32 {
        let (mask, scale) = (self.of(mask), self.scale());
        let (down, across) = mask.strides();
        for (index, row) in scores.chunks_exact_mut(self.stride()).enumerate() {
            let (row, terms) = (&mut row[..self.keys], &mask.data()[index * down..]);
            match across {
                1 => {
                    for (score, term) in row.iter_mut().zip(terms) {
                        *score = *score * scale + term
                    }
                }
                _ => {
                    for (key, score) in row.iter_mut().enumerate() {
                        *score = *score * scale + terms[key * across]
                    }
                }
            }
        }
        1.
    }

    /// The softmax of `scale` times the rows of the queries from `first`.
    #[inline(always)]
    fn softmax<S: Isa>(&self, simd: S, first: usize, rows: &mut [f32], scale: f32) {
        let (stride, lanes) = (self.stride(), Vector::from_fn(simd, |lane| lane as f32));
        let (hidden, mut found) = (f32::NEG_INFINITY, [0.; TOGETHER]);
        for (index, row) in rows.chunks_exact_mut(stride).enumerate() {
            let seen = if self.all.causal { self.keys.min(first + index + 1) } else { self.keys };
            let (whole, rest) = S::as_mut_simd_f32s(row).0.split_at_mut(seen / S::LANES);
            let (mut max, mut left) = (simd.splat_f32s(hidden), (seen % S::LANES) as f32);
            for scores in whole {
                max = simd.max_f32s(max, *scores);
            }
            for scores in rest {
                *scores = lanes.if_below(left, lanes.with(*scores), hidden).lanes;
                (max, left) = (simd.max_f32s(max, *scores), 0.);
            }
            let max = simd.reduce_max_f32s(max);
            found[index] = if max == hidden { 0. } else { max };
        }
        for (row, found) in rows.chunks_exact_mut(stride).zip(&mut found) {
            let mut sum = lanes.filled(0.);
            for scores in S::as_mut_simd_f32s(row).0 {
                let powers = ((lanes.with(*scores) - *found) * scale).exp().flushed();
                (*scores, sum) = (powers.lanes, sum + powers);
            }
            // The largest power is 1, unless the row is wholly hidden.
            *found = if sum.sum() == 0. { 0. } else { sum.sum().recip() };
        }
        for (row, share) in rows.chunks_exact_mut(stride).zip(found) {
            for powers in S::as_mut_simd_f32s(row).0 {
                *powers = (lanes.with(*powers) * share).lanes;
            }
        }
    }

    /// Turns the gradient of the `weights` into that of `q kᵀ`.
    pub fn back_through_softmax(&self, weights: &[f32], slopes: &mut [f32]) {
        let size = TOGETHER * self.stride();
        dispatch!(simd => for (weights, slopes) in weights.chunks(size).zip(slopes.chunks_mut(size)) {
            self.chain(simd, weights, slopes)
        })
    }

    #[inline(always)]
    fn chain<S: Isa>(&self, simd: S, weights: &[f32], slopes: &mut [f32]) {
        let (stride, scale, zero) = (self.stride(), self.scale(), Vector::splat(simd, 0.));
        let mut means = [0.; TOGETHER];
        for ((weights, slopes), mean) in
            weights.chunks_exact(stride).zip(slopes.chunks_exact(stride)).zip(&mut means)
        {
            let mut sum = zero;
            for (&weight, &slope) in
                S::as_simd_f32s(weights).0.iter().zip(S::as_simd_f32s(slopes).0)
            {
                // A slope past the last key was never written, and may be anything.
                sum = zero
                    .with(slope)
                    .where_positive(zero.with(weight))
                    .mul_add(zero.with(weight), sum);
            }
            *mean = sum.sum();
        }
        for ((weights, slopes), mean) in
            weights.chunks_exact(stride).zip(slopes.chunks_exact_mut(stride)).zip(means)
        {
            for (&weight, slope) in
                S::as_simd_f32s(weights).0.iter().zip(S::as_mut_simd_f32s(slopes).0)
            {
                *slope = ((zero.with(*slope) - mean) * scale * zero.with(weight)).flushed().lanes;
            }
        }
    }

    /// Applies the block's part of the dropout mask, if there is one.
    pub fn drop_out(&self, numbers: &mut [f32]) {
        let Some(dropout) = self.all.dropout else { return };
        let (heads, queries, keys) = (self.all.q.dims[1], self.all.q.dims[2], self.all.k.dims[2]);
        let above = (self.head.sample * heads + self.head.index) * queries;
        for (query, row) in self.queries.clone().zip(numbers.chunks_exact_mut(self.stride())) {
            dropout.from((above + query).wrapping_mul(keys)).apply(row)
        }
    }
}
