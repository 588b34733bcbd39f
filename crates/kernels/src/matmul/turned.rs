//! The weights' gradient of a layer with few inputs, computed as `(bᵀ aᵀ)ᵀ`.
//!
//! Tiles of one vector load a number for each multiply-add, and leave lanes idle. Turned round, the
//! long side runs along the vectors. Each element keeps its chain of multiply-adds, and so its bits.

use super::blocks;
use super::matrix::{MatrixMut, pieces};
use super::product::{Epilogue, Product};
use crate::Buffer;
use crate::isa::Isa;
use crate::square::Square;
use std::cell::RefCell;

/// The batch has no say, or a small one could need room that the largest did not.
#[inline(always)]
pub(super) fn suits(product: &Product) -> bool {
    let ((a, _), (m, _, n), lanes) = (product.operands(), product.size(), product.level.lanes());
    let Epilogue { bias, relu, gate, .. } = product.epilogue();
    !a.is_row_major() && n <= lanes && m >= 4 * lanes && bias.is_empty() && !relu && gate.is_empty()
}

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    thread_local! {
        static TURNED: RefCell<Buffer> = RefCell::default();
    }
    assert!(suits(product));
    let ((a, b), (m, _, n), level) = (product.operands(), product.size(), product.level);
    let (c, epilogue) = ((product.c().at(0, 0), product.c().stride()), product.epilogue());
    TURNED.with_borrow_mut(|room| {
        let turned = room.resized(n * m);
        if epilogue.accumulate {
            let to = (turned.as_mut_ptr(), m);
            // SAFETY: `c` is `m` by `n` and holds values, and `turned` is `n` by `m`.
            dispatch!(simd at level => unsafe { transpose(simd, c, to, (m, n)) })
        }
        let mut product = Product::new(b.t(), a.t(), MatrixMut::new(turned, n, m), epilogue);
        product.level = level;
        blocks::run(&mut product);
        let from = (turned.as_mut_ptr(), m);
        // SAFETY: as above, and the product is borrowed exclusively.
        dispatch!(simd at level => unsafe { transpose(simd, from, c, (n, m)) })
    })
}

/// # Safety
/// `from` holds a matrix of that size, and `to` has room for its transpose. Each comes with its stride.
#[inline(always)]
unsafe fn transpose<S: Isa>(
    simd: S,
    from: (*mut f32, usize),
    to: (*mut f32, usize),
    (rows, cols): (usize, usize),
) {
    for i in pieces(0..rows, S::LANES) {
        for j in pieces(0..cols, S::LANES) {
            // SAFETY: the caller's promise.
            unsafe {
                let corner = from.0.add(i.start * from.1 + j.start);
                let square = Square::read(simd, corner, from.1, (i.len(), j.len())).transposed();
                square.write(to.0.add(j.start * to.1 + i.start), to.1, (j.len(), i.len()))
            }
        }
    }
}
