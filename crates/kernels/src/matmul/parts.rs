//! Sharing a product between threads.
//!
//! Each thread has a part of `c`. Cores differ in speed from one millisecond to the next, so a thread
//! that is done joins its neighbour, and takes blocks that the other has yet to reach.

use super::matrix::pieces;
use super::product::Product;
use super::scratch::Scratch;
use crate::threads;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Each part packs all of the operand that is not cut, which takes this many rows or columns to repay.
const PART_SIDE: usize = 64;
/// Fewer rows would not fill a tile.
pub(super) const FEWEST_ROWS: usize = 8;

/// Cuts `c` into parts whose blocks are `width` wide, and has each computed. Two threads may be at
/// work on one part, so `compute` must write only in its [`turns`](Part::turns).
pub(super) fn share(
    product: &Product,
    width: usize,
    compute: &(dyn Fn(&Part, &mut Scratch) + Sync),
) {
    let ((a, _), (m, _, n), threads) =
        (product.operands(), product.size(), threads::worth(product.work()));
    let compute = |part: &Part| Scratch::with(a, part.rows.len(), |room| compute(part, room));
    if threads == 1 {
        return compute(&Part { rows: 0..m, cols: 0..n, width, progress: Vec::new() });
    }
    let part = |rows, cols| Part::shared(rows, cols, width);
    let cut = |len: usize, unit| pieces(0..len, len.div_ceil(threads).next_multiple_of(unit));
    let parts: Vec<_> = match cuts_columns(product, threads) {
        true => cut(n, PART_SIDE).map(|cols| part(0..m, cols)).collect(),
        false => cut(m, FEWEST_ROWS).map(|rows| part(rows, 0..n)).collect(),
    };
    threads::share(0..parts.len(), |own| {
        compute(&parts[own]);
        compute(&parts[(own + 1) % parts.len()]);
    })
}

/// Cutting between rows keeps the cores apart in `c`, and gives each the rows of a weight's
/// gradient that it will update. A large weight is cut in the same way going forward, where it is
/// transposed, since updating numbers that another core has read takes several times as long.
fn cuts_columns(product: &Product, parts: usize) -> bool {
    let ((_, b), (m, k, n), enough) = (product.operands(), product.size(), parts * PART_SIDE);
    let large_weight = !b.is_row_major() && k >= 2 * m;
    (m < enough && n > m) || (large_weight && n >= enough)
}

/// A rectangle of `c`. It is computed in rounds, each of which adds a stretch of the shared dimension
/// to one block of columns after another.
pub(super) struct Part {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// The columns in a block.
    width: usize,
    /// If the part is shared, how far each block is: one up for a round begun, and one for its end.
    progress: Vec<AtomicUsize>,
}

impl Part {
    fn shared(rows: Range<usize>, cols: Range<usize>, width: usize) -> Self {
        let progress = pieces(cols.clone(), width).map(|_| AtomicUsize::new(0)).collect();
        Self { rows, cols, width, progress }
    }

    /// The blocks that this thread gets in `round`.
    ///
    /// No thread waits for a block that is busy or behind: the one that is at work on it comes by in
    /// every later round. So each block has all of its rounds, in order, whoever takes them.
    #[inline(always)]
    pub fn turns(&self, round: usize) -> impl Iterator<Item = Turn<'_>> {
        pieces(self.cols.clone(), self.width).enumerate().filter_map(move |(block, cols)| {
            let progress = self.progress.get(block);
            let begin = |at: &AtomicUsize| {
                at.load(Relaxed) == 2 * round
                    && at.compare_exchange(2 * round, 2 * round + 1, Acquire, Relaxed).is_ok()
            };
            progress.is_none_or(begin).then(|| Turn { cols, progress })
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_block_is_passed_over_and_left_to_its_thread() {
        let part = Part::shared(0..1, 0..20, 8);
        let take = |round| Vec::from_iter(part.turns(round).map(|turn| turn.cols.start));

        let held = part.turns(0).next().unwrap();
        assert_eq!([take(0), take(1)], [[8, 16], [8, 16]]);
        drop(held);
        // The block is now free but a round behind the others.
        assert_eq!(take(2), [8, 16]);
        assert_eq!([take(0), take(1), take(2)], [&[][..], &[0], &[0]]);
    }
}
