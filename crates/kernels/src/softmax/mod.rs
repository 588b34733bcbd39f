//! Softmax, as `e^(z - max) / Σ e^(z - max)`, in which no exponential overflows. `lines` has the
//! arithmetic, which cross-entropy and attention use too.

pub(crate) mod lines;

use crate::fresh::Fresh;
use crate::tensor::{Lines, Packed, Strided};
use crate::threads::{self, EXPONENTIAL};
use lines::{Backward, Softmax};

/// The softmax along `dim`, or its logarithm, which stays finite where that rounds to zero.
pub fn along(z: Strided, dim: usize, log: bool) -> Packed {
    let order = z.order();
    let (lines, z) = (Lines::of(z.dims, &order, dim), z.in_order(&order));
    let (y, softmax) = (Fresh::new(z.len()), Softmax { log, ..Softmax::PLAIN });
    threads::in_parts(z.len(), lines.block(), z.len().saturating_mul(EXPONENTIAL), |part| {
        let (z, y) = (&z[part.clone()], &y);
        // SAFETY: each part is whole blocks, with a stretch of its own.
        dispatch!(simd for lines.lanes() => unsafe {
            softmax.blocks(simd, lines, z, y.at(part.start))
        })
    });
    // SAFETY: the parts cover it.
    Packed { values: unsafe { y.finish() }, order }
}

/// The gradient before [`along`], given its result `y` and the gradient of that.
pub fn back_along(y: Strided, grad: Strided, dim: usize, log: bool) -> Packed {
    assert_eq!(y.dims, grad.dims);
    let order = y.order();
    let (lines, y, grad) =
        (Lines::of(y.dims, &order, dim), y.in_order(&order), grad.in_order(&order));
    let below = Fresh::new(y.len());
    threads::in_parts(y.len(), lines.block(), y.len().saturating_mul(EXPONENTIAL), |part| {
        let (y, grad, below) = (&y[part.clone()], &grad[part.clone()], &below);
        // SAFETY: each part is whole blocks, with a stretch of its own.
        dispatch!(simd for lines.lanes() => unsafe {
            Backward { log, scale: 1. }.blocks(simd, lines, y, grad.as_ptr(), below.at(part.start))
        })
    });
    // SAFETY: the parts cover it.
    Packed { values: unsafe { below.finish() }, order }
}

/// The softmax of each row of `width` numbers.
pub fn softmax(z: &[f32], width: usize, y: &mut [f32]) {
    assert!(z.len() == y.len() && z.len().is_multiple_of(width));
    let lines = Lines { len: width, inner: 1 };
    // SAFETY: `y` is as long as `z`.
    dispatch!(simd for width => unsafe { Softmax::PLAIN.blocks(simd, lines, z, y.as_mut_ptr()) })
}
