//! A right-hand operand that is packed once, for many products too small to repay a copy each.

use super::matrix::{Matrix, MatrixMut, pieces};
use super::output::Output;
use super::product::Epilogue;
use super::scratch::BLOCK;
use super::tile::{self, Panels, Strips};
use super::{copy, long, narrow, thin};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::isa::Isa;
use crate::level::Available;
use crate::threads;

/// A copy of `b` as the tiles read it.
#[derive(Default)]
pub struct Reused {
    numbers: Buffer,
    size: (usize, usize),
    /// The distance between rows, and between panels.
    strides: (usize, usize),
    /// The level that the panels were cut for.
    level: Option<Available>,
}

impl Reused {
    /// Copies `b`, to meet so many `rows` of `a` at a time.
    pub(crate) fn new(b: Matrix, rows: usize) -> Self {
        let mut packed = Self::default();
        packed.fill(b, rows);
        packed
    }

    /// The same, in the memory that it has.
    pub(crate) fn fill(&mut self, b: Matrix, rows: usize) {
        let (mut room, level) = (Vec::new(), Available::current().for_lanes(b.cols()));
        let (b, numbers) = (b.gathered(&mut room), &mut self.numbers);
        self.level = None;
        self.strides = dispatch!(simd at level => pack(simd, b, rows, numbers));
        (self.size, self.level) = ((b.rows(), b.cols()), Some(level));
    }

    /// `c = a b`, with as many of the first rows and columns of `b` as those two have. The epilogue
    /// may accumulate or add a bias. It stays on the calling thread.
    pub(crate) fn multiply(&self, a: Matrix, c: MatrixMut, epilogue: Epilogue) {
        let (mut room, level) = (Vec::new(), self.level.expect("it has been filled"));
        let (a, (rows, cols), bias) = (a.gathered(&mut room), c.size(), epilogue.bias);
        assert!(rows == a.rows() && (1..=self.size.0).contains(&a.cols()) && cols <= self.size.1);
        assert!(bias.is_empty() || (bias.len() == cols && !epilogue.accumulate));
        assert!(!epilogue.relu && epilogue.gate.is_empty());
        let cover = |a: Matrix, corner, c: MatrixMut, epilogue: Epilogue| {
            // SAFETY: the assertions cover the sizes, and the panels were cut for this level.
            dispatch!(simd at level => unsafe { self.cover(simd, a, corner, &c, epilogue) })
        };
        if a.cols() <= long::MOST_TERMS {
            return cover(a, (0, 0), c, epilogue);
        }
        long::multiply(a.cols(), c, epilogue, &|[rows, terms, cols], c| {
            cover(a.block(rows, terms.clone()), (terms.start, cols.start), c, Epilogue::default())
        })
    }

    /// Whether a copy of this weight would speed up its product with so many `rows`. Fewer read it in
    /// place, and more hardly feel the time of a copy.
    pub fn pays(weight: Matrix, rows: usize) -> bool {
        let is_usual =
            weight.rows() > narrow::MOST_COLS && (1..=long::MOST_TERMS).contains(&weight.cols());
        is_usual && (thin::MOST_ROWS + 1..=128).contains(&rows)
    }

    /// A copy of a dense layer's weight.
    pub fn of_weight(weight: Matrix) -> Self {
        Self::new(weight.t(), usize::MAX)
    }

    /// Whether it was made for the instruction set in use.
    pub fn is_current(&self) -> bool {
        self.level.map(Available::level)
            == Some(Available::current().for_lanes(self.size.1).level())
    }

    /// The whole product in a new vector, on several threads if that is worth it.
    pub(crate) fn new_product(&self, a: Matrix, epilogue: Epilogue) -> Vec<f32> {
        let (m, (k, n), level) = (a.rows(), self.size, self.level.expect("it has been filled"));
        assert!(a.cols() == k && a.has_unit_stride() && [0, n].contains(&epilogue.bias.len()));
        assert!(!epilogue.accumulate && epilogue.gate.is_empty());
        let c = Fresh::new(m.saturating_mul(n));
        // 64 columns are whole panels at any level.
        threads::in_parts(n, 64, (k * n).saturating_mul(m + threads::NUMBER), |cols| {
            let (c, bias) = (&c, epilogue.bias.get(cols.clone()).unwrap_or_default());
            // SAFETY: the assertions cover the sizes, and each part has columns of its own.
            dispatch!(simd at level => unsafe {
                let c = c.rows(cols.start, (m, cols.len()), n);
                self.cover(simd, a, (0, cols.start), &c, Epilogue { bias, ..epilogue })
            })
        });
        // SAFETY: the parts cover it.
        unsafe { c.finish() }
    }

    /// # Safety
    /// `simd` is the level of the panels, `a` has a unit stride, and the sizes agree with
    /// what `b` has from row `top` and column `left`, which starts a panel.
    #[inline(always)]
    unsafe fn cover<S: Isa>(
        &self,
        simd: S,
        a: Matrix,
        (top, left): (usize, usize),
        c: &MatrixMut,
        epilogue: Epilogue,
    ) {
        let ((step, distance), depth, stride) = (self.strides, a.cols(), c.stride());
        let (runs, all) = (Strips::of::<S>(a), c.size().1);
        // Every strip meets a block while it is in the L2 cache. One strip has nothing to gain.
        let whole = a.rows() <= tile::ROWS || depth * all <= BLOCK;
        let width = if whole { all.max(1) } else { (BLOCK / depth / S::PANEL).max(1) * S::PANEL };
        for cols in pieces(0..all, width) {
            let first =
                self.numbers[(left + cols.start) / S::PANEL * distance + top * step..].as_ptr();
            let panels = Panels { start: first, step, distance, depth, cols: cols.len() };
            let c = c.at(0, cols.start);
            let start = match epilogue.bias {
                _ if epilogue.accumulate => Some((c.cast_const(), stride)),
                [] => None,
                bias => Some((bias[cols.start..].as_ptr(), 0)),
            };
            let output = Output { c, stride, start, relu: epilogue.relu, gate: None };
            // SAFETY: the caller's promise, and `c` is borrowed exclusively.
            unsafe { tile::cover(simd, &runs, &panels, output) }
        }
    }
}

/// Returns the strides of the panels. For a single row they lie side by side, so that it can take
/// several at once.
#[inline(always)]
fn pack<S: Isa>(simd: S, b: Matrix, rows: usize, room: &mut Buffer) -> (usize, usize) {
    let padded = b.cols().next_multiple_of(S::LANES);
    let width = if rows == 1 { padded } else { padded.min(S::PANEL) };
    copy::to_panels(simd, &b, width, room);
    (width, if width == padded { S::PANEL } else { b.rows() * width })
}
