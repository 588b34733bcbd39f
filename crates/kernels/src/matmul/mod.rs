//! `c = a b`, cut into blocks that stay in cache and tiles that stay in registers.
//!
//! Every element of `c` is one chain of multiply-adds in the order of the shared dimension. So its
//! bits depend neither on the blocks, nor on the threads, nor on the other rows in the batch.
//! Where `a` has many zeros, [`sparse`] leaves them out of the same chains. A [`narrow`] product
//! has a chain for each lane instead, which is just as fixed.

mod copy;
mod narrow;
mod output;
mod pack;
mod parts;
mod prepared;
mod small;
mod sparse;
mod terms;
mod tile;
mod turned;

use crate::isa::Isa;
use crate::threads;
pub(crate) use output::Epilogue;
use output::Output;
use pack::Scratch;
use parts::Part;
pub use prepared::Prepared;
use std::ops::Range;

/// The longest stretch of the shared dimension that a tile takes at once. Six rows of `a` then
/// fill 12 KiB, and stay in a 32 KiB L1 cache while `b` streams past.
const DEPTH: usize = 512;
/// The most numbers in a packed block of `b`: 256 KiB, half of a small L2 cache.
const BLOCK: usize = 1 << 16;
/// An operand up to this size is in the L1 cache whatever its strides, so packing cannot pay.
const SMALL: usize = 1 << 12;
/// The fewest multiply-adds worth a thread: about 10 µs of work.
const LEAST_PART: usize = 1 << 19;

/// A slice seen as a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    data: &'a [f32],
    rows: usize,
    cols: usize,
    /// How far apart the rows are, and the columns. One of the two is 1.
    strides: (usize, usize),
}

impl<'a> Matrix<'a> {
    /// A matrix stored row after row.
    #[inline]
    pub fn new(data: &'a [f32], rows: usize, cols: usize) -> Self {
        assert!(Some(data.len()) == rows.checked_mul(cols));
        Self { data, rows, cols, strides: (cols, 1) }
    }

    /// The transpose, without a copy.
    #[inline]
    pub fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, strides: (self.strides.1, self.strides.0), ..self }
    }

    #[inline(always)]
    fn is_small(self) -> bool {
        self.rows * self.strides.0 <= SMALL
    }

    #[inline(always)]
    fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let start = rows.start * self.strides.0 + cols.start * self.strides.1;
        let data = self.data.get(start..).unwrap_or_default();
        Self { data, rows: rows.len(), cols: cols.len(), ..self }
    }
}

/// A whole product, whose sizes have been checked.
struct Product<'a> {
    a: Matrix<'a>,
    b: Matrix<'a>,
    c: *mut f32,
    epilogue: Epilogue<'a>,
}

// SAFETY: `c` is borrowed exclusively for the product, and threads write disjoint parts of it.
unsafe impl Sync for Product<'_> {}

#[inline(always)]
pub(crate) fn matmul(a: Matrix, b: Matrix, c: &mut [f32], epilogue: Epilogue) {
    Product::new(a, b, c, epilogue).run()
}

/// The product in a new vector, which is not filled with zeros first.
pub(crate) fn new_product(a: Matrix, b: Matrix, epilogue: Epilogue) -> Vec<f32> {
    let len = a.rows.saturating_mul(b.cols);
    let mut c = Vec::with_capacity(len);
    Product::new(a, b, std::ptr::slice_from_raw_parts_mut(c.as_mut_ptr(), len), epilogue).run();
    // SAFETY: a product writes all of `c`, and takes no value from it that it has not written.
    unsafe { c.set_len(len) };
    c
}

/// How many of the `cols` of `b` go into a block that is `depth` deep, to meet `rows` of `a`.
#[inline(always)]
fn block_width<S: Isa>(rows: usize, depth: usize, cols: usize) -> usize {
    // Wide blocks spare passes over `a`. If it stays in the cache, narrow ones leave more room there,
    // and more for threads to share.
    const NARROW: usize = 64;
    // So few would not repay starting each block.
    const FEW_ROWS: usize = 4 * tile::ROWS;
    const FEW_TERMS: usize = 64;
    if rows > FEW_ROWS && depth > FEW_TERMS && rows * depth <= BLOCK {
        NARROW
    } else if depth * cols <= BLOCK {
        cols
    } else {
        BLOCK / depth / S::PANEL * S::PANEL
    }
}

/// `range` in pieces of `size`, the last one shorter.
#[inline(always)]
fn pieces(mut range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let piece = range.start..range.end.min(range.start + size);
        range.start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

impl<'a> Product<'a> {
    #[inline(always)]
    fn new(a: Matrix<'a>, b: Matrix<'a>, c: *mut [f32], epilogue: Epilogue<'a>) -> Self {
        let (m, n) = (a.rows, b.cols);
        assert!(a.cols == b.rows && Some(c.len()) == m.checked_mul(n));
        assert!(
            [0, n].contains(&epilogue.bias.len()) && [0, c.len()].contains(&epilogue.gate.len())
        );
        Self { a, b, c: c.cast(), epilogue }
    }

    #[inline(never)]
    fn run(&self) {
        let small = dispatch!(simd for self.b.rows.max(self.b.cols) => self.in_registers(simd));
        if !small {
            self.in_tiles()
        }
    }

    /// Kept out of line, so that a small product does not pay for setting it up.
    #[inline(never)]
    fn in_tiles(&self) {
        if !self.turned() {
            self.in_parts()
        }
    }

    #[inline(never)]
    fn in_parts(&self) {
        let (m, k, n) = (self.a.rows, self.a.cols, self.b.cols);
        match threads::parts_for((m * n).saturating_mul(k), LEAST_PART) {
            1 if self.is_narrow() => self.narrow(0..m),
            1 if k <= DEPTH && (1..=SMALL).contains(&(k * n)) => self.in_one_block(),
            1 => self.compute(&Part::new(0..m, 0..n, false)),
            threads => self.share(threads),
        }
    }

    /// What [`compute`](Self::compute) does, without the loops that would each go round once.
    fn in_one_block(&self) {
        let (a, b) = (&self.a, &self.b);
        Scratch::with(|scratch| {
            scratch.prepare(*a, a.rows);
            dispatch!(simd for b.cols => if sparse::pays(simd, *a, *b) {
                self.skipping(simd, &Part::new(0..a.rows, 0..b.cols, false), scratch)
            } else {
                let runs = scratch.a.strips(simd, *a, b.cols);
                let output = self.output(0, 0, &(0..a.cols));
                // SAFETY: no other thread has a part of `c`, and `new` checked the sizes.
                unsafe { tile::cover(simd, &runs, *b, output, &mut scratch.b) }
            })
        })
    }

    fn compute(&self, part: &Part) {
        Scratch::with(|scratch| {
            scratch.prepare(self.a, part.rows.len());
            dispatch!(simd at part.level => {
                match sparse::pays(simd, self.a, Matrix { cols: part.cols.len(), ..self.b }) {
                    true => self.skipping(simd, part, scratch),
                    false => self.blocks(simd, part, scratch),
                }
            })
        })
    }

    /// `c` from row `top` and column `left`, while the terms in `depth` are added to it.
    #[inline(always)]
    fn output(&self, top: usize, left: usize, depth: &Range<usize>) -> Output {
        let (Epilogue { bias, relu, gate }, stride) = (self.epilogue, self.b.cols);
        let (corner, last) = (top * stride + left, depth.end == self.a.cols);
        let c = self.c.wrapping_add(corner);
        let start = match depth.start {
            0 => (!bias.is_empty()).then(|| (bias[left..].as_ptr(), 0)),
            _ => Some((c.cast_const(), stride)),
        };
        let gate = (last && !gate.is_empty()).then(|| gate[corner..].as_ptr());
        Output { c, stride, start, relu: last && relu, gate }
    }

    #[inline(always)]
    fn blocks<S: Isa>(&self, simd: S, part: &Part, scratch: &mut Scratch) {
        let (k, rows) = (self.a.cols, &part.rows);
        // Stretches of equal length, and one even if it is empty, since the epilogue must still run.
        let stretch = if k <= DEPTH { k } else { k.div_ceil(k.div_ceil(DEPTH)) };
        let width = block_width::<S>(rows.len(), stretch, self.b.cols);
        for round in 0..k.div_ceil(DEPTH).max(1) {
            let depth = round * stretch..k.min((round + 1) * stretch);
            let mut turns = self.turns(part, round, width);
            let Some(first) = turns.next() else { continue };
            let a = self.a.block(rows.clone(), depth.clone());
            let runs = scratch.a.strips(simd, a, self.b.cols);
            for turn in std::iter::once(first).chain(turns) {
                let b = self.b.block(depth.clone(), turn.cols.clone());
                let output = self.output(rows.start, turn.cols.start, &depth);
                // SAFETY: this block of `c` is the turn's, and `new` checked the sizes.
                unsafe { tile::cover(simd, &runs, b, output, &mut scratch.b) }
            }
        }
    }
}
