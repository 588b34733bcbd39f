//! The innermost loop: adding the terms of one tile.

use super::output::{Output, Place};
use crate::Buffer;
use crate::address::{in_register, prefetch_from};
use crate::isa::Isa;
use crate::vector::Vector;

/// How many terms a tile takes between two counts. A core that runs two threads gives each half of its
/// instructions, and counting every term then costs a tile up to a sixth of its speed. The rare shapes
/// would not repay their time to compile.
pub(super) const fn at_once<S: Isa>(rows: usize, whole: bool) -> usize {
    if S::LANES >= 8 && rows >= 4 && whole { 4 } else { 1 }
}

/// A tile's terms: `turns` of several `at_once`, and then the rest `singly`.
#[derive(Clone, Copy)]
pub(super) struct Count {
    turns: usize,
    pub at_once: usize,
    singly: usize,
    /// Whether the turns prefetch. AVX-512 would otherwise wait on the L3 cache for up to a tenth of
    /// its time. Narrower vectors wait less, and have no instructions to spare.
    prefetches: bool,
}

impl Count {
    #[inline(always)]
    pub fn new<S: Isa, const R: usize, const WHOLE: bool>(depth: usize) -> Self {
        /// A tile with no more terms is over before prefetching repays its setting up.
        const BRIEF: usize = 64;
        let at_once = const { at_once::<S>(R, WHOLE) };
        let prefetches = S::LANES == 16 && at_once > 1;
        let turns = if prefetches && depth <= BRIEF { 0 } else { depth / at_once };
        Self { turns, at_once, singly: depth - turns * at_once, prefetches }
    }
}

/// The operands of a tile that is `R` high. Each comes with the distance between its terms.
#[derive(Clone, Copy)]
pub(super) struct Terms<const R: usize> {
    pub count: Count,
    pub a: ([*const f32; R], usize),
    pub b: (*const f32, usize),
}

impl<const R: usize> Terms<R> {
    /// `sums += a b`
    ///
    /// # Safety
    /// Each row of `a` has a number for each term, and `b` a row of `V` vectors.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    pub unsafe fn add<S: Isa, const V: usize>(
        self,
        simd: S,
        below: Below<R, V>,
        sums: &mut [[Vector<S>; V]; R],
    ) {
        let Self { count, a: (a, a_step), b: (mut b, b_step) } = self;
        let Count { turns, at_once, singly, prefetches } = count;
        let mut add = {
            #[inline(always)]
            |at: usize, b: *const f32| {
                let mut row = [Vector::splat(simd, 0.); V];
                // SAFETY: the caller's promise.
                unsafe {
                    for v in 0..V {
                        row[v] = Vector::read(simd, b.add(v * S::LANES), S::LANES);
                    }
                    for r in 0..R {
                        for v in 0..V {
                            sums[r][v] = row[v].mul_add(*a[r].add(at), sums[r][v]);
                        }
                    }
                }
            }
        };
        let mut at = 0;
        for turn in 0..turns {
            if prefetches && (turn * at_once).is_multiple_of(Buffer::LINE) {
                below.prefetch(turn * at_once / Buffer::LINE, a, at);
            }
            for k in 0..at_once {
                add(at + k * a_step, b.wrapping_add(k * b_step));
            }
            (at, b) = (at + at_once * a_step, in_register(b.wrapping_add(at_once * b_step)));
        }
        for _ in 0..singly {
            add(at, b);
            (at, b) = (at + a_step, in_register(b.wrapping_add(b_step)));
        }
    }
}

/// Where to find the tile below the one at `place`. It need not exist.
#[derive(Clone, Copy)]
pub(super) struct Below<const R: usize, const V: usize> {
    /// From a strip of `a` to the next.
    pub distance: usize,
    /// Whether a strip's rows lie side by side.
    pub transposed: bool,
    pub output: Output,
    pub place: Place<R, V>,
}

impl<const R: usize, const V: usize> Below<R, V> {
    /// Asks for a cache line's worth of terms below `at` in `a`, and for one row of sums. All at once,
    /// they would hold up the loads of `b`.
    #[inline(always)]
    fn prefetch(self, row: usize, a: [*const f32; R], at: usize) {
        for r in 0..R {
            let line = if self.transposed { a[0].wrapping_add(r * Buffer::LINE) } else { a[r] };
            prefetch_from(line.wrapping_add(self.distance + at), 1);
        }
        if row < R {
            self.output.prefetch(R + row, self.place.left, self.place.width);
        }
    }
}
