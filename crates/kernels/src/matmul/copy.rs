//! Copying a matrix into panels of whole vectors, transposing it on the way if need be.

use super::{Matrix, pieces};
use crate::isa::Isa;
use crate::square::Square;
use crate::vector::Vector;

/// Copies `b` square by square, in the order that it is stored in. Also tells whether all of it is
/// finite, which costs next to nothing while it passes through the registers.
///
/// # Safety
/// All of `b` is within its slice, and `packed` has room for its panels: `b.rows` rows of `width`
/// each. That is whole vectors, and either a tile's width or enough for all of `b`.
#[inline(never)]
pub(super) unsafe fn to_panels<S: Isa, const TRANSPOSED: bool>(
    simd: S,
    b: &Matrix,
    packed: *mut f32,
    width: usize,
) -> bool {
    simd.enter(
        #[inline(always)]
        move || {
            let (b, mut faults) = (*b, Vector::splat(simd, 0.));
            let stride = if TRANSPOSED { b.strides.1 } else { b.strides.0 };
            let (lines, length) = if TRANSPOSED { (b.cols, b.rows) } else { (b.rows, b.cols) };
            let distance = if b.cols <= width { S::PANEL } else { b.rows * width };
            for i in pieces(0..lines, S::LANES) {
                for j in pieces(0..length, S::LANES) {
                    let (row, col) =
                        if TRANSPOSED { (j.start, i.start) } else { (i.start, j.start) };
                    let place = col / S::PANEL * distance + row * width + col % S::PANEL;
                    // SAFETY: the caller's promise.
                    unsafe {
                        let from = (b.data.as_ptr().add(i.start * stride + j.start), stride);
                        let (to, whole) = ((packed.add(place), width), (S::LANES, S::LANES));
                        // Constant sizes take every branch out of the usual case.
                        faults = match (i.len(), j.len()) {
                            size if size == whole => {
                                square::<S, TRANSPOSED>(from, whole, to, faults)
                            }
                            size => square::<S, TRANSPOSED>(from, size, to, faults),
                        }
                    }
                }
            }
            simd.zeros(faults.lanes).count_ones() as usize == S::LANES
        },
    )
}

/// Copies up to a vector's worth of `lines`, each of up to a vector's `length`, as whole vectors.
/// Returns `faults`, with NaN in the lanes that also met a number that is not finite.
///
/// # Safety
/// `from` holds those lines and `to` has room for the vectors. Each comes with its stride.
#[inline(always)]
unsafe fn square<S: Isa, const TRANSPOSED: bool>(
    from: (*const f32, usize),
    (lines, length): (usize, usize),
    to: (*mut f32, usize),
    mut faults: Vector<S>,
) -> Vector<S> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut square = Square::read(faults.simd, from.0, from.1, (lines, length));
        for line in square.lines() {
            faults.lanes = faults.simd.or_f32s(faults.lanes, (*line * 0.).lanes);
        }
        match TRANSPOSED {
            true => square.transposed().write(to.0, to.1, (length, S::LANES)),
            false => square.write(to.0, to.1, (lines, S::LANES)),
        }
    }
    faults
}
