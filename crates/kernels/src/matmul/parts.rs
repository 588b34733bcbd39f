//! Sharing a product between threads.
//!
//! Each thread has a part of `c`. Cores differ in speed from one millisecond to the next, so a thread
//! that is done joins its neighbour, and takes blocks that the other has yet to reach.

use super::{Product, pieces};
use crate::level::{Level, level_for};
use crate::reclaim::reclaim;
use crate::threads;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Each part packs all of the operand that is not cut, which takes this many rows or columns to repay.
const PART_SIDE: usize = 64;
/// Fewer rows would not fill a tile.
const FEWEST_ROWS: usize = 8;

/// A rectangle of `c`. It is computed in rounds, each of which adds a stretch of the shared dimension
/// to one block of columns after another.
pub(super) struct Part {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// Settled once, since it shapes the blocks, on which all threads must agree.
    pub level: Level,
    /// If the part is shared, how far each block is: one up for a round begun, and one for its end.
    progress: Option<OnceLock<Vec<AtomicUsize>>>,
}

impl Part {
    #[inline(always)]
    pub fn new(rows: Range<usize>, cols: Range<usize>, shared: bool) -> Self {
        Self { level: level_for(cols.len()), rows, cols, progress: shared.then(OnceLock::new) }
    }
}

/// A block that is one thread's alone for a round, until this is dropped.
pub(super) struct Turn<'a> {
    pub cols: Range<usize>,
    progress: Option<&'a AtomicUsize>,
}

impl Drop for Turn<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.progress.inspect(|progress| _ = progress.fetch_add(1, Release));
    }
}

impl Product<'_> {
    #[inline(never)]
    pub(super) fn share(&self, threads: usize) {
        let (m, n) = (self.a.rows, self.b.cols);
        let cut = |len: usize, unit| pieces(0..len, len.div_ceil(threads).next_multiple_of(unit));
        if self.is_narrow() {
            let parts = Vec::from_iter(cut(m, FEWEST_ROWS)).into_iter();
            return threads::share(parts, |rows| self.narrow(rows));
        }
        let parts: Vec<_> = match self.cuts_columns(threads) {
            true => cut(n, PART_SIDE).map(|cols| Part::new(0..m, cols, true)).collect(),
            false => cut(m, FEWEST_ROWS).map(|rows| Part::new(rows, 0..n, true)).collect(),
        };
        threads::share(0..parts.len(), |own| {
            self.compute(&parts[own]);
            self.compute(&parts[(own + 1) % parts.len()]);
        })
    }

    /// Cutting between rows keeps the cores apart in `c`, and gives each the rows of a weight's
    /// gradient that it will update. A large weight is cut in the same way going forward, where it is
    /// transposed, since updating numbers that another core has read takes several times as long.
    fn cuts_columns(&self, parts: usize) -> bool {
        let (m, n, enough) = (self.a.rows, self.b.cols, parts * PART_SIDE);
        let large_weight = self.b.strides.1 != 1 && self.a.cols >= 2 * m;
        (m < enough && n > m) || (large_weight && n >= enough)
    }

    /// The blocks of `width` columns that this thread gets in `round`.
    ///
    /// No thread waits for a block that is busy or behind: the one that is at work on it comes by in
    /// every later round. So each block has all of its rounds, in order, whoever takes them.
    #[inline(always)]
    pub(super) fn turns<'a>(
        &self,
        part: &'a Part,
        round: usize,
        width: usize,
    ) -> impl Iterator<Item = Turn<'a>> {
        let all = part.progress.as_ref().map(|all| all.get_or_init(|| self.open(part, width)));
        pieces(part.cols.clone(), width).enumerate().filter_map(move |(block, cols)| {
            let progress = all.map(|all| &all[block]);
            let begin = |at: &AtomicUsize| {
                at.load(Relaxed) == 2 * round
                    && at.compare_exchange(2 * round, 2 * round + 1, Acquire, Relaxed).is_ok()
            };
            progress.is_none_or(begin).then(|| Turn { cols, progress })
        })
    }

    /// Other cores have read the last product that was kept in `c`.
    fn open(&self, Part { rows, cols, .. }: &Part, width: usize) -> Vec<AtomicUsize> {
        let corner = self.c.wrapping_add(rows.start * self.b.cols + cols.start);
        // SAFETY: no thread gets a turn in this part of `c` until this has returned.
        unsafe { reclaim(corner, self.b.cols, (rows.len(), cols.len())) }
        pieces(cols.clone(), width).map(|_| AtomicUsize::new(0)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matmul::{Epilogue, Matrix};

    #[test]
    fn a_busy_block_is_passed_over_and_left_to_its_thread() {
        let (ones, mut c) = ([1.; 20], [0.; 20]);
        let (a, b) = (Matrix::new(&ones[..1], 1, 1), Matrix::new(&ones, 1, 20));
        let product = Product { a, b, c: c.as_mut_ptr(), epilogue: Epilogue::default() };
        let part = Part::new(0..1, 0..20, true);
        let take = |round| Vec::from_iter(product.turns(&part, round, 8).map(|it| it.cols.start));

        let held = product.turns(&part, 0, 8).next().unwrap();
        assert_eq!([take(0), take(1)], [[8, 16], [8, 16]]);
        drop(held);
        // The block is now free but a round behind the others.
        assert_eq!(take(2), [8, 16]);
        assert_eq!([take(0), take(1), take(2)], [&[][..], &[0], &[0]]);
    }
}
