//! A few rows times a weight that lies as PyTorch stores it, as when a model takes one input. That is
//! bound by memory, so the weight is read once, in place, and is transposed in registers on the way. The
//! terms keep the order that they have in the tiles.

use super::matrix::{Matrix, MatrixMut, pieces};
use super::product::{Epilogue, Product};
use crate::address::prefetch_from;
use crate::isa::Isa;
use crate::level::Available;
use crate::square::Square;
use crate::threads::{self, NUMBER};
use crate::vector::Vector;
use std::ops::Range;

/// With more rows, a copy for the tiles pays.
pub(super) const MOST_ROWS: usize = 4;
/// So many vectors of columns take turns, since each sum is one chain and would wait for itself.
const TURNS: usize = 2;

/// How a weight's numbers are stored.
pub(super) trait Format: Sync {
    type Number: Copy + Default + Sync;
    /// How many of them a lane holds.
    const IN_A_LANE: usize = size_of::<f32>() / size_of::<Self::Number>();

    /// That one of the numbers in each lane.
    fn widen<S: Isa>(lanes: Vector<S>, which: usize) -> Vector<S>;
}

struct Single;

impl Format for Single {
    type Number = f32;

    #[inline(always)]
    fn widen<S: Isa>(lanes: Vector<S>, _: usize) -> Vector<S> {
        lanes
    }
}

#[inline(always)]
pub(super) fn suits(product: &Product) -> bool {
    let (a, b) = product.operands();
    let is_weight = !b.is_row_major() && b.rows() >= product.level.lanes();
    a.rows() <= MOST_ROWS && a.is_row_major() && is_weight && product.epilogue().gate.is_empty()
}

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    let (a, b) = product.operands();
    multiply::<Single>(product.level, a, (b.data(), b.strides().1), product.c(), product.epilogue())
}

/// `c = a Wᵀ`, where the rows of `W` are `stride` apart. Nothing else uses `c` meanwhile.
pub(super) fn multiply<F: Format>(
    level: Available,
    a: Matrix,
    (weight, stride): (&[F::Number], usize),
    c: &MatrixMut,
    epilogue: Epilogue,
) {
    let ((m, n), k) = (c.size(), a.cols());
    assert!(m == a.rows() && m <= MOST_ROWS && a.is_row_major() && epilogue.gate.is_empty());
    assert!(n == 0 || (n - 1).saturating_mul(stride).saturating_add(k) <= weight.len());
    epilogue.check(c);
    let size = TURNS * level.lanes();
    threads::in_parts(n, size, (n * k).saturating_mul(NUMBER), |part| {
        dispatch!(simd at level => for cols in pieces(part, size) {
            // SAFETY: the checks above, and each part has columns of its own.
            unsafe { columns::<_, F>(simd, a, (weight.as_ptr(), stride), c, cols, epilogue) }
        })
    })
}

/// # Safety
/// The checks of [`multiply`] hold. `cols` are at most [`TURNS`] vectors, which no other thread writes.
#[inline(always)]
unsafe fn columns<S: Isa, F: Format>(
    simd: S,
    a: Matrix,
    (weight, stride): (*const F::Number, usize),
    c: &MatrixMut,
    cols: Range<usize>,
    Epilogue { accumulate, bias, relu, .. }: Epilogue,
) {
    let (mut sums, depth) =
        ([[Vector::splat(simd, 0.); MOST_ROWS]; TURNS], S::LANES * F::IN_A_LANE);
    // SAFETY: the caller's promise.
    unsafe {
        for (cols, sums) in pieces(cols.clone(), S::LANES).zip(&mut sums) {
            for (row, sum) in sums[..a.rows()].iter_mut().enumerate() {
                if accumulate || !bias.is_empty() {
                    let start = if accumulate {
                        c.at(row, cols.start)
                    } else {
                        bias[cols.start..].as_ptr()
                    };
                    *sum = Vector::read(simd, start, cols.len());
                }
            }
        }
        for terms in pieces(0..a.cols(), depth) {
            for (cols, sums) in pieces(cols.clone(), S::LANES).zip(&mut sums) {
                let (from, sums) =
                    (weight.add(cols.start * stride + terms.start), &mut sums[..a.rows()]);
                // The rows are too short for the processor to foresee the next ones.
                for line in 0..S::LANES {
                    prefetch_from(from.wrapping_add((TURNS * S::LANES + line) * stride).cast(), 1)
                }
                if terms.len() == depth
                    && cols.len() == S::LANES
                    && stride % F::IN_A_LANE == 0
                    && from.cast::<f32>().is_aligned()
                {
                    let square = Square::read_transposed(simd, from.cast(), stride / F::IN_A_LANE);
                    add::<S, F>(square, a, terms.start, depth, sums)
                } else {
                    let mut square = Square::zeros(simd);
                    for (line, vector) in square.lines()[..cols.len()].iter_mut().enumerate() {
                        let to = std::ptr::from_mut(&mut vector.lanes).cast();
                        from.add(line * stride).copy_to_nonoverlapping(to, terms.len())
                    }
                    add::<S, F>(square.transposed(), a, terms.start, terms.len(), sums)
                }
            }
        }
        for (cols, sums) in pieces(cols, S::LANES).zip(&sums) {
            for (row, &sum) in sums[..a.rows()].iter().enumerate() {
                if relu { sum.relu() } else { sum }.write(c.at(row, cols.start), cols.len())
            }
        }
    }
}

/// Adds `count` terms from `first`, whose weights are the lines of `square`.
///
/// # Safety
/// `a` has those terms, side by side, in a row for each of `sums`.
#[inline(always)]
unsafe fn add<S: Isa, F: Format>(
    mut square: Square<S>,
    a: Matrix,
    first: usize,
    count: usize,
    sums: &mut [Vector<S>],
) {
    for (row, sum) in sums.iter_mut().enumerate() {
        let (factors, mut total) =
            (a.data().as_ptr().wrapping_add(row * a.strides().0 + first), *sum);
        for (line, &lanes) in square.lines().iter().enumerate() {
            for which in 0..F::IN_A_LANE {
                if line * F::IN_A_LANE + which < count {
                    // SAFETY: the caller's promise.
                    total = F::widen(lanes, which)
                        .mul_add(unsafe { *factors.add(line * F::IN_A_LANE + which) }, total)
                }
            }
        }
        *sum = total;
    }
}
