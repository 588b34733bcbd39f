//! Copies of the operands in the order that tiles read them, made only where that pays.

use super::tile::ROWS;
use super::{Matrix, SMALL, pieces};
use crate::isa::Isa;
use crate::vector::Vector;
use std::cell::RefCell;

/// What one tile reads of an operand: a strip of rows of `a`, or a panel of columns of `b`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between neighbours across it.
    pub across: usize,
}

/// All the pieces of a block, in place or packed.
pub(super) struct Pieces {
    first: Piece,
    distance: usize,
}

impl Pieces {
    #[inline(always)]
    fn new(start: *const f32, step: usize, across: usize, distance: usize) -> Self {
        Self { first: Piece { start, step, across }, distance }
    }

    #[inline(always)]
    pub fn piece(&self, index: usize) -> Piece {
        Piece { start: self.first.start.wrapping_add(index * self.distance), ..self.first }
    }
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

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

pub(super) struct Room(Vec<CacheLine>);

impl Room {
    #[inline(always)]
    fn reserve(&mut self, numbers: usize) -> *mut f32 {
        if self.0.len() * 16 < numbers {
            self.0.resize(numbers.div_ceil(16), CacheLine([0.; 16]));
        }
        self.0.as_mut_ptr().cast()
    }

    /// `a` in strips of [`ROWS`] rows. A large transposed `a`, as in the weights' gradient, is
    /// packed: in place, every step of a tile would touch another cache line and often another page.
    #[inline(always)]
    pub fn strips(&mut self, a: Matrix) -> Pieces {
        let (across, step) = a.strides;
        if step == 1 || a.cols * step <= SMALL || step <= 16 {
            return Pieces::new(a.data.as_ptr(), step, across, ROWS * across);
        }
        let distance = a.cols * ROWS;
        let packed = self.reserve(a.rows.div_ceil(ROWS) * distance);
        // Sixteen steps at a time fill whole cache lines of a strip, from lines that are still in L1.
        for steps in pieces(0..a.cols, 16) {
            for (strip, rows) in pieces(0..a.rows, ROWS).enumerate() {
                for k in steps.clone() {
                    let from = &a.data[k * step..][rows.clone()];
                    // SAFETY: the strip has room for `ROWS` numbers at each of `a.cols` steps.
                    unsafe {
                        let to = packed.add(strip * distance + k * ROWS);
                        match from.len() {
                            ROWS => to.copy_from_nonoverlapping(from.as_ptr(), ROWS),
                            short => to.copy_from_nonoverlapping(from.as_ptr(), short),
                        }
                    }
                }
            }
        }
        Pieces::new(packed, ROWS, 1, distance)
    }

    /// `b` in panels of a tile's width, with rows that can be read as whole vectors. It stays
    /// in place if it can, and is small or meets too few `rows` of `a` to repay a copy.
    #[inline(always)]
    pub fn panels<S: Isa>(&mut self, simd: S, b: Matrix, rows: usize) -> Pieces {
        let panel = S::TILE_VECTORS * S::LANES;
        let (step, across) = b.strides;
        let reach = b.rows.saturating_sub(1) * step + b.cols.next_multiple_of(S::LANES);
        if across == 1 && reach <= b.data.len() && (b.rows * step <= SMALL || rows <= 2 * ROWS) {
            return Pieces::new(b.data.as_ptr(), step, 1, panel);
        }
        let width = panel.min(b.cols.next_multiple_of(S::LANES));
        let distance = b.rows * width;
        let packed = self.reserve(b.cols.div_ceil(panel) * distance);
        let place = |row: usize, col: usize| col / panel * distance + row * width + col % panel;
        if across == 1 {
            for row in 0..b.rows {
                let from = &b.data[row * step..][..b.cols];
                for cols in pieces(0..b.cols, S::LANES) {
                    // SAFETY: `cols` is within `from`, and each panel has `b.rows` rows of `width`.
                    unsafe {
                        let values = Vector::read(simd, from.as_ptr().add(cols.start), cols.len());
                        values.write(packed.add(place(row, cols.start)), S::LANES);
                    }
                }
            }
        } else {
            for cols in pieces(0..b.cols, S::LANES) {
                for rows in pieces(0..b.rows, S::LANES) {
                    let to = packed.wrapping_add(place(rows.start, cols.start));
                    // SAFETY: the square's rows are within the panel, as above.
                    unsafe { transpose(simd, b.block(rows, cols.clone()), to, width) }
                }
            }
        }
        Pieces::new(packed, width, 1, distance)
    }
}

/// Writes the rows of `square`, which is stored column after column and at most a vector each way.
///
/// # Safety
/// `to` has room for `square.rows` whole vectors, `stride` apart.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant ranges unroll, which keeps the square in registers"
)]
unsafe fn transpose<S: Isa>(simd: S, square: Matrix, to: *mut f32, stride: usize) {
    let Matrix { data, rows, cols, strides: (_, across) } = square;
    assert!((cols - 1) * across + rows <= data.len());
    let zero = Vector::splat(simd, 0.);
    let mut vectors = [zero.lanes; 16];
    for col in 0..S::LANES {
        if col < cols {
            // SAFETY: the assertion covers the last column, and so all of them.
            vectors[col] =
                unsafe { Vector::read(simd, data.as_ptr().add(col * across), rows).lanes };
        }
    }
    // A perfect shuffle, repeated once for each bit of the index, swaps row and column.
    for _ in 0..S::LANES.ilog2() {
        let before = vectors;
        for i in 0..S::LANES / 2 {
            [vectors[2 * i], vectors[2 * i + 1]] = simd.zip(before[i], before[i + S::LANES / 2]);
        }
    }
    for row in 0..S::LANES {
        if row < rows {
            // SAFETY: the caller's promise.
            unsafe { zero.with(vectors[row]).write(to.add(row * stride), S::LANES) }
        }
    }
}
