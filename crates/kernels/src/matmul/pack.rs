//! Copies of the operands in the order that tiles read them, made only where that pays.

use super::tile::{self, ROWS};
use super::{BLOCK, DEPTH, Matrix, SMALL, copy, pieces, sparse};
use crate::address::prefetch_from;
use crate::isa::Isa;
use std::cell::RefCell;

/// Rows of `a` in strips of one height, in place or packed.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    pub start: *const f32,
    /// The distance between neighbours along the shared dimension.
    pub step: usize,
    /// The distance between the rows of a strip.
    pub across: usize,
    /// The distance between strips.
    pub distance: usize,
    pub height: usize,
    /// A multiple of `height`.
    pub rows: usize,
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
            set_aside(&mut self.a.0, (rows * depth).div_ceil(LINE));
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

impl Strips {
    /// Kept out of line, so that a small product does not pay for setting it up.
    ///
    /// # Safety
    /// The rows lie side by side at each of `depth` steps, and `packed` has room for them all.
    #[inline(never)]
    unsafe fn pack<const LARGE: bool>(self, depth: usize, packed: *mut f32) -> Self {
        let Self { start, step, height, rows, .. } = self;
        // Eight steps at a time fill whole cache lines of a strip, from lines that fit one L1 set.
        // Strips that are `LARGE` leave the L2 cache, and each write would wait for its line. So they
        // take longer turns, and ask for the lines of the next strip but one.
        for steps in pieces(0..depth, if LARGE { 32 } else { 8 }) {
            for top in (0..rows).step_by(height) {
                if LARGE {
                    let ahead = (top + 2 * height) * depth + steps.start * height;
                    prefetch_from(packed.wrapping_add(ahead), steps.len() * height);
                }
                // SAFETY: the caller's promise.
                let copy = |k: usize, height: usize| unsafe {
                    let to = packed.add(top * depth + k * height);
                    start.add(k * step + top).copy_to_nonoverlapping(to, height)
                };
                // A constant length needs no call.
                match height {
                    ROWS => steps.clone().for_each(|k| copy(k, ROWS)),
                    5 => steps.clone().for_each(|k| copy(k, 5)),
                    4 => steps.clone().for_each(|k| copy(k, 4)),
                    low => steps.clone().for_each(|k| copy(k, low)),
                }
            }
        }
        Self { start: packed, step: height, distance: height * depth, ..self }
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

    /// `a` as two runs of strips, the higher ones first, to meet `cols` of `b`. Either may be empty.
    ///
    /// A large transposed `a`, as in the weights' gradient, is packed: in place, every step of a
    /// tile would touch another cache line and often another page.
    #[inline(always)]
    pub fn strips<S: Isa>(&mut self, _: S, a: Matrix, cols: usize) -> [Strips; 2] {
        // So few tiles to a strip do not repay its copy, as long as `a` stays in the L2 cache.
        const FEW_PANELS: usize = 4;
        let most_in_place = if cols <= FEW_PANELS * S::PANEL { BLOCK } else { SMALL };
        let (across, step) = a.strides;
        let (height, taller) = tile::heights::<S>(a.rows, a.cols);
        let run = |top: usize, rows, height| {
            let start = a.data.as_ptr().wrapping_add(top * across);
            Strips { start, step, across, distance: height * across, height, rows }
        };
        let runs = [run(0, taller, height + 1), run(taller, a.rows - taller, height)];
        if step > LINE && a.cols * step > most_in_place {
            assert!(across == 1 && (a.cols - 1) * step + a.rows <= a.data.len());
            let packed = self.reserve(a.rows * a.cols);
            let pack =
                if a.rows * a.cols > BLOCK { Strips::pack::<true> } else { Strips::pack::<false> };
            // SAFETY: the assertion covers the reads, and the runs share the room by their rows.
            return unsafe {
                [pack(runs[0], a.cols, packed), pack(runs[1], a.cols, packed.add(taller * a.cols))]
            };
        }
        runs
    }

    /// `b` with rows that can be read as whole vectors. It stays in place if it can, and is small
    /// or meets too few `rows` of `a` to repay a copy.
    #[inline(always)]
    pub fn panels<S: Isa>(&mut self, simd: S, b: Matrix, rows: usize) -> Panels {
        let (step, across) = b.strides;
        let reach = b.rows.saturating_sub(1) * step + b.cols.next_multiple_of(S::LANES);
        if across == 1 && reach <= b.data.len() && (b.is_small() || rows <= 2 * ROWS) {
            return Panels { start: b.data.as_ptr(), step, distance: S::PANEL };
        }
        let width = S::PANEL.min(b.cols.next_multiple_of(S::LANES));
        let start = self.pack::<S, false>(simd, &b, width).0.as_ptr();
        Panels { start, step: width, distance: b.rows * width }
    }

    /// `a` with the numbers of each row side by side.
    #[inline(always)]
    pub fn rows<'a, S: Isa>(&'a mut self, simd: S, a: Matrix<'a>) -> Matrix<'a> {
        if a.strides.1 == 1 {
            return a;
        }
        let width = a.cols.next_multiple_of(S::LANES);
        Matrix { data: self.pack::<S, false>(simd, &a, width).0, strides: (width, 1), ..a }
    }

    /// Copies `b` into panels of `width` columns, and tells whether it is `CHECKED` and surely finite.
    #[inline(always)]
    pub fn pack<S: Isa, const CHECKED: bool>(
        &mut self,
        simd: S,
        b: &Matrix,
        width: usize,
    ) -> (&[f32], bool) {
        let (step, across) = b.strides;
        assert!(b.rows == 0 || (b.rows - 1) * step + (b.cols - 1) * across < b.data.len());
        assert!(width.is_multiple_of(S::LANES) && (width == S::PANEL || b.cols <= width));
        let len = b.rows * b.cols.next_multiple_of(S::PANEL).max(width);
        let packed = self.reserve(len);
        // SAFETY: the assertions cover the reads and the width, and there is room for every panel.
        unsafe {
            let finite = match across {
                1 => copy::to_panels::<S, false, CHECKED>(simd, b, packed, width),
                _ => copy::to_panels::<S, true, CHECKED>(simd, b, packed, width),
            };
            (std::slice::from_raw_parts(packed, len), finite)
        }
    }
}
