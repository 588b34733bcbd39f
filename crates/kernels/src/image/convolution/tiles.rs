//! The matrix product's tiles, for a left operand that is given by two tables of offsets.

use crate::Level;
use crate::address::in_register;
use crate::image::pieces;
use crate::isa::Isa;
use crate::level::Available;
use crate::vector::Vector;
use std::ops::Range;

/// The most terms that a tile takes at once, so that a panel of them stays in the cache.
const DEPTH: usize = 576;

/// The matrix with `numbers[rows[r] + terms[t]]` in row `r` and column `t`.
#[derive(Clone, Copy)]
pub(super) struct Gathered<'a> {
    pub numbers: &'a [f32],
    pub rows: &'a [usize],
    pub terms: &'a [usize],
}

/// Where a product goes: its row `r` starts at `start + rows[r]`.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub start: *mut f32,
    pub rows: &'a [usize],
    /// Added to each row, unless it is empty.
    pub bias: &'a [f32],
    /// Whether the product is added to what is there.
    pub accumulate: bool,
}

/// Products of one size. Their left operands and their results lie these steps apart, and their
/// right operands are packed as one, each below the last.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub count: usize,
    pub a_step: usize,
    pub c_step: usize,
}

impl Batch {
    pub const ONE: Self = Self { count: 1, a_step: 0, c_step: 0 };
}

/// How products with some number of columns are cut into tiles.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tiling {
    pub level: Available,
    pub cols: usize,
    /// The columns of a tile.
    panel: usize,
    /// Whether column `c` of the product reads the left operand `c` numbers further on.
    depthwise: bool,
}

impl Tiling {
    pub fn new(cols: usize, depthwise: bool) -> Self {
        let mut level = Available::current().for_lanes(cols);
        // A tile of one vector loads more often than it multiplies. Where a whole vector takes as
        // long as two halves, those do better.
        if cols <= 16
            && level.level() == Level::Avx512
            && dispatch!(simd at level => simd.busy_sums()) < 8
        {
            level = level.for_lanes(8);
        }
        fn panel<S: Isa>(_: S) -> usize {
            S::PANEL
        }
        let panel = if depthwise { level.lanes() } else { dispatch!(simd at level => panel(simd)) };
        Self { level, cols, panel, depthwise }
    }

    /// The columns, in whole vectors.
    pub fn padded(self) -> usize {
        self.cols.next_multiple_of(self.level.lanes())
    }

    /// Each panel's first column, and its width in whole vectors. Packed panels follow one another.
    pub fn panels(self) -> impl Iterator<Item = (usize, usize)> {
        pieces(0..self.padded(), self.panel).map(|cols| (cols.start, cols.len()))
    }

    /// Packs the right operand, which has `from[terms[t] + c * step]` in row `t` and column `c`.
    pub fn pack(self, from: &[f32], terms: &[usize], step: usize, to: &mut [f32]) {
        assert_eq!(to.len(), terms.len() * self.padded());
        dispatch!(simd at self.level => for (left, width) in self.panels() {
            let count = width.min(self.cols - left);
            for (&term, to) in terms.iter().zip(to[left * terms.len()..].chunks_exact_mut(width)) {
                let from = &from[term + left * step..][..(count - 1) * step + 1];
                match step {
                    1 => copy_padded(simd, from, to),
                    // SAFETY: `from` ends with the last of those columns.
                    _ => (0..count).for_each(|col| to[col] = unsafe { *from.get_unchecked(col * step) }),
                }
            }
        })
    }

    /// `a b`, where `b` is as [`pack`](Self::pack) leaves it.
    ///
    /// # Safety
    /// In each product, each row of `target` has room for the columns, which nothing else uses
    /// meanwhile. They hold numbers if it is to accumulate.
    pub unsafe fn multiply(self, a: Gathered, b: &[f32], mut target: Target, batch: Batch) {
        let depth = a.terms.len();
        let reach =
            (batch.count - 1) * batch.a_step + if self.depthwise { self.padded() } else { 1 };
        assert!(greatest(a.rows) + greatest(a.terms) + reach <= a.numbers.len());
        assert!(
            b.len() == batch.count * depth * self.padded() && target.rows.len() == a.rows.len()
        );
        assert!([0, self.cols].contains(&target.bias.len()));
        // With no terms, there is still a bias to write.
        for terms in pieces(0..depth.max(1), DEPTH) {
            let a = Gathered { terms: &a.terms[terms.start..terms.end.min(depth)], ..a };
            for (left, width) in self.panels() {
                let (b, cols) = (
                    &b[left * batch.count * depth + terms.start * width..],
                    left..self.cols.min(left + width),
                );
                let panel = &Panel { a, b, b_step: depth * width, target, cols, batch };
                // SAFETY: the caller's promise, and the checks above.
                dispatch!(simd at self.level => unsafe { panel.run(simd, self.depthwise) })
            }
            target = Target { bias: &[], accumulate: true, ..target };
        }
    }
}

/// Compiled for the vectors, since every table is checked at every use.
pub(super) fn greatest(offsets: &[usize]) -> usize {
    dispatch!(_simd => offsets.iter().fold(0, |greatest, &offset| greatest.max(offset)))
}

/// `to` is `from` rounded up to whole vectors.
#[inline(always)]
fn copy_padded<S: Isa>(simd: S, from: &[f32], to: &mut [f32]) {
    for (from, to) in from.chunks(S::LANES).zip(to.chunks_exact_mut(S::LANES)) {
        // SAFETY: each slice has that many numbers.
        unsafe { Vector::read(simd, from.as_ptr(), from.len()).write(to.as_mut_ptr(), S::LANES) }
    }
}

/// A column of tiles, in each product of a batch.
struct Panel<'a> {
    a: Gathered<'a>,
    b: &'a [f32],
    b_step: usize,
    target: Target<'a>,
    cols: Range<usize>,
    batch: Batch,
}

impl Panel<'_> {
    /// # Safety
    /// As for [`Tiling::multiply`], whose checks hold.
    #[inline(always)]
    unsafe fn run<S: Isa>(&self, simd: S, depthwise: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.cols.len().div_ceil(S::LANES) {
                // The weights' gradient has a row for each tap, and those are most often nine.
                _ if depthwise => self.sum::<S, 9, 1, true>(simd),
                1 => self.sum::<S, 8, 1, false>(simd),
                3 if const { S::TILE_VECTORS > 2 } => self.sum::<S, 6, 3, false>(simd),
                4 if const { S::TILE_VECTORS > 2 } => self.sum::<S, 6, 4, false>(simd),
                _ => self.sum::<S, 6, 2, false>(simd),
            }
        }
    }

    /// Kept out of line so that each shape gets all the registers.
    ///
    /// # Safety
    /// As for [`run`](Self::run). The columns end in the last of `V` vectors.
    #[inline(never)]
    unsafe fn sum<S: Isa, const R: usize, const V: usize, const DEPTHWISE: bool>(&self, simd: S) {
        let Self { a, b, b_step, target, ref cols, batch } = *self;
        let (left, last) = (cols.start, cols.len() - (V - 1) * S::LANES);
        simd.enter(
            #[inline(always)]
            // SAFETY: all offsets are within the extents that the caller vouches for.
            move || unsafe {
                let mut bias = [Vector::splat(simd, 0.); V];
                for (v, bias) in bias.iter_mut().enumerate().filter(|_| !target.bias.is_empty()) {
                    *bias = Vector::read(
                        simd,
                        target.bias.as_ptr().add(left + v * S::LANES),
                        cols.len() - v * S::LANES,
                    );
                }
                for product in 0..batch.count {
                    let numbers = a
                        .numbers
                        .as_ptr()
                        .add(product * batch.a_step + if DEPTHWISE { left } else { 0 });
                    let (b, start) = (
                        b.as_ptr().add(product * b_step),
                        target.start.add(product * batch.c_step + left),
                    );
                    for (offsets, places) in a.rows.chunks(R).zip(target.rows.chunks(R)) {
                        // A low strip at the end is filled up with its last row.
                        let filled: [usize; R];
                        let offsets = if let Some(whole) = offsets.first_chunk::<R>() {
                            whole
                        } else {
                            filled = std::array::from_fn(|r| offsets[r.min(offsets.len() - 1)]);
                            &filled
                        };
                        let mut rows = [numbers; R];
                        for r in 0..R {
                            rows[r] = in_register(numbers.add(offsets[r]));
                        }
                        let sums = add_terms::<S, R, V, DEPTHWISE>(rows, a.terms, b, [bias; R]);
                        match (places.first_chunk::<R>(), target.accumulate) {
                            (Some(places), false) if last == S::LANES => {
                                store(&sums, start, places, S::LANES, false)
                            }
                            (Some(places), true) if last == S::LANES => {
                                store(&sums, start, places, S::LANES, true)
                            }
                            _ => store(&{ sums }, start, places, last, target.accumulate),
                        }
                    }
                }
            },
        )
    }
}

/// # Safety
/// Each of `rows` can be read at each of `terms`, and `b` has `V` vectors for each term.
#[inline(always)]
unsafe fn add_terms<S: Isa, const R: usize, const V: usize, const DEPTHWISE: bool>(
    rows: [*const f32; R],
    terms: &[usize],
    mut b: *const f32,
    mut sums: [[Vector<S>; V]; R],
) -> [[Vector<S>; V]; R] {
    let (simd, mut right) = (sums[0][0].simd, sums[0]);
    for &term in terms {
        // SAFETY: the caller's promise.
        unsafe {
            for (v, right) in right.iter_mut().enumerate() {
                *right = Vector::read(simd, b.add(v * S::LANES), S::LANES);
            }
            for r in 0..R {
                let left = match DEPTHWISE {
                    true => Vector::read(simd, rows[r].add(term), S::LANES),
                    false => Vector::splat(simd, *rows[r].add(term)),
                };
                for v in 0..V {
                    sums[r][v] = left.mul_add(right[v], sums[r][v]);
                }
            }
            b = b.add(V * S::LANES);
        }
    }
    sums
}

/// # Safety
/// From `start`, each of `places` has room for a row of sums whose last vector has `last` lanes.
#[inline(always)]
unsafe fn store<S: Isa, const R: usize, const V: usize>(
    sums: &[[Vector<S>; V]; R],
    start: *mut f32,
    places: &[usize],
    last: usize,
    accumulate: bool,
) {
    for (sums, &place) in sums.iter().zip(places) {
        for (v, &sum) in sums.iter().enumerate() {
            let width = if v + 1 < V { S::LANES } else { last };
            // SAFETY: the caller's promise.
            unsafe {
                let to = start.add(place + v * S::LANES);
                (if accumulate { sum + Vector::read(sum.simd, to, width) } else { sum })
                    .write(to, width)
            }
        }
    }
}
