//! Copying and adding through strides.

use super::strided::{by_stride, outwards};
use super::walk::Walk;
use super::{Packed, Strided};
use crate::fresh::{Fresh, build};
use crate::isa::Isa;
use crate::square::Square;
use crate::threads::{self, NUMBER};
use crate::vector::{Vector, for_spans};
use pulp::bytemuck::Pod;
use smallvec::SmallVec;
use std::borrow::Cow;

/// What tensors hold. Any bits are one, so those of four bytes can travel in a vector's lanes.
pub(crate) trait Number: Pod + Default + Send + Sync {}
impl<T: Pod + Default + Send + Sync> Number for T {}

impl<'a> Strided<'a> {
    /// The numbers row after row. They are copied only if they have to be.
    #[inline]
    pub fn contiguous(self) -> Cow<'a, [f32]> {
        if self.is_contiguous() { self.data[..self.count()].into() } else { self.in_order(&[]) }
    }

    /// The same in a new vector.
    pub fn to_vec(self) -> Vec<f32> {
        match self.contiguous() {
            Cow::Owned(values) => values,
            Cow::Borrowed(values) => {
                build(values.len(), 16, values.len() * NUMBER, |range, out| {
                    out.copy(&values[range])
                })
            }
        }
    }

    /// The numbers as a [`Packed`] of this `order` would hold them.
    pub fn in_order(self, order: &[usize]) -> Cow<'a, [f32]> {
        in_order(self, order)
    }
}

pub(crate) fn in_order<'a, T: Number>(x: Strided<'a, T>, order: &[usize]) -> Cow<'a, [T]> {
    x.check();
    let strides = packed_strides(x.dims, order);
    if (0..strides.len()).all(|dim| x.dims[dim] == 1 || x.strides[dim] == strides[dim]) {
        return x.data[..x.count()].into();
    }
    let out = Fresh::new(x.count());
    // SAFETY: `x` is checked, and those strides reach each place of the result once.
    unsafe {
        copy(x, &out, 0, &strides, order);
        out.finish().into()
    }
}

/// The numbers of a result that has these `dims`.
pub(super) fn row_after_row<T: Number>(packed: Packed<T>, dims: &[usize]) -> Vec<T> {
    let strides = &packed_strides(dims, &packed.order);
    match in_order(Strided { data: &packed.values, dims, strides }, &[]) {
        Cow::Owned(values) => values,
        Cow::Borrowed(_) => packed.values,
    }
}

pub(super) fn packed_strides(dims: &[usize], order: &[usize]) -> SmallVec<[usize; 6]> {
    let (mut strides, mut len) = (SmallVec::from_elem(0, dims.len()), 1);
    for dim in outwards(dims.len(), order) {
        (strides[dim], len) = (len, len * dims[dim]);
    }
    strides
}

/// The `parts` one after another along `dim`, in the order in memory of the largest.
pub fn join(parts: &[Strided], dim: usize) -> Packed {
    let largest = parts.iter().max_by_key(|part| part.dims[dim]).expect("there is a part");
    let (order, mut dims) = (largest.order(), SmallVec::<[usize; 6]>::from_slice(largest.dims));
    let total = parts.iter().try_fold(0usize, |total, part| total.checked_add(part.dims[dim]));
    dims[dim] = total.expect("the result fits in memory");
    let len = dims.iter().try_fold(1usize, |len, &size| len.checked_mul(size));
    let out = Fresh::new(len.expect("the result fits in memory"));
    let (strides, mut start) = (packed_strides(&dims, &order), 0);
    for &part in parts {
        part.check();
        assert!(part.dims[..dim] == dims[..dim] && part.dims[dim + 1..] == dims[dim + 1..]);
        // SAFETY: the part is checked, and has its own slice of the result.
        unsafe { copy(part, &out, start, &strides, &order) };
        start += part.dims[dim] * strides[dim];
    }
    // SAFETY: the slices cover it.
    Packed { values: unsafe { out.finish() }, order }
}

/// # Safety
/// `x` is checked. From `start`, `strides` reach a place of `out` for each of its numbers, and they
/// fall in this `order`.
unsafe fn copy<T: Number>(
    x: Strided<T>,
    out: &Fresh<T>,
    start: usize,
    strides: &[usize],
    order: &[usize],
) {
    let mut walk = Walk::new(x.dims, [x.strides, strides], order);
    // A transposition reads whole cache lines only if its rows run along the source.
    let along = walk.0.iter().position(|axis| axis.strides[0] == 1 && axis.len > 1);
    if let Some(along @ 2..) = along.filter(|_| walk.cols().strides[0] > 1) {
        walk.0.swap(1, along);
    }
    let (walk, cols, rows) = (&walk, walk.cols(), walk.rows());
    let unit = if cols.strides[0] > 1 { 16 * cols.len } else { 16 };
    threads::in_parts(x.count(), unit, x.count().saturating_mul(NUMBER), |range| {
        dispatch!(simd => walk.blocks(
            range,
            #[inline(always)]
            // SAFETY: the caller's promise, and each range has places of its own.
            |block| unsafe {
                let from = (x.data.as_ptr().add(block.starts[0]), rows.strides[0], cols.strides[0]);
                let to = (out.at(start + block.starts[1]), rows.strides[1], cols.strides[1]);
                copy_matrix(simd, from, to, (block.height, block.width))
            },
        ))
    })
}

/// Each side is where a matrix starts, how far apart its rows are, and how far its columns.
///
/// # Safety
/// The one can be read, and the other written.
#[inline(always)]
pub(super) unsafe fn copy_matrix<S: Isa, T: Number>(
    simd: S,
    (from, down, across): (*const T, usize, usize),
    (to, stride, step): (*mut T, usize, usize),
    (height, width): (usize, usize),
) {
    let in_lanes = size_of::<T>() == size_of::<f32>() && step == 1;
    // SAFETY: the caller's promise.
    unsafe {
        if in_lanes && down == 1 && across > 1 && S::LANES > 1 {
            return transpose(simd, (from.cast(), across), (to.cast(), stride), (height, width));
        }
        for row in 0..height {
            let (from, to) = (from.add(row * down), to.add(row * stride));
            match (across, step) {
                (0, _) if in_lanes => {
                    let number = Vector::splat(simd, *from.cast());
                    for_spans!(simd, at in width => at.write(to.cast(), number))
                }
                // A call would take longer than so short a row.
                (1, _) if in_lanes && width <= 256 => {
                    for_spans!(simd, at in width => at.write(to.cast(), at.read(from.cast())))
                }
                (0, 1) => (0..width).for_each(|col| to.add(col).write(*from)),
                (1, 1) => from.copy_to_nonoverlapping(to, width),
                _ => (0..width).for_each(|col| to.add(col * step).write(*from.add(col * across))),
            }
        }
    }
}

/// # Safety
/// `from` has `width` lines of `height` numbers, and `to` has room for the opposite.
#[inline(always)]
unsafe fn transpose<S: Isa>(
    simd: S,
    (from, across): (*const f32, usize),
    (to, stride): (*mut f32, usize),
    (height, width): (usize, usize),
) {
    /// So many rows are finished together, while their cache lines are at hand.
    const BAND: usize = 32;
    for band in (0..height).step_by(BAND) {
        for left in (0..width).step_by(S::LANES) {
            for top in (band..height.min(band + BAND)).step_by(S::LANES) {
                let (rows, cols) = (S::LANES.min(height - top), S::LANES.min(width - left));
                // SAFETY: the caller's promise.
                unsafe {
                    let (from, to) = (from.add(left * across + top), to.add(top * stride + left));
                    if (rows, cols) == (S::LANES, S::LANES) {
                        let square = Square::read_transposed(simd, from, across);
                        square.write(to, stride, (S::LANES, S::LANES))
                    } else {
                        let square = Square::read(simd, from, across, (cols, rows));
                        square.transposed().write(to, stride, (rows, cols))
                    }
                }
            }
        }
    }
}

/// Adds `terms` to the tensor of the same shape that `strides` see in `sums`. It may overlap itself.
pub fn add_into(sums: &mut [f32], strides: &[usize], terms: Strided) {
    terms.check();
    Strided { data: sums, strides, ..terms }.check();
    let order = if strides.is_sorted_by(|a, b| a >= b) { Vec::new() } else { by_stride(strides) };
    let walk = &Walk::new(terms.dims, [strides, terms.strides], &order);
    let (cols, rows) = (walk.cols(), walk.rows());
    if cols.strides[0] == 1 && cols.strides[1] > 1 && !terms.is_broadcast() {
        // Two passes in vectors take less time than one that picks each number.
        let (data, packed) = (&terms.in_order(&order), &packed_strides(terms.dims, &order));
        return add_into(sums, strides, Strided { data, strides: packed, ..terms });
    }
    let (sums, count, terms) = (sums.as_mut_ptr(), terms.count(), terms.data.as_ptr());
    dispatch!(simd => walk.blocks(
        0..count,
        #[inline(always)]
        |block| for row in 0..block.height {
            // SAFETY: both are checked.
            unsafe {
                let sums = sums.add(block.starts[0] + row * rows.strides[0]);
                let terms = terms.add(block.starts[1] + row * rows.strides[1]);
                match cols.strides {
                    [1, 1] => for_spans!(simd, at in block.width => {
                        at.write(sums, at.read(sums) + at.read(terms))
                    }),
                    [1, 0] => for_spans!(simd, at in block.width => {
                        at.write(sums, at.read(sums) + *terms)
                    }),
                    [to, from] => for col in 0..block.width {
                        *sums.add(col * to) += *terms.add(col * from)
                    },
                }
            }
        },
    ))
}
