//! The weights' gradient of a layer with few inputs, computed as `(bᵀ aᵀ)ᵀ`.
//!
//! Tiles of one vector load a number for each multiply-add, and leave lanes idle. Turned round, the
//! long side runs along the vectors. Each element keeps its chain of multiply-adds, and so its bits.

use super::{Epilogue, Product, pieces};
use crate::Buffer;
use crate::isa::Isa;
use crate::square::Square;
use std::cell::Cell;

impl Product<'_> {
    /// Computes all of `c` if it is better turned, and tells whether it did. The batch has no say, or
    /// a small one could need room that the largest did not.
    #[inline(always)]
    pub(super) fn turned(&self) -> bool {
        let Epilogue { bias, relu, gate } = self.epilogue;
        let is_weight_gradient =
            self.a.strides.1 != 1 && bias.is_empty() && !relu && gate.is_empty();
        is_weight_gradient && dispatch!(simd => self.turned_on(simd))
    }

    #[inline(always)]
    fn turned_on<S: Isa>(&self, simd: S) -> bool {
        thread_local! {
            static TURNED: Cell<Buffer> = Cell::default();
        }
        let (m, n) = (self.a.rows, self.b.cols);
        if n > S::LANES || m < S::PANEL {
            return false;
        }
        let mut room = TURNED.take();
        let turned = room.resized(n * m);
        Product::new(self.b.t(), self.a.t(), turned, self.epilogue).in_parts();
        for rows in pieces(0..m, S::LANES) {
            // SAFETY: `turned` is `n` by `m`, and `c` is `m` by `n`.
            unsafe {
                let square =
                    Square::read(simd, turned.as_ptr().add(rows.start), m, (n, rows.len()));
                square.transposed().write(self.c.add(rows.start * n), n, (rows.len(), n))
            }
        }
        TURNED.set(room);
        true
    }
}
