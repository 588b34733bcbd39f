//! The operands as tiles read them: in place, or copied where that pays.

use super::copy;
use super::matrix::{Matrix, pieces};
use super::scratch::BLOCK;
use super::tile::{Panels, ROWS, Strips};
use crate::Buffer;
use crate::isa::Isa;

/// An operand up to this size is in the L1 cache whatever its strides, so packing cannot pay.
const SMALL: usize = 1 << 12;

/// Whether tiles read `b` in place, however many rows it meets.
#[inline(always)]
pub(super) fn stays_in_place(b: Matrix) -> bool {
    b.is_row_major() && b.rows().saturating_mul(b.strides().0) <= SMALL
}

/// `a` as two runs of strips, to meet `cols` of `b`. Either may be empty.
///
/// A large transposed `a`, as in the weights' gradient, is packed into `room`: in place, every step
/// of a tile would touch another cache line and often another page.
#[inline(always)]
pub(super) fn strips<S: Isa>(a: Matrix, cols: usize, room: &mut Buffer) -> [Strips; 2] {
    // So few tiles to a strip do not repay its copy, as long as `a` stays in the L2 cache.
    const FEW_PANELS: usize = 4;
    let most_in_place = if cols <= FEW_PANELS * S::PANEL { BLOCK } else { SMALL };
    let (runs, depth, (across, step)) = (Strips::of::<S>(a), a.cols(), a.strides());
    if across != 1 || step <= Buffer::LINE || depth.saturating_mul(step) <= most_in_place {
        return runs;
    }
    let packed = room.resized(a.rows() * depth).as_mut_ptr();
    // SAFETY: the runs are those of `a`, and they share the room by their rows.
    unsafe {
        let second = packed.add(runs[0].rows * depth);
        [pack_strips(runs[0], depth, packed), pack_strips(runs[1], depth, second)]
    }
}

/// # Safety
/// The rows lie side by side at each of `depth` steps, and `packed` has room for them all.
#[inline(never)]
unsafe fn pack_strips(strips: Strips, depth: usize, packed: *mut f32) -> Strips {
    let Strips { start, step, height, rows, .. } = strips;
    // Eight steps at a time fill whole cache lines of a strip, from lines that fit one L1 set.
    for steps in pieces(0..depth, 8) {
        for top in (0..rows).step_by(height) {
            // SAFETY: the caller's promise.
            let copy = |k: usize, height: usize| unsafe {
                let to = packed.add(top * depth + k * height);
                start.add(k * step + top).copy_to_nonoverlapping(to, height)
            };
            // A constant length needs no call.
            match height {
                ROWS => steps.clone().for_each(|k| copy(k, ROWS)),
                5 => steps.clone().for_each(|k| copy(k, 5)),
                low => steps.clone().for_each(|k| copy(k, low)),
            }
        }
    }
    Strips { start: packed, step: height, distance: height * depth, ..strips }
}

/// `b` with rows that can be read as whole vectors. It stays in place if it can, and is small or
/// meets too few `rows` of `a` to repay a copy into `room`.
#[inline(always)]
pub(super) fn panels<S: Isa>(simd: S, b: Matrix, rows: usize, room: &mut Buffer) -> Panels {
    let (depth, cols, step) = (b.rows(), b.cols(), b.strides().0);
    let padded = cols.next_multiple_of(S::LANES);
    let cheap = stays_in_place(b) || (b.is_row_major() && rows <= 2 * ROWS);
    if cheap && depth.saturating_sub(1) * step + padded <= b.data().len() {
        return Panels { start: b.data().as_ptr(), step, distance: S::PANEL, depth, cols };
    }
    let width = S::PANEL.min(padded);
    let start = copy::to_panels(simd, &b, width, room).as_ptr();
    Panels { start, step: width, distance: depth * width, depth, cols }
}
