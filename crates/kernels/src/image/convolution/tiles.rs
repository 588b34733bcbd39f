//! The matrix product's tiles, for a left operand that is given by two tables of offsets.

use crate::Level;
use crate::image::pieces;
use crate::isa::Isa;
use crate::level::Available;
use crate::vector::Vector;
use std::ops::Range;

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

/// How products with some number of columns are cut into tiles.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    level: Available,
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

    /// Packs the right operand, which has `from[terms[t] + c * step]` in row `t` and column `c`, into
    /// panels of a tile's width.
    pub fn pack(self, from: &[f32], terms: &[usize], step: usize, to: &mut [f32]) {
        assert_eq!(to.len(), terms.len() * self.padded());
        dispatch!(simd at self.level => for cols in pieces(0..self.cols, self.panel) {
            let width = cols.len().next_multiple_of(self.level.lanes());
            for (&term, to) in terms.iter().zip(to[cols.start * terms.len()..].chunks_exact_mut(width)) {
                let from = &from[term + cols.start * step..][..(cols.len() - 1) * step + 1];
                match step {
                    1 => copy_padded(simd, from, to),
                    _ => to.iter_mut().zip(0..cols.len()).for_each(|(to, col)| *to = from[col * step]),
                }
            }
        })
    }

    /// `a b`, taking at most `depth` terms at a time. `b` is as [`pack`](Self::pack) leaves it.
    ///
    /// # Safety
    /// Each row of `target` has room for the columns, which nothing else uses meanwhile. They hold
    /// numbers if it is to accumulate.
    pub unsafe fn multiply(self, a: Gathered, b: &[f32], mut target: Target, depth: usize) {
        let (count, lanes) = (a.terms.len(), self.level.lanes());
        let last = |offsets: &[usize]| offsets.iter().copied().fold(0, usize::max);
        let reach = if self.depthwise { self.padded() } else { 1 };
        assert!(
            last(a.rows) + last(a.terms) + reach <= a.numbers.len()
                && b.len() == count * self.padded()
        );
        assert!(target.rows.len() == a.rows.len() && [0, self.cols].contains(&target.bias.len()));
        // With no terms, there is still a bias to write.
        for terms in pieces(0..count.max(1), count.div_ceil(count.div_ceil(depth).max(1)).max(1)) {
            let a = Gathered { terms: &a.terms[terms.start..terms.end.min(count)], ..a };
            for cols in pieces(0..self.cols, self.panel) {
                let vectors = cols.len().div_ceil(lanes);
                let b = &b[cols.start * count + terms.start * vectors * lanes..];
                let panel = &Panel { a, b, target, cols };
                // SAFETY: the caller's promise, and the checks above.
                dispatch!(simd at self.level => unsafe { panel.run(simd, vectors, self.depthwise) })
            }
            target = Target { bias: &[], accumulate: true, ..target };
        }
    }
}

/// `to` is `from` rounded up to whole vectors.
#[inline(always)]
fn copy_padded<S: Isa>(simd: S, from: &[f32], to: &mut [f32]) {
    for (from, to) in from.chunks(S::LANES).zip(to.chunks_exact_mut(S::LANES)) {
        // SAFETY: each slice has that many numbers.
        unsafe { Vector::read(simd, from.as_ptr(), from.len()).write(to.as_mut_ptr(), S::LANES) }
    }
}

/// A column of tiles.
struct Panel<'a> {
    a: Gathered<'a>,
    b: &'a [f32],
    target: Target<'a>,
    cols: Range<usize>,
}

impl Panel<'_> {
    /// # Safety
    /// As for [`Tiling::multiply`], whose checks hold. `cols` ends in the last of so many `vectors`.
    #[inline(always)]
    unsafe fn run<S: Isa>(&self, simd: S, vectors: usize, depthwise: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            match vectors {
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
    /// As for [`run`](Self::run), with `V` vectors.
    #[inline(never)]
    unsafe fn sum<S: Isa, const R: usize, const V: usize, const DEPTHWISE: bool>(&self, simd: S) {
        let Self { a, b, target, ref cols } = *self;
        let numbers = a.numbers.as_ptr().wrapping_add(if DEPTHWISE { cols.start } else { 0 });
        let last = cols.len() - (V - 1) * S::LANES;
        simd.enter(
            #[inline(always)]
            // SAFETY: all offsets are within the extents that the caller vouches for.
            move || unsafe {
                let width = |v: usize| if v + 1 < V { S::LANES } else { last };
                let mut bias = [Vector::splat(simd, 0.); V];
                for v in 0..if target.bias.is_empty() { 0 } else { V } {
                    bias[v] = Vector::read(
                        simd,
                        target.bias.as_ptr().add(cols.start + v * S::LANES),
                        width(v),
                    );
                }
                for (offsets, places) in a.rows.chunks(R).zip(target.rows.chunks(R)) {
                    // A low strip at the end is filled up with its last row.
                    let mut rows = [numbers; R];
                    for (r, row) in rows.iter_mut().enumerate() {
                        let offset = *offsets.get_unchecked(r.min(offsets.len() - 1));
                        *row = crate::address::in_register(numbers.add(offset));
                    }
                    let (mut sums, mut b) = ([bias; R], b.as_ptr());
                    for &term in a.terms {
                        let mut right = bias;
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
                    let start = target.start.add(cols.start);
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
            },
        )
    }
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
    for (r, sums) in sums.iter().enumerate() {
        let Some(&place) = places.get(r) else { break };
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
