//! Copying a matrix into panels of whole vectors, transposing it on the way if need be.

use super::matrix::{Matrix, pieces};
use crate::Buffer;
use crate::isa::Isa;
use crate::square::Square;
use crate::vector::Vector;

/// Copies `b` into panels of `width` columns, each stored row after row. `width` is whole vectors, and
/// either a tile's width or enough for all of `b`. A row's last vector is filled up with zeros.
#[inline(never)]
pub(super) fn to_panels<'a, S: Isa>(
    simd: S,
    b: &Matrix,
    width: usize,
    room: &'a mut Buffer,
) -> &'a [f32] {
    let (rows, cols) = (b.rows(), b.cols());
    assert!(b.has_unit_stride() && width.is_multiple_of(S::LANES));
    assert!(width == S::PANEL || cols <= width);
    let (panels, distance) = match cols <= width {
        true => (1, S::PANEL),
        false => (cols.div_ceil(S::PANEL), rows.saturating_mul(width)),
    };
    let packed = room.resized(rows.saturating_mul(width).saturating_mul(panels));
    let to = Layout { start: packed.as_mut_ptr(), width, distance };
    simd.enter(
        #[inline(always)]
        // SAFETY: the assertions cover the strides and the width, and there is room for every panel.
        move || unsafe {
            if b.is_row_major() { by_rows(simd, *b, to) } else { by_squares(simd, *b, to) }
        },
    );
    packed
}

/// Where the panels go.
#[derive(Clone, Copy)]
struct Layout {
    start: *mut f32,
    /// The distance between rows.
    width: usize,
    /// The distance between columns that are a tile's width apart.
    distance: usize,
}

impl Layout {
    #[inline(always)]
    fn at<S: Isa>(self, row: usize, col: usize) -> *mut f32 {
        self.start.wrapping_add(col / S::PANEL * self.distance + row * self.width + col % S::PANEL)
    }
}

/// # Safety
/// The numbers of each row lie side by side, and `to` has room for them as whole vectors.
#[inline(always)]
unsafe fn by_rows<S: Isa>(simd: S, b: Matrix, to: Layout) {
    let (whole, rest) = (b.cols() / S::LANES, b.cols() % S::LANES);
    for row in 0..b.rows() {
        let copy = {
            #[inline(always)]
            // SAFETY: the caller's promise.
            |col: usize, count| unsafe {
                let from = b.data().as_ptr().add(row * b.strides().0 + col);
                Vector::read(simd, from, count).write(to.at::<S>(row, col), S::LANES)
            }
        };
        for vector in 0..whole {
            copy(vector * S::LANES, S::LANES)
        }
        if rest > 0 {
            copy(whole * S::LANES, rest)
        }
    }
}

/// # Safety
/// The numbers of each column lie side by side, and `to` has room for the rows as whole vectors.
#[inline(always)]
unsafe fn by_squares<S: Isa>(simd: S, b: Matrix, to: Layout) {
    let stride = b.strides().1;
    for cols in pieces(0..b.cols(), S::LANES) {
        let from = |row: usize| b.data().as_ptr().wrapping_add(cols.start * stride + row);
        // Constant sizes take every branch out of the usual case.
        let whole = if cols.len() == S::LANES { b.rows() / S::LANES } else { 0 };
        // SAFETY: the caller's promise.
        unsafe {
            for row in (0..whole).map(|square| square * S::LANES) {
                let square = Square::read_transposed(simd, from(row), stride);
                square.write(to.at::<S>(row, cols.start), to.width, (S::LANES, S::LANES))
            }
            for rows in pieces(whole * S::LANES..b.rows(), S::LANES) {
                let square = Square::read(simd, from(rows.start), stride, (cols.len(), rows.len()));
                let to = (to.at::<S>(rows.start, cols.start), to.width);
                square.transposed().write(to.0, to.1, (rows.len(), S::LANES))
            }
        }
    }
}
