//! A few rows of one head's attention weights.

use super::{Attention, Head};
use crate::Buffer;
use crate::isa::Isa;
use crate::matmul::{Epilogue, Matrix, MatrixMut, Reused};
use crate::softmax::lines::{Backward, Softmax};
use crate::tensor::{Lines, Strided};
use crate::vector::Vector;
use std::ops::Range;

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
            self.hide(simd, scores, f32::NEG_INFINITY);
            let (softmax, stride) = (Softmax { scale, flush: true, ..Softmax::PLAIN }, self.stride());
            let scores = scores.as_mut_ptr();
            // SAFETY: there is a row for each query.
            unsafe {
                softmax.rows(simd, scores, scores, (self.queries.len(), stride), |row, (_, sum)| {
                    if sum == 0. {
                        scores.add(row * stride).write_bytes(0, stride)
                    }
                })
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

    /// Puts `filler` wherever a query sees no key, up to the end of its row.
    #[inline(always)]
    fn hide<S: Isa>(&self, simd: S, rows: &mut [f32], filler: f32) {
        let lanes = Vector::from_fn(simd, |lane| lane as f32);
        for (query, row) in self.queries.clone().zip(rows.chunks_exact_mut(self.stride())) {
            let seen = if self.all.causal { self.keys.min(query + 1) } else { self.keys };
            let mut left = (seen % S::LANES) as f32;
            for numbers in &mut S::as_mut_simd_f32s(row).0[seen / S::LANES..] {
                (*numbers, left) = (lanes.if_below(left, lanes.with(*numbers), filler).lanes, 0.);
            }
        }
    }

    /// Turns the gradient of the `weights` into that of `q kᵀ`.
    pub fn back_through_softmax(&self, weights: &[f32], slopes: &mut [f32]) {
        assert!(weights.len() == slopes.len() && weights.len().is_multiple_of(self.stride()));
        let (backward, lines) =
            (Backward { log: false, scale: self.scale() }, Lines { len: self.stride(), inner: 1 });
        dispatch!(simd => {
            // A slope past the last key was never written, and may be anything.
            self.hide(simd, slopes, 0.);
            let slopes = slopes.as_mut_ptr();
            // SAFETY: the two are as long.
            unsafe { backward.blocks(simd, lines, weights, slopes, slopes) }
        })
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
