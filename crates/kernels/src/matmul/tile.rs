//! The innermost loop: a few rows by a few vectors of `c`, summed in registers.

use super::pack::Piece;
use crate::isa::Isa;
use crate::vector::Vector;

/// A tile's height. Six rows by two vectors are twelve independent sums, enough to keep two
/// multiply-add units with a latency of four cycles busy, and the most that fit in 16 registers.
pub(super) const ROWS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// `rows` by `depth`.
    pub a: Piece,
    /// `depth` rows, each readable up to a whole number of vectors.
    pub b: Piece,
    /// `rows` by `cols`, with rows `c_stride` apart.
    pub c: *mut f32,
    pub c_stride: usize,
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    /// Whether `c` already holds the sums over an earlier stretch.
    pub resume: bool,
    /// `cols` numbers.
    pub bias: Option<*const f32>,
    pub relu: bool,
    /// Laid out like `c`.
    pub gate: Option<*const f32>,
}

impl Tile {
    /// # Safety
    /// Every pointer is valid for the extent that its field states, `rows` is from 1 to [`ROWS`],
    /// and `cols` from 1 to a panel's width.
    #[inline(always)]
    pub unsafe fn run<S: Isa>(&self, simd: S) {
        // SAFETY: the caller's promise, and each call covers exactly `cols`.
        unsafe {
            match self.cols.div_ceil(S::LANES) {
                1 => self.with_vectors::<S, 1>(simd),
                3 if S::TILE_VECTORS > 2 => self.with_vectors::<S, 3>(simd),
                4 if S::TILE_VECTORS > 2 => self.with_vectors::<S, 4>(simd),
                _ => self.with_vectors::<S, 2>(simd),
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), and `cols` ends in the last of `V` vectors.
    #[inline(always)]
    unsafe fn with_vectors<S: Isa, const V: usize>(&self, simd: S) {
        // SAFETY: the caller's promise, and the calls cover each of the tile's rows once.
        unsafe {
            match self.rows {
                ROWS => return self.sum::<S, ROWS, V>(simd, 0),
                4.. => self.sum::<S, 4, V>(simd, 0),
                2.. => self.sum::<S, 2, V>(simd, 0),
                _ => {}
            }
            if self.rows % 2 == 1 {
                self.sum::<S, 1, V>(simd, self.rows - 1);
            }
        }
    }

    /// Computes `R` rows from row `top`. Kept out of line so that each shape gets all the registers.
    ///
    /// # Safety
    /// As for [`with_vectors`](Self::with_vectors), and `top + R` is at most `rows`.
    #[inline(never)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant ranges unroll, which keeps the sums in registers"
    )]
    unsafe fn sum<S: Isa, const R: usize, const V: usize>(&self, simd: S, top: usize) {
        simd.enter(
            #[inline(always)]
            // SAFETY: all offsets are within the extents that the caller vouches for.
            move || unsafe {
                let Self { a, b, c, c_stride, cols, .. } = *self;
                let offset = |r: usize, v: usize| (top + r) * c_stride + v * S::LANES;
                let count = |v: usize| if v + 1 < V { S::LANES } else { cols - v * S::LANES };

                let mut sums = [[Vector::splat(simd, 0.); V]; R];
                macro_rules! each_sum {
                    ($r:ident, $v:ident => $body:expr) => {
                        for $r in 0..R {
                            for $v in 0..V {
                                $body;
                            }
                        }
                    };
                }
                if self.resume {
                    each_sum!(r, v => sums[r][v] = Vector::read(simd, c.add(offset(r, v)), count(v)));
                } else if let Some(bias) = self.bias {
                    each_sum!(r, v => sums[r][v] = Vector::read(simd, bias.add(v * S::LANES), count(v)));
                }

                for k in 0..self.depth {
                    let mut row = [Vector::splat(simd, 0.); V];
                    for v in 0..V {
                        row[v] = Vector::read(simd, b.start.add(k * b.step + v * S::LANES), S::LANES);
                    }
                    let column = a.start.add(k * a.step + top * a.across);
                    each_sum!(r, v => sums[r][v] = row[v].mul_add(*column.add(r * a.across), sums[r][v]));
                }

                if self.relu {
                    each_sum!(r, v => sums[r][v] = sums[r][v].relu());
                }
                if let Some(gate) = self.gate {
                    each_sum!(r, v => sums[r][v] =
                        Vector::read(simd, gate.add(offset(r, v)), count(v)).if_not_positive(0., sums[r][v]));
                }
                each_sum!(r, v => sums[r][v].write(c.add(offset(r, v)), count(v)));
            },
        )
    }
}
