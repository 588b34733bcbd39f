//! Sums and extremes along dimensions.
//!
//! Terms are taken in groups of a fixed size, and then the groups' results in the same way. So a long
//! sum keeps its digits, and has the same bits on any number of threads.

use super::functions::{greater, lesser};
use super::{CHUNK, Packed, Strided, build};
use std::borrow::Cow;

/// What to make of many numbers. An extreme is NaN if any of them is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduce {
    /// Their sum.
    Sum,
    /// The greatest.
    Max,
    /// The least.
    Min,
}

impl Reduce {
    /// Reduces each of `dims` to a size of 1. `x` is not empty.
    pub fn over(self, x: Strided, dims: &[usize]) -> Packed {
        let order = x.order();
        let mut values = x.in_order(&order);
        // From the innermost dimension outwards, with neighbouring reduced ones taken as one.
        let (mut len, mut inner) = (1, 1);
        for place in (0..x.dims.len()).rev() {
            let dim = *order.get(place).unwrap_or(&place);
            if dims.contains(&dim) {
                len *= x.dims[dim];
            } else if x.dims[dim] > 1 {
                values = self.along(values, len, inner);
                (len, inner) = (1, inner * x.dims[dim]);
            }
        }
        Packed { values: self.along(values, len, inner).into_owned(), order }
    }

    /// Reduces the middle of `[outer, len, inner]`.
    fn along(self, mut x: Cow<'_, [f32]>, mut len: usize, inner: usize) -> Cow<'_, [f32]> {
        while len > 1 {
            let groups = Groups { x: &x, len, inner, size: if inner == 1 { 1024 } else { 32 } };
            let left = len.div_ceil(groups.size);
            let fill = |start: usize, out: &mut [f32]| {
                dispatch!(_simd => match self {
                    Self::Sum => groups.fold(start, out, |a, b| a + b),
                    Self::Max => groups.fold(start, out, greater),
                    Self::Min => groups.fold(start, out, lesser),
                })
            };
            (x, len) = (build(x.len() / len * left, x.len(), CHUNK, fill).into(), left);
        }
        x
    }

    /// Where the first extreme is along `dim`, row after row. NaN is more extreme than any number.
    pub fn positions(self, x: Strided, dim: usize) -> Vec<u32> {
        let (len, inner, x) =
            (x.dims[dim], x.dims[dim + 1..].iter().product::<usize>(), x.contiguous());
        let sign = if self == Self::Min { -1. } else { 1. };
        build(x.len() / len, x.len(), CHUNK, |start, out| {
            for (at, position) in (start..).zip(out) {
                let line = &x[at / inner * len * inner + at % inner..];
                let mut best = sign * line[0];
                for index in 1..len {
                    let value = sign * line[index * inner];
                    if !best.is_nan() && (value > best || value.is_nan()) {
                        (best, *position) = (value, index as u32);
                    }
                }
            }
        })
    }
}

/// `[outer, len, inner]`, with the middle cut into groups of `size`.
#[derive(Clone, Copy)]
struct Groups<'a> {
    x: &'a [f32],
    len: usize,
    inner: usize,
    size: usize,
}

impl Groups<'_> {
    /// Writes `[outer, groups, inner]` from position `start`.
    #[inline(always)]
    fn fold(self, start: usize, mut out: &mut [f32], join: impl Fn(f32, f32) -> f32 + Copy) {
        let Self { x, len, inner, size } = self;
        let groups = len.div_ceil(size);
        let (mut outer, mut first, mut col) =
            (start / inner / groups, start / inner % groups * size, start % inner);
        while !out.is_empty() {
            let rows = &x[(outer * len + first) * inner..][..size.min(len - first) * inner];
            let (results, rest) = out.split_at_mut(out.len().min(inner - col));
            if inner == 1 {
                results[0] = fold_line(rows, join);
            } else {
                results.copy_from_slice(&rows[col..][..results.len()]);
                for row in rows[inner..].chunks(inner) {
                    join_into(results, &row[col..], join);
                }
            }
            (outer, first) =
                if first + size < len { (outer, first + size) } else { (outer + 1, 0) };
            (out, col) = (rest, 0);
        }
    }
}

#[inline(always)]
fn join_into(results: &mut [f32], terms: &[f32], join: impl Fn(f32, f32) -> f32) {
    for (result, &term) in results.iter_mut().zip(terms) {
        *result = join(*result, term);
    }
}

/// With many results side by side, which the compiler puts in the lanes of vectors.
#[inline(always)]
fn fold_line(line: &[f32], join: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let (blocks, rest) = line.as_chunks::<32>();
    let Some((&(mut lanes), blocks)) = blocks.split_first() else {
        return rest[1..].iter().copied().fold(rest[0], join);
    };
    for block in blocks {
        join_into(&mut lanes, block, join);
    }
    join_into(&mut lanes, rest, join);
    for half in [16, 8, 4, 2, 1] {
        let (low, high) = lanes.split_at_mut(half);
        join_into(low, high, join);
    }
    lanes[0]
}

/// The sums so far along `dim`, row after row. They are kept in `f64` meanwhile, as in PyTorch.
pub fn running_sums(x: Strided, dim: usize) -> Vec<f32> {
    let (len, inner) = (x.dims[dim], x.dims[dim + 1..].iter().product::<usize>());
    let (mut values, mut sums) = (x.contiguous().into_owned(), vec![0.; inner]);
    for block in values.chunks_mut(len * inner) {
        sums.fill(0.);
        for row in block.chunks_mut(inner) {
            for (value, sum) in row.iter_mut().zip(&mut sums) {
                *sum += f64::from(*value);
                *value = *sum as f32;
            }
        }
    }
    values
}
