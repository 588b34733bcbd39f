//! Copying a matrix into panels of whole vectors, transposing it on the way if need be.

use super::{Matrix, pieces};
use crate::isa::Isa;
use crate::square::Square;
use crate::vector::Vector;

/// Copies `b` square by square, in the order that it is stored in. If `CHECKED`, it also tells whether
/// the sum is finite, which is cheap while it passes through the registers, and means that all of it is.
///
/// # Safety
/// All of `b` is within its slice, and `packed` has room for its panels: `b.rows` rows of `width`
/// each. That is whole vectors, and either a tile's width or enough for all of `b`.
#[inline(never)]
pub(super) unsafe fn to_panels<S: Isa, const TRANSPOSED: bool, const CHECKED: bool>(
    simd: S,
    b: &Matrix,
    packed: *mut f32,
    width: usize,
) -> bool {
    simd.enter(
        #[inline(always)]
        move || {
            let (b, mut sum) = (*b, Vector::splat(simd, 0.));
            let stride = if TRANSPOSED { b.strides.1 } else { b.strides.0 };
            let (lines, length) = if TRANSPOSED { (b.cols, b.rows) } else { (b.rows, b.cols) };
            let distance = if b.cols <= width { S::PANEL } else { b.rows * width };
            for i in pieces(0..lines, S::LANES) {
                let copy = {
                    #[inline(always)]
                    |j: usize, size, sum| {
                        let (row, col) = if TRANSPOSED { (j, i.start) } else { (i.start, j) };
                        let place = col / S::PANEL * distance + row * width + col % S::PANEL;
                        // SAFETY: the caller's promise.
                        unsafe {
                            let from = (b.data.as_ptr().add(i.start * stride + j), stride);
                            square::<S, TRANSPOSED>(from, size, (packed.add(place), width), sum)
                        }
                    }
                };
                // Constant sizes take every branch out of the usual case.
                let whole = if i.len() == S::LANES { length / S::LANES } else { 0 };
                for j in 0..whole {
                    sum = copy(j * S::LANES, (S::LANES, S::LANES), sum);
                }
                for j in pieces(whole * S::LANES..length, S::LANES) {
                    sum = copy(j.start, (i.len(), j.len()), sum);
                }
            }
            CHECKED && simd.zeros((sum * 0.).lanes).count_ones() as usize == S::LANES
        },
    )
}

/// Copies up to a vector's worth of `lines`, each of up to a vector's `length`, as whole vectors.
/// Returns `sum` with those vectors added.
///
/// # Safety
/// `from` holds those lines and `to` has room for the vectors. Each comes with its stride.
#[inline(always)]
unsafe fn square<S: Isa, const TRANSPOSED: bool>(
    from: (*const f32, usize),
    (lines, length): (usize, usize),
    to: (*mut f32, usize),
    sum: Vector<S>,
) -> Vector<S> {
    let simd = sum.simd;
    // SAFETY: the caller's promise.
    let mut square = unsafe {
        match TRANSPOSED {
            true if (lines, length) == (S::LANES, S::LANES) => {
                Square::read_transposed(simd, from.0, from.1)
            }
            true => Square::read(simd, from.0, from.1, (lines, length)).transposed(),
            false => Square::read(simd, from.0, from.1, (lines, length)),
        }
    };
    // SAFETY: the caller's promise.
    unsafe { square.write(to.0, to.1, (if TRANSPOSED { length } else { lines }, S::LANES)) };
    sum + Vector::total(square.lines())
}
