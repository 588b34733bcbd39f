//! Tiles: a few rows by a few vectors of `c`, summed in registers, with a loop compiled for each shape.

use super::matrix::Matrix;
use super::output::{Output, Place};
use super::terms::{Below, Count, Terms, at_once};
use crate::address::in_register;
use crate::isa::Isa;
use std::ops::Range;

/// A tile's height. Six rows by two vectors are twelve independent sums, enough to keep two
/// multiply-add units with a latency of four cycles busy, and the most that fit in 16 registers.
pub(super) const ROWS: usize = 6;
/// A tile of two vectors that is no deeper is four rows high, since storing more than eight sums stalls.
const SHALLOW: usize = 64;

/// Rows of `a` in strips of one height, in place or packed. `step` or `across` is 1.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between the rows of a strip.
    pub across: usize,
    /// The distance between strips.
    pub distance: usize,
    /// From 1 to [`ROWS`], if there are any rows.
    pub height: usize,
    /// A multiple of `height`.
    pub rows: usize,
}

impl Strips {
    /// `a` in place, as two runs whose heights differ by one, the higher first. A low strip left over
    /// at the end would have too few sums.
    #[inline(always)]
    pub fn of<S: Isa>(a: Matrix) -> [Self; 2] {
        let shallow = S::TILE_VECTORS == 2 && a.cols() <= SHALLOW;
        let count = a.rows().div_ceil(ROWS).max(if shallow { a.rows() / 4 } else { 0 }).max(1);
        let (across, step) = a.strides();
        let height = a.rows() / count;
        let higher = a.rows() % count * (height + 1);
        let run = |top: usize, rows, height| {
            let start = a.data().as_ptr().wrapping_add(top * across);
            Self { start, step, across, distance: height * across, height, rows }
        };
        [run(0, higher, height + 1), run(higher, a.rows() - higher, height)]
    }
}

/// A block of `b` in panels of a tile's width, in place or packed. Each row can be read up to a whole
/// number of vectors.
#[derive(Clone, Copy)]
pub(super) struct Panels {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between panels.
    pub distance: usize,
    pub depth: usize,
    pub cols: usize,
}

/// Adds `a b` to `output`, where `a` is `runs` of strips, one below the other.
///
/// # Safety
/// The strips and the panels are as their fields say, and the strips are as long as `b` is deep.
/// `output` has their rows and the columns of `b`, and no other thread touches those.
#[inline(always)]
pub(super) unsafe fn cover<S: Isa>(simd: S, runs: &[Strips], b: &Panels, mut output: Output) {
    for a in runs.iter().filter(|run| run.rows > 0) {
        // SAFETY: the caller's promise.
        unsafe { Tiles { a, b, output: &output }.run(simd) };
        output = output.below(a.rows);
    }
}

/// Rows of tiles: strips of `a` that have one height, against all the panels in a block of `b`.
#[derive(Clone, Copy)]
struct Tiles<'a> {
    a: &'a Strips,
    b: &'a Panels,
    output: &'a Output,
}

impl Tiles<'_> {
    /// # Safety
    /// As for [`cover`], and there is at least one strip.
    #[inline(always)]
    unsafe fn run<S: Isa>(&self, simd: S) {
        let whole = self.b.cols / S::PANEL * S::PANEL;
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
            match (self.b.cols % S::PANEL).div_ceil(S::LANES) {
                1 => self.with_vectors::<S, 1, false>(simd, whole..self.b.cols),
                2 => self.with_vectors::<S, 2, false>(simd, whole..self.b.cols),
                3 => self.with_vectors::<S, 3, false>(simd, whole..self.b.cols),
                4 => self.with_vectors::<S, 4, false>(simd, whole..self.b.cols),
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
                _ if const { V > S::TILE_VECTORS || (!WHOLE && (V - 1) * S::LANES + 1 >= S::PANEL) } =>
                    {}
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
                let (a, b, mut output) = (*self.a, *self.b, *self.output);
                let width = if WHOLE { V * S::LANES } else { cols.len() };
                let (mut rest, mut strip) = (a.rows, a.start);
                let first = b.start.wrapping_add(cols.start / S::PANEL * b.distance);
                let distance = V.div_ceil(S::TILE_VECTORS) * b.distance;
                let count = Count::new::<S, R, WHOLE>(b.depth);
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
