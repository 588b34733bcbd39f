//! The product that skips the zeros in `a`, as ReLU leaves about half of its outputs and of their
//! gradients. A term that is zero changes no sum, so the results are those of the tiles.
//!
//! Rows have their zeros in different places, so they go one at a time, and every multiply-add
//! loads a vector of `b`. That is fast only from the L1 cache, which sets the size of a block.

use super::matrix::{Matrix, pieces};
use super::output::{Output, Place};
use super::parts::{self, Part};
use super::product::Product;
use super::scratch::Scratch;
use super::{copy, pack};
use crate::address::{in_register, prefetch_from};
use crate::isa::Isa;
use crate::vector::{Span, Vector, for_spans};
use std::ops::Range;

/// The most sums in a row: enough for any processor's [`Isa::busy_sums`].
const VECTORS: usize = 8;
/// One word marks a row's terms, and a block of `b` fills 16 KiB with AVX2 and 32 with AVX-512.
const DEPTH: usize = u64::BITS as usize;
/// Fewer rows do not repay the copy of `b`, and fewer terms do not repay the loop over them.
const LEAST: usize = 24;
/// How many rows ahead to prefetch: some 300 cycles, which covers a load from the L3 cache.
const AHEAD: usize = 2;

/// Whether skipping beats the tiles, to judge by a sample of `a`.
#[inline(always)]
pub(super) fn suits(product: &Product) -> bool {
    let ((a, b), (m, k, n)) = (product.operands(), product.size());
    m >= LEAST && k >= LEAST && dispatch!(simd at product.level.for_lanes(n) => pays(simd, a, b))
}

/// The samples run down the diagonal, so that they meet different rows and different columns.
#[inline(always)]
fn pays<S: Isa>(simd: S, a: Matrix, b: Matrix) -> bool {
    const SAMPLES: usize = 4;
    let stored = a.as_stored();
    let length = stored.cols().min(DEPTH);
    let most = (break_even(simd, a, b) * (SAMPLES * length) as f32) as u32;
    let (down, across) =
        ((stored.rows() - 1) / (SAMPLES - 1), (stored.cols() - length) / (SAMPLES - 1));
    let mut terms = 0;
    for sample in 0..SAMPLES {
        if terms >= most {
            break;
        }
        let start = sample * (down * stored.strides().0 + across);
        terms += nonzero(simd, &stored.data()[start..][..length]).count_ones();
    }
    terms < most
}

/// The share of nonzero terms at which skipping ties with the tiles.
#[inline(always)]
fn break_even<S: Isa>(simd: S, a: Matrix, b: Matrix) -> f32 {
    // Starting a row and moving its sums cost as much as this share of its terms.
    const OVERHEAD: f32 = 0.2;
    // Copying a number takes as long as this many multiply-adds.
    const COPY: f32 = 4.;
    // And starting to skip takes as long as this many, whatever the product's size.
    const START: f32 = 6000.;
    // A block with too few sums takes as long as one with enough, and each loads a number of `a` too.
    let vectors = b.cols().div_ceil(S::LANES);
    let last = vectors % VECTORS;
    let padded = vectors + if last == 0 { 0 } else { simd.busy_sums().saturating_sub(last) };
    let loads = padded + vectors.div_ceil(VECTORS);
    let efficiency = (vectors * (VECTORS + 1)) as f32 / (loads * VECTORS) as f32;
    // These are the passes that tiles do without. Marking `a` takes about as long as a copy.
    let of_a = COPY / b.cols() as f32;
    let of_b = if pack::stays_in_place(b) { COPY / a.rows() as f32 } else { 0. };
    let start = START / ((a.rows() * a.cols()) as f32 * b.cols() as f32);
    (simd.skip_below() + OVERHEAD) * efficiency - OVERHEAD - of_a - of_b - start
}

/// A bit for each of `values`, set unless it is zero. There are from 1 to [`DEPTH`].
#[inline(always)]
fn nonzero<S: Isa>(simd: S, values: &[f32]) -> u64 {
    let (mut zeros, mut shift) = (0, 0);
    for_spans!(simd, at in values.len() => {
        zeros |= simd.zeros(at.load(values).lanes) << shift;
        shift += S::LANES;
    });
    !zeros & first_bits(values.len())
}

#[inline(always)]
fn first_bits(count: usize) -> u64 {
    u64::MAX >> (DEPTH - count)
}

/// Whether `values` are surely finite, as they are if their sum is.
#[inline(always)]
fn surely_finite<S: Isa>(simd: S, values: &[f32]) -> bool {
    let mut sums = [Vector::splat(simd, 0.); VECTORS];
    let mut groups = values.chunks_exact(VECTORS * S::LANES);
    for group in &mut groups {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = *sum + Span::whole(simd, index).load(group);
        }
    }
    let (mut sum, rest) = (Vector::total(&mut sums), groups.remainder());
    for_spans!(simd, at in rest.len() => sum = sum + at.load(rest));
    sum.sum().is_finite()
}

/// Replaces `terms` with a word for each row of `a`, which marks the numbers that are not zero.
#[inline(always)]
fn mark<S: Isa>(simd: S, a: Matrix, terms: &mut Vec<u64>) {
    terms.resize(a.rows(), 0);
    for (top, word) in terms.iter_mut().enumerate() {
        let row = &a.data()[top * a.strides().0..];
        // A constant length unrolls the usual case.
        *word = match a.cols() {
            DEPTH => nonzero(simd, &row[..DEPTH]),
            short => nonzero(simd, &row[..short]),
        }
    }
}

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    let (_, k, n) = product.size();
    // Without a round, nothing would write `c`.
    assert!(k > 0);
    dispatch!(simd at product.level.for_lanes(n) => run_on(simd, product))
}

#[inline(always)]
fn run_on<S: Isa>(simd: S, product: &mut Product) {
    let product = &*product;
    parts::share(product, VECTORS * S::LANES, &|part, scratch| {
        simd.enter(
            #[inline(always)]
            // SAFETY: the product is borrowed exclusively, and the part is one of its own.
            || unsafe { compute(simd, product, part, scratch) },
        )
    })
}

/// # Safety
/// `part` is within `c`, and is written only in its turns, which are up to [`VECTORS`] wide.
#[inline(always)]
unsafe fn compute<S: Isa>(simd: S, product: &Product, part: &Part, scratch: &mut Scratch) {
    let ((a, b), rows) = (product.operands(), &part.rows);
    for (round, depth) in pieces(0..a.cols(), DEPTH).enumerate() {
        let mut turns = part.turns(round);
        let Some(first) = turns.next() else { continue };
        let mut a = a.block(rows.clone(), depth.clone());
        if !a.is_row_major() {
            let width = a.cols().next_multiple_of(S::LANES);
            let copy = copy::to_panels(simd, &a, width, &mut scratch.a);
            a = Matrix::strided(copy, a.rows(), a.cols(), (width, 1));
        }
        mark(simd, a, &mut scratch.terms);
        for turn in std::iter::once(first).chain(turns) {
            let (cols, width) = (&turn.cols, turn.cols.len());
            let block = b.block(depth.clone(), cols.clone());
            let block =
                copy::to_panels(simd, &block, width.next_multiple_of(S::LANES), &mut scratch.b);
            let rows = Rows {
                a,
                terms: &scratch.terms,
                // Zero times infinity or NaN is NaN, so such a block needs every term.
                always: if surely_finite(simd, block) { 0 } else { first_bits(depth.len()) },
                b: block.as_ptr(),
                next: block_after::<S>(b, part, &depth, cols).as_stored(),
                output: product.output(rows.start, cols.start, &depth),
                width,
            };
            // SAFETY: the block of `c` is this turn's, and `a` and `b` have `depth`.
            unsafe { rows.run(simd) }
        }
    }
}

/// The block of `b` that is copied next, which may be empty.
#[inline(always)]
fn block_after<'a, S: Isa>(
    b: Matrix<'a>,
    part: &Part,
    depth: &Range<usize>,
    cols: &Range<usize>,
) -> Matrix<'a> {
    let (top, left) = match cols.end < part.cols.end {
        true => (depth.start, cols.end),
        false => (depth.end, part.cols.start),
    };
    b.block(top..top + DEPTH, left..part.cols.end.min(left + VECTORS * S::LANES))
}

/// The rows of `a` against one block of `b`.
#[derive(Clone, Copy)]
struct Rows<'a> {
    /// With the numbers of each row side by side.
    a: Matrix<'a>,
    /// For each row, the terms that are not zero.
    terms: &'a [u64],
    /// The terms that no row skips.
    always: u64,
    /// For each term, a row of `width` numbers padded to whole vectors.
    b: *const f32,
    /// What to prefetch, a row with each of the last rows of `a`. Another core may hold it.
    next: Matrix<'a>,
    output: Output,
    width: usize,
}

impl Rows<'_> {
    /// # Safety
    /// `a` and `b` hold every term that is marked, and `output` has `width` columns for each row.
    #[inline(always)]
    unsafe fn run<S: Isa>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.width.div_ceil(S::LANES) {
                _ if self.width == VECTORS * S::LANES => self.sum::<S, VECTORS, true>(simd),
                1 => self.sum::<S, 1, false>(simd),
                2 => self.sum::<S, 2, false>(simd),
                3 => self.sum::<S, 3, false>(simd),
                4 => self.sum::<S, 4, false>(simd),
                5 => self.sum::<S, 5, false>(simd),
                6 => self.sum::<S, 6, false>(simd),
                7 => self.sum::<S, 7, false>(simd),
                _ => self.sum::<S, VECTORS, false>(simd),
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), and `width` ends in the `V`th vector, at its end if `WHOLE`.
    #[inline(never)]
    unsafe fn sum<S: Isa, const V: usize, const WHOLE: bool>(&self, simd: S) {
        simd.enter(
            #[inline(always)]
            move || {
                let Self { a, terms, always, b, next, output, width } = *self;
                let width = if WHOLE { V * S::LANES } else { width };
                let prefetching = terms.len().saturating_sub(next.rows() + AHEAD);
                for (top, &marked) in terms.iter().enumerate() {
                    let row = a.data().as_ptr().wrapping_add(top * a.strides().0);
                    // The processor does not foresee short runs that lie far apart.
                    if a.strides().0 > DEPTH || output.stride > width {
                        prefetch_from(row.wrapping_add(AHEAD * a.strides().0), DEPTH);
                        output.prefetch(top + AHEAD, 0, V * S::LANES);
                    }
                    let line = top.wrapping_sub(prefetching);
                    if line < next.rows() {
                        let start = next.data().as_ptr().wrapping_add(line * next.strides().0);
                        prefetch_from(start, next.cols());
                    }
                    // SAFETY: the caller's promise.
                    unsafe {
                        output.below(top).with_sums::<S, 1, V>(
                            simd,
                            Place { left: 0, width },
                            #[inline(always)]
                            |[sums]| add_terms(simd, marked | always, row, b, sums),
                        )
                    }
                }
            },
        )
    }
}

/// `sums += row[k] * b[k]`, for each `k` that is marked in `terms`, in order.
///
/// # Safety
/// `row` has a number for each such `k`, and `b` a row of `V` vectors.
#[inline(always)]
unsafe fn add_terms<S: Isa, const V: usize>(
    simd: S,
    mut terms: u64,
    row: *const f32,
    b: *const f32,
    sums: &mut [Vector<S>; V],
) {
    // This loop is bound by its instructions wherever a core runs two threads. So it takes two terms
    // a turn, and reads from the middle of a row of `b`, where every offset fits in a byte.
    let middle = V / 2 * S::LANES;
    let b = in_register(b.wrapping_add(middle));
    loop {
        for _ in 0..2 {
            if terms == 0 {
                return;
            }
            let k = terms.trailing_zeros() as usize;
            // SAFETY: the caller's promise.
            let factor = Vector::splat(simd, unsafe { *row.add(k) });
            // On x86, a multiply-add is slower if its address takes two registers.
            let b = in_register(b.wrapping_add(k * V * S::LANES)).wrapping_sub(middle);
            for (v, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                let values = unsafe { Vector::read(simd, b.add(v * S::LANES), S::LANES) };
                *sum = values.mul_add(factor, *sum);
            }
            terms &= terms - 1;
        }
    }
}
