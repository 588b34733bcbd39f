//! Copying a matrix into panels of whole vectors, transposing it on the way if need be.

use super::matrix::{Matrix, pieces};
use crate::Buffer;
use crate::isa::Isa;
use crate::square::Square;

/// Copies `b` into panels of `width` columns, each stored row after row. `width` is whole vectors, and
/// either a tile's width or enough for all of `b`. A row's last vector is filled up with zeros.
#[inline(always)]
pub(super) fn to_panels<'a, S: Isa>(
    simd: S,
    b: Matrix,
    width: usize,
    room: &'a mut Buffer,
) -> &'a [f32] {
    assert!(b.has_unit_stride() && width.is_multiple_of(S::LANES));
    assert!(width == S::PANEL || b.cols() <= width);
    let padded = if b.cols() <= width { width } else { b.cols().div_ceil(S::PANEL) * S::PANEL };
    let packed = room.resized(b.rows().saturating_mul(padded.max(b.cols())));
    // SAFETY: the assertions cover the strides and the width, and there is room for every panel.
    unsafe {
        match b.is_row_major() {
            true => squares::<S, false>(simd, &b, packed.as_mut_ptr(), width),
            false => squares::<S, true>(simd, &b, packed.as_mut_ptr(), width),
        }
    }
    packed
}

/// Copies `b` square by square, in the order that it is stored in.
///
/// # Safety
/// The numbers of a row lie side by side, or those of a column if `TRANSPOSED`. `width` is as
/// [`to_panels`] takes it, and `packed` has room for the panels.
#[inline(never)]
unsafe fn squares<S: Isa, const TRANSPOSED: bool>(
    simd: S,
    b: &Matrix,
    packed: *mut f32,
    width: usize,
) {
    simd.enter(
        #[inline(always)]
        move || {
            let stored = if TRANSPOSED { b.t() } else { *b };
            let (lines, length, stride) = (stored.rows(), stored.cols(), stored.strides().0);
            let distance = if b.cols() <= width { S::PANEL } else { b.rows() * width };
            for i in pieces(0..lines, S::LANES) {
                let copy = {
                    #[inline(always)]
                    |j: usize, size| {
                        let (row, col) = if TRANSPOSED { (j, i.start) } else { (i.start, j) };
                        let place = col / S::PANEL * distance + row * width + col % S::PANEL;
                        // SAFETY: the caller's promise.
                        unsafe {
                            let from = (stored.data().as_ptr().add(i.start * stride + j), stride);
                            square::<S, TRANSPOSED>(simd, from, size, (packed.add(place), width))
                        }
                    }
                };
                // Constant sizes take every branch out of the usual case.
                let whole = if i.len() == S::LANES { length / S::LANES } else { 0 };
                for j in 0..whole {
                    copy(j * S::LANES, (S::LANES, S::LANES));
                }
                for j in pieces(whole * S::LANES..length, S::LANES) {
                    copy(j.start, (i.len(), j.len()));
                }
            }
        },
    )
}

/// Copies up to a vector's worth of `lines`, each of up to a vector's `length`, as whole vectors.
///
/// # Safety
/// `from` holds those lines and `to` has room for the vectors. Each comes with its stride.
#[inline(always)]
unsafe fn square<S: Isa, const TRANSPOSED: bool>(
    simd: S,
    from: (*const f32, usize),
    (lines, length): (usize, usize),
    to: (*mut f32, usize),
) {
    // SAFETY: the caller's promise.
    unsafe {
        let square = match TRANSPOSED {
            true if (lines, length) == (S::LANES, S::LANES) => {
                Square::read_transposed(simd, from.0, from.1)
            }
            true => Square::read(simd, from.0, from.1, (lines, length)).transposed(),
            false => Square::read(simd, from.0, from.1, (lines, length)),
        };
        square.write(to.0, to.1, (if TRANSPOSED { length } else { lines }, S::LANES))
    }
}
