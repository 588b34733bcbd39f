//! Copies of the operands in the order that tiles read them, made only where that pays.

use super::tile::ROWS;
use super::{BLOCK, DEPTH, Matrix, SMALL, copy, pieces, sparse};
use crate::isa::Isa;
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
    /// For each row of `a`, which of its terms are not zero.
    pub terms: Vec<u64>,
}

impl Scratch {
    #[inline(always)]
    pub fn with(work: impl FnOnce(&mut Self)) {
        thread_local! {
            static SCRATCH: RefCell<Scratch> =
                const { RefCell::new(Scratch { a: Room(Vec::new()), b: Room(Vec::new()), terms: Vec::new() }) };
        }
        SCRATCH.with_borrow_mut(work)
    }

    /// Sets aside enough for `rows` of `a`, whether or not their zeros are skipped. That depends on
    /// the numbers, and must not make a later step allocate. Pages that stay unused cost nothing.
    #[inline(always)]
    pub fn prepare(&mut self, a: Matrix, rows: usize) {
        fn set_aside<T>(room: &mut Vec<T>, len: usize) {
            room.reserve(len.saturating_sub(room.len()))
        }
        if a.strides.1 != 1 {
            let depth = a.cols.clamp(sparse::DEPTH, DEPTH);
            set_aside(&mut self.a.0, (rows.next_multiple_of(ROWS) * depth).div_ceil(LINE));
        }
        // Padding a block's last panel adds less than another block.
        set_aside(&mut self.b.0, 2 * BLOCK / LINE);
        set_aside(&mut self.terms, rows);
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
        let start = self.pack_strips(a);
        Strips { first: Strip { start, step: ROWS, across: 1 }, packed: Some(a.cols * ROWS) }
    }

    /// Packing is kept out of line, so that a small product does not pay for setting it up.
    #[inline(never)]
    fn pack_strips(&mut self, a: Matrix) -> *const f32 {
        let (across, step) = a.strides;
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
        packed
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
        let width = S::PANEL.min(b.cols.next_multiple_of(S::LANES));
        let start = self.pack(simd, &b, width).0.as_ptr();
        Panels { start, step: width, distance: b.rows * width }
    }

    /// `a` with the numbers of each row side by side.
    #[inline(always)]
    pub fn rows<'a, S: Isa>(&'a mut self, simd: S, a: Matrix<'a>) -> Matrix<'a> {
        if a.strides.1 == 1 {
            return a;
        }
        let width = a.cols.next_multiple_of(S::LANES);
        Matrix { data: self.pack(simd, &a, width).0, strides: (width, 1), ..a }
    }

    /// Copies `b` into panels of `width` columns, and tells whether all of it is finite.
    #[inline(always)]
    pub fn pack<S: Isa>(&mut self, simd: S, b: &Matrix, width: usize) -> (&[f32], bool) {
        let (step, across) = b.strides;
        assert!(b.rows == 0 || (b.rows - 1) * step + (b.cols - 1) * across < b.data.len());
        assert!(width.is_multiple_of(S::LANES) && (width == S::PANEL || b.cols <= width));
        let len = b.rows * b.cols.next_multiple_of(S::PANEL).max(width);
        let packed = self.reserve(len);
        // SAFETY: the assertions cover the reads and the width, and there is room for every panel.
        unsafe {
            let finite = match across {
                1 => copy::to_panels::<S, false>(simd, b, packed, width),
                _ => copy::to_panels::<S, true>(simd, b, packed, width),
            };
            (std::slice::from_raw_parts(packed, len), finite)
        }
    }
}
