//! A whole product, checked once for all the routes.

use super::matrix::{Matrix, MatrixMut};
use super::output::Output;
use crate::level::Available;
use std::ops::Range;

/// What happens to sums while they are in registers. An empty slice does nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Epilogue<'a> {
    /// Whether the sums start from what `c` holds. There is then no bias.
    pub accumulate: bool,
    /// Added to every row.
    pub bias: &'a [f32],
    pub relu: bool,
    /// Shaped like `c`, which then has no gaps, and becomes zero wherever this is not positive.
    pub gate: &'a [f32],
}

impl Epilogue<'_> {
    #[inline(always)]
    pub(super) fn check(self, c: &MatrixMut) {
        let (Self { accumulate, bias, gate, .. }, (m, n)) = (self, c.size());
        assert!(bias.is_empty() || (bias.len() == n && !accumulate));
        assert!(gate.is_empty() || (gate.len() == m * n && c.stride() == n));
    }
}

/// Its sizes agree, and each operand has a unit stride. Whoever holds it exclusively may write `c`.
pub(super) struct Product<'a> {
    a: Matrix<'a>,
    b: Matrix<'a>,
    c: MatrixMut<'a>,
    epilogue: Epilogue<'a>,
    /// Read once, since it shapes the route and the blocks, and another thread may change it.
    pub level: Available,
}

impl<'a> Product<'a> {
    #[inline(always)]
    pub fn new(a: Matrix<'a>, b: Matrix<'a>, c: MatrixMut<'a>, epilogue: Epilogue<'a>) -> Self {
        assert!(a.cols() == b.rows() && c.size() == (a.rows(), b.cols()));
        assert!(a.has_unit_stride() && b.has_unit_stride());
        epilogue.check(&c);
        Self { a, b, c, epilogue, level: Available::current() }
    }

    #[inline(always)]
    pub fn operands(&self) -> (Matrix<'a>, Matrix<'a>) {
        (self.a, self.b)
    }

    /// The rows, the terms and the columns.
    #[inline(always)]
    pub fn size(&self) -> (usize, usize, usize) {
        (self.a.rows(), self.a.cols(), self.b.cols())
    }

    /// Whether it is one column, and `a` lies in columns too. Transposed, it would fill whole vectors.
    #[inline(always)]
    pub fn is_better_as_a_row(&self) -> bool {
        let (m, _, n) = self.size();
        n == 1
            && m > 1
            && !self.a.is_row_major()
            && self.c.stride() == 1
            && self.epilogue.bias.is_empty()
    }

    pub fn as_a_row(&mut self) -> Product<'_> {
        assert!(self.is_better_as_a_row());
        let len = self.a.rows();
        // SAFETY: the column has no gaps, and is borrowed for as long.
        let c = unsafe { MatrixMut::from_raw(self.c.at(0, 0), 1, len, len) };
        Product { a: self.b.t(), b: self.a.t(), c, ..*self }
    }

    /// The multiply-adds.
    #[inline(always)]
    pub fn work(&self) -> usize {
        (self.a.rows() * self.b.cols()).saturating_mul(self.a.cols())
    }

    #[inline(always)]
    pub fn c(&self) -> &MatrixMut<'a> {
        &self.c
    }

    #[inline(always)]
    pub fn epilogue(&self) -> Epilogue<'a> {
        self.epilogue
    }

    /// `c` from row `top` and column `left`, while the terms in `depth` are added to it.
    #[inline(always)]
    pub fn output(&self, top: usize, left: usize, depth: &Range<usize>) -> Output {
        let (Epilogue { accumulate, bias, relu, gate }, stride) = (self.epilogue, self.c.stride());
        let (c, last) = (self.c.at(top, left), depth.end == self.a.cols());
        let start = match accumulate || depth.start > 0 {
            true => Some((c.cast_const(), stride)),
            false => (!bias.is_empty()).then(|| (bias[left..].as_ptr(), 0)),
        };
        let gate = (last && !gate.is_empty()).then(|| gate[top * stride + left..].as_ptr());
        Output { c, stride, start, relu: last && relu, gate }
    }
}
