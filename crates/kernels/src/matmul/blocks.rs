//! The general product, cut into blocks that stay in cache and tiles that stay in registers.

use super::parts::{self, Part};
use super::product::Product;
use super::scratch::{BLOCK, DEPTH, Scratch};
use super::{pack, tile};
use crate::isa::Isa;

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    let (_, _, n) = product.size();
    dispatch!(simd at product.level.for_lanes(n) => run_on(simd, product))
}

#[inline(always)]
fn run_on<S: Isa>(simd: S, product: &mut Product) {
    let (_, k, n) = product.size();
    // Stretches of equal length, since a short last one would not repay moving the sums.
    let stretch = if k <= DEPTH { k } else { k.div_ceil(k.div_ceil(DEPTH)) };
    let width = if stretch * n <= BLOCK { n } else { BLOCK / stretch / S::PANEL * S::PANEL };
    let product = &*product;
    parts::share(product, width, &|part, scratch| {
        simd.enter(
            #[inline(always)]
            // SAFETY: the product is borrowed exclusively, and the part is one of its own.
            || unsafe { compute(simd, product, stretch, part, scratch) },
        )
    })
}

/// # Safety
/// `part` is within `c`, and is written only in its turns.
#[inline(always)]
unsafe fn compute<S: Isa>(
    simd: S,
    product: &Product,
    stretch: usize,
    part: &Part,
    scratch: &mut Scratch,
) {
    let ((a, b), (_, k, n), rows) = (product.operands(), product.size(), &part.rows);
    // There is a round even without terms, since the epilogue must still run.
    for round in 0..k.div_ceil(DEPTH).max(1) {
        let depth = round * stretch..k.min((round + 1) * stretch);
        let mut turns = part.turns(round);
        let Some(first) = turns.next() else { continue };
        let strips = pack::strips::<S>(a.block(rows.clone(), depth.clone()), n, &mut scratch.a);
        for turn in std::iter::once(first).chain(turns) {
            let block = b.block(depth.clone(), turn.cols.clone());
            let panels = pack::panels(simd, block, rows.len(), &mut scratch.b);
            let output = product.output(rows.start, turn.cols.start, &depth);
            // SAFETY: this block of `c` is the turn's, and the operands are cut to match it.
            unsafe { tile::cover(simd, &strips, &panels, output) }
        }
    }
}
