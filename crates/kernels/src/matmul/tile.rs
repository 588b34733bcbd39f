//! Tiles: a few rows by a few vectors of `c`, summed in registers, with a loop compiled for each shape.

use super::Matrix;
use super::output::{Output, Place};
use super::pack::{Panels, Room, Strips};
use super::terms::{Below, Count, Terms, at_once};
use crate::address::in_register;
use crate::isa::Isa;
use std::ops::Range;

/// A tile's height. Six rows by two vectors are twelve independent sums, enough to keep two
/// multiply-add units with a latency of four cycles busy, and the most that fit in 16 registers.
pub(super) const ROWS: usize = 6;
/// A tile of two vectors that is up to this deep is four rows high instead. Zen 3 stalls for some 25
/// cycles on storing more than eight sums, which is a fifteenth of a tile that is 64 deep.
const SHALLOW: usize = 64;

/// How to cut `rows` into strips: their height, and how many rows go into strips one higher. A low
/// strip left over at the end would have too few sums.
#[inline(always)]
pub(super) fn heights<S: Isa>(rows: usize, depth: usize) -> (usize, usize) {
    let shallow = S::TILE_VECTORS == 2 && depth <= SHALLOW;
    let strips = rows.div_ceil(ROWS).max(if shallow { rows / 4 } else { 0 }).max(1);
    (rows / strips, rows % strips * (rows / strips + 1))
}

/// Adds `a b` to `output`, where `a` is in `runs` of strips. Any copy of `b` goes into `room`.
///
/// # Safety
/// The strips are as long as `b` is deep, and `output` has their rows and the columns of `b`.
#[inline(always)]
pub(super) unsafe fn cover<S: Isa>(
    simd: S,
    runs: &[Strips; 2],
    b: Matrix,
    mut output: Output,
    room: &mut Room,
) {
    let panels = room.panels(simd, b, runs[0].rows + runs[1].rows);
    for &a in runs.iter().filter(|run| run.rows > 0) {
        // SAFETY: the caller's promise, and `panels` has the size that tiles need.
        unsafe { Tiles { a, b: panels, output, cols: b.cols, depth: b.rows }.run(simd) };
        output = output.below(a.rows);
    }
}

/// Rows of tiles: strips of `a` that have one height, against all the panels in a block of `b`.
#[derive(Clone, Copy)]
struct Tiles {
    /// `depth` long.
    a: Strips,
    /// `depth` by `cols`, with each row readable up to a whole number of vectors.
    b: Panels,
    /// `a.rows` by `cols`.
    output: Output,
    cols: usize,
    depth: usize,
}

impl Tiles {
    /// # Safety
    /// Every pointer is valid for the extent that its field states, and `a` has at least one strip,
    /// from 1 to [`ROWS`] high.
    #[inline(always)]
    unsafe fn run<S: Isa>(&self, simd: S) {
        let whole = self.cols / S::PANEL * S::PANEL;
        // One row has too few sums to keep the processor busy, unless it crosses several panels,
        // which it can where they lie side by side.
        let alone = self.a.height == 1 && self.b.distance == S::PANEL;
        let long = if alone { whole / (8 * S::LANES) * 8 * S::LANES } else { 0 };
        // SAFETY: the caller's promise. Whole tiles come first, and then the columns left over.
        unsafe {
            if long > 0 {
                self.with_height::<S, 1, 8, true>(simd, 0..long)
            }
            match S::TILE_VECTORS {
                _ if whole == long => {}
                4 => self.with_vectors::<S, 4, true>(simd, long..whole),
                _ => self.with_vectors::<S, 2, true>(simd, long..whole),
            }
            match (self.cols % S::PANEL).div_ceil(S::LANES) {
                1 => self.with_vectors::<S, 1, false>(simd, whole..self.cols),
                2 => self.with_vectors::<S, 2, false>(simd, whole..self.cols),
                3 => self.with_vectors::<S, 3, false>(simd, whole..self.cols),
                4 => self.with_vectors::<S, 4, false>(simd, whole..self.cols),
                _ => {}
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run). `cols` starts a panel, and is `WHOLE` tiles of `V` vectors or
    /// else ends in the last vector of one.
    #[inline(always)]
    unsafe fn with_vectors<S: Isa, const V: usize, const WHOLE: bool>(
        &self,
        simd: S,
        cols: Range<usize>,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.a.height {
                // Spares the compiler the shapes that this instruction set never takes.
                _ if const { V > S::TILE_VECTORS } => {}
                1 => self.with_height::<S, 1, V, WHOLE>(simd, cols),
                2 => self.with_height::<S, 2, V, WHOLE>(simd, cols),
                3 => self.with_height::<S, 3, V, WHOLE>(simd, cols),
                4 => self.with_height::<S, 4, V, WHOLE>(simd, cols),
                5 => self.with_height::<S, 5, V, WHOLE>(simd, cols),
                _ => self.with_height::<S, ROWS, V, WHOLE>(simd, cols),
            }
        }
    }

    /// # Safety
    /// As for [`with_vectors`](Self::with_vectors), and `R` is the strips' height.
    #[inline(always)]
    unsafe fn with_height<S: Isa, const R: usize, const V: usize, const WHOLE: bool>(
        &self,
        simd: S,
        cols: Range<usize>,
    ) {
        // SAFETY: the caller's promise. One of the two strides of `a` is 1.
        unsafe {
            // Terms that are taken together are cheap to address only if that stride is a constant.
            if const { at_once::<S>(R, WHOLE) > 1 } && self.a.step != 1 {
                self.sum::<S, R, V, WHOLE, true>(simd, cols)
            } else {
                self.sum::<S, R, V, WHOLE, false>(simd, cols)
            }
        }
    }

    /// Kept out of line so that each shape gets all the registers.
    ///
    /// # Safety
    /// As for [`with_height`](Self::with_height). If `TRANSPOSED`, the rows of `a` lie side by side.
    /// If not, and terms are taken [`at_once`], each row's terms do.
    #[inline(never)]
    unsafe fn sum<
        S: Isa,
        const R: usize,
        const V: usize,
        const WHOLE: bool,
        const TRANSPOSED: bool,
    >(
        &self,
        simd: S,
        cols: Range<usize>,
    ) {
        simd.enter(
            #[inline(always)]
            move || {
                let Self { a, b, mut output, depth, .. } = *self;
                let width = if WHOLE { V * S::LANES } else { cols.len() };
                let (mut rest, mut strip) = (a.rows, a.start);
                let first = b.start.wrapping_add(cols.start / S::PANEL * b.distance);
                let distance = V.div_ceil(S::TILE_VECTORS) * b.distance;
                let count = Count::new::<S, R, WHOLE>(depth);
                let step = if count.at_once > 1 && !TRANSPOSED { 1 } else { a.step };
                loop {
                    // With an address for each row, a step of the tile adds to one register only.
                    let mut rows = [strip; R];
                    for r in 1..R {
                        rows[r] = match TRANSPOSED {
                            true => strip.wrapping_add(r),
                            false => in_register(rows[r - 1].wrapping_add(a.across)),
                        };
                    }
                    let (mut left, mut panel) = (cols.start, first);
                    loop {
                        let terms = Terms { count, a: (rows, step), b: (panel, b.step) };
                        let place = Place::<R, V> { left, width };
                        let below =
                            Below { distance: a.distance, transposed: TRANSPOSED, output, place };
                        // SAFETY: all offsets are within the extents that the caller vouches for.
                        unsafe {
                            output.with_sums(
                                simd,
                                place,
                                #[inline(always)]
                                |sums| terms.add(simd, below, sums),
                            )
                        };
                        (left, panel) = (left + width, panel.wrapping_add(distance));
                        if !WHOLE || left == cols.end {
                            break;
                        }
                    }
                    (strip, output) = (strip.wrapping_add(a.distance), output.below(R));
                    rest -= R;
                    if rest == 0 {
                        break;
                    }
                }
            },
        )
    }
}
