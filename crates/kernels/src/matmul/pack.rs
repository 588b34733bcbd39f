//! Copies of the operands in the order that tiles read them, made only where that pays.

use super::tile::ROWS;
use super::{Matrix, SMALL, pieces};
use crate::isa::Isa;
use crate::vector::Vector;
use std::cell::RefCell;
use std::ops::Range;

/// A few rows of `a`, in place or packed.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between rows.
    pub across: usize,
}

/// A block of `b` in panels of a tile's width, in place or packed.
#[derive(Clone, Copy)]
pub(super) struct Panels {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between panels.
    pub distance: usize,
}

/// A thread's room for packing. It only grows, so a warm thread allocates nothing.
pub(super) struct Scratch {
    pub a: Room,
    pub b: Room,
}

impl Scratch {
    #[inline]
    pub fn with(work: impl FnOnce(&mut Self)) {
        thread_local! {
            static SCRATCH: RefCell<Scratch> =
                const { RefCell::new(Scratch { a: Room(Vec::new()), b: Room(Vec::new()) }) };
        }
        SCRATCH.with_borrow_mut(work)
    }
}

/// The numbers in a cache line.
const LINE: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([f32; LINE]);

pub(super) struct Room(Vec<CacheLine>);

/// A block of `a`, from which strips are taken.
pub(super) struct Strips {
    first: Strip,
    /// For a packed block, the distance between strips.
    packed: Option<usize>,
}

impl Strips {
    /// The rows of each strip. The last two share theirs, since a low tile has too few sums.
    #[inline(always)]
    pub fn rows(count: usize) -> impl Iterator<Item = Range<usize>> {
        let mut top = 0;
        std::iter::from_fn(move || {
            let left = count - top;
            let height = if left > ROWS && left < ROWS + 4 { left / 2 } else { left.min(ROWS) };
            top += height;
            (height > 0).then(|| top - height..top)
        })
    }

    #[inline(always)]
    pub fn get(&self, index: usize, top: usize) -> Strip {
        let offset = self.packed.map_or(top * self.first.across, |distance| index * distance);
        Strip { start: self.first.start.wrapping_add(offset), ..self.first }
    }
}

impl Room {
    #[inline(always)]
    fn reserve(&mut self, numbers: usize) -> *mut f32 {
        if self.0.len() * LINE < numbers {
            self.0.resize(numbers.div_ceil(LINE), CacheLine([0.; LINE]));
        }
        self.0.as_mut_ptr().cast()
    }

    /// A large transposed `a`, as in the weights' gradient, is packed: in place, every step of a
    /// tile would touch another cache line and often another page.
    #[inline(always)]
    pub fn strips(&mut self, a: Matrix) -> Strips {
        let (across, step) = a.strides;
        if step <= LINE || a.cols * step <= SMALL {
            return Strips { first: Strip { start: a.data.as_ptr(), step, across }, packed: None };
        }
        assert!(across == 1 && (a.cols - 1) * step + a.rows <= a.data.len());
        let distance = a.cols * ROWS;
        let packed = self.reserve(a.rows.div_ceil(ROWS) * distance);
        // Eight steps at a time fill whole cache lines of a strip, from lines that fit one L1 set.
        for steps in pieces(0..a.cols, 8) {
            for (strip, rows) in Strips::rows(a.rows).enumerate() {
                // SAFETY: the assertion covers the reads, and the strip has room for `ROWS`
                // numbers at each of `a.cols` steps.
                let copy = |k: usize, count| unsafe {
                    let from = a.data.as_ptr().add(k * step + rows.start);
                    from.copy_to_nonoverlapping(packed.add(strip * distance + k * ROWS), count)
                };
                match rows.len() {
                    ROWS => steps.clone().for_each(|k| copy(k, ROWS)),
                    short => steps.clone().for_each(|k| copy(k, short)),
                }
            }
        }
        Strips { first: Strip { start: packed, step: ROWS, across: 1 }, packed: Some(distance) }
    }

    /// `b` with rows that can be read as whole vectors. It stays in place if it can, and is small
    /// or meets too few `rows` of `a` to repay a copy.
    #[inline(always)]
    pub fn panels<S: Isa>(&mut self, simd: S, b: Matrix, rows: usize) -> Panels {
        let (step, across) = b.strides;
        let reach = b.rows.saturating_sub(1) * step + b.cols.next_multiple_of(S::LANES);
        if across == 1 && reach <= b.data.len() && (b.rows * step <= SMALL || rows <= 2 * ROWS) {
            return Panels { start: b.data.as_ptr(), step, distance: S::PANEL };
        }
        assert!(b.rows == 0 || (b.rows - 1) * step + (b.cols - 1) * across < b.data.len());
        let width = S::PANEL.min(b.cols.next_multiple_of(S::LANES));
        let distance = b.rows * width;
        let packed = self.reserve(b.cols.div_ceil(S::PANEL) * distance);
        let square = {
            #[inline(always)]
            |rows: Range<usize>, cols: Range<usize>| {
                let place = cols.start / S::PANEL * distance + cols.start % S::PANEL;
                // SAFETY: the assertion covers the reads, and a panel has `b.rows` rows of `width`.
                unsafe {
                    let from = b.data.as_ptr().add(rows.start * step + cols.start * across);
                    let to = packed.add(place + rows.start * width);
                    // Constant sizes take every branch out of the usual case.
                    match (rows.len(), cols.len()) {
                        size if size == (S::LANES, S::LANES) => {
                            copy_square(simd, from, b.strides, (S::LANES, S::LANES), to, width)
                        }
                        size => copy_square(simd, from, b.strides, size, to, width),
                    }
                }
            }
        };
        // The squares go in the order that `b` is stored in.
        let (outer, inner) = if across == 1 { (b.rows, b.cols) } else { (b.cols, b.rows) };
        for i in pieces(0..outer, S::LANES) {
            for j in pieces(0..inner, S::LANES) {
                if across == 1 { square(i.clone(), j) } else { square(j, i.clone()) }
            }
        }
        Panels { start: packed, step: width, distance }
    }
}

/// Copies up to a vector's worth of rows and columns, stored either way round, as whole vectors.
///
/// # Safety
/// `from` holds `rows` by `cols` at these strides, and `to` has room for `rows` vectors, `stride` apart.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
unsafe fn copy_square<S: Isa>(
    simd: S,
    from: *const f32,
    (step, across): (usize, usize),
    (rows, cols): (usize, usize),
    to: *mut f32,
    stride: usize,
) {
    let zero = Vector::splat(simd, 0.);
    // SAFETY: the caller's promise.
    unsafe {
        if across == 1 {
            for row in 0..rows {
                Vector::read(simd, from.add(row * step), cols)
                    .write(to.add(row * stride), S::LANES);
            }
            return;
        }
        let mut vectors = [zero.lanes; 16];
        for col in 0..S::LANES {
            if col < cols {
                vectors[col] = Vector::read(simd, from.add(col * across), rows).lanes;
            }
        }
        // A perfect shuffle, repeated once for each bit of the index, swaps row and column.
        for _ in 0..S::LANES.ilog2() {
            let before = vectors;
            for i in 0..S::LANES / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] =
                    simd.zip(before[i], before[i + S::LANES / 2]);
            }
        }
        for row in 0..S::LANES {
            if row < rows {
                zero.with(vectors[row]).write(to.add(row * stride), S::LANES)
            }
        }
    }
}
