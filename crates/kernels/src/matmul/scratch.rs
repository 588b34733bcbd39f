//! The sizes of blocks, and each thread's room for packing them.

use super::matrix::Matrix;
use crate::Buffer;
use std::cell::RefCell;

/// The longest stretch of the shared dimension that a tile takes at once. Six rows of `a` then
/// fill 12 KiB, and stay in a 32 KiB L1 cache while `b` streams past.
pub(super) const DEPTH: usize = 512;
/// The most numbers in a packed block of `b`: 256 KiB, half of a small L2 cache.
pub(super) const BLOCK: usize = 1 << 16;

/// It only grows, so a warm thread allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub a: Buffer,
    pub b: Buffer,
    /// For each row of `a`, which of its terms are not zero.
    pub terms: Vec<u64>,
}

impl Scratch {
    /// Lends this thread's room, with enough for `rows` of `a` whether or not their zeros are skipped.
    /// That depends on the numbers, and must not make a later step allocate.
    #[inline(always)]
    pub fn with(a: Matrix, rows: usize, work: impl FnOnce(&mut Self)) {
        thread_local! {
            static SCRATCH: RefCell<Scratch> = RefCell::default();
        }
        SCRATCH.with_borrow_mut(|scratch| {
            if !a.is_row_major() {
                scratch.a.resized(rows * a.cols().min(DEPTH).next_multiple_of(Buffer::LINE));
            }
            // Padding a block's last panel adds less than another block.
            scratch.b.resized(2 * BLOCK);
            scratch.terms.clear();
            scratch.terms.reserve(rows);
            work(scratch)
        })
    }
}
