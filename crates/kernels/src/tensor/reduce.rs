//! Sums and extremes along dimensions.
//!
//! Terms are taken in groups of a fixed size, and then the groups' results in the same way. So a long
//! sum keeps its digits, and has the same bits on any number of threads.

use super::strided::outwards;
use super::{Lines, Packed, Strided};
use crate::fresh::{Filled, Stretch, build};
use crate::isa::Isa;
use crate::level::Available;
use crate::square::Square;
use crate::sums::RUN;
use crate::threads::NUMBER;
use crate::vector::{Span, Vector, for_spans};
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
        for dim in outwards(x.dims.len(), &order) {
            if dims.contains(&dim) {
                len *= x.dims[dim];
            } else if x.dims[dim] > 1 {
                values = self.along(values, Lines { len, inner });
                (len, inner) = (1, inner * x.dims[dim]);
            }
        }
        Packed { values: self.along(values, Lines { len, inner }).into_owned(), order }
    }

    fn along(self, mut x: Cow<'_, [f32]>, Lines { mut len, inner }: Lines) -> Cow<'_, [f32]> {
        while len > 1 {
            let level = Available::current().for_lanes(Lines { len, inner }.lanes());
            let size = if inner == 1 { RUN * level.lanes() } else { RUN / 2 };
            let (groups, left) = (Groups { x: &x, len, inner, size }, len.div_ceil(size));
            let work = x.len().saturating_mul(NUMBER);
            let results = build(x.len() / len * left, inner, work, |range, out| {
                dispatch!(simd at level => match self {
                    Self::Sum => groups.fold(simd, range.start, out, Self::Sum),
                    Self::Max => groups.fold(simd, range.start, out, Self::Max),
                    Self::Min => groups.fold(simd, range.start, out, Self::Min),
                })
            });
            (x, len) = (results.into(), left);
        }
        x
    }

    /// What changes no result.
    #[inline(always)]
    fn neutral(self) -> f32 {
        match self {
            Self::Sum => -0.,
            Self::Max => f32::NEG_INFINITY,
            Self::Min => f32::INFINITY,
        }
    }

    #[inline(always)]
    pub(super) fn join<S: Isa>(self, a: Vector<S>, b: Vector<S>) -> Vector<S> {
        let simd = a.simd;
        let beats = match self {
            Self::Sum => return a + b,
            Self::Max => simd.greater_than_f32s(a.lanes, b.lanes),
            Self::Min => simd.less_than_f32s(a.lanes, b.lanes),
        };
        let wins = simd.or_m32s(beats, simd.not_m32s(simd.equal_f32s(a.lanes, a.lanes)));
        a.with(simd.select_f32s(wins, a.lanes, b.lanes))
    }

    /// Where the first extreme is along `dim`, row after row. NaN is more extreme than any number.
    pub fn positions(self, x: Strided, dim: usize) -> Vec<u32> {
        let order = x.order();
        let (lines, values) = (Lines::of(x.dims, &order, dim), x.in_order(&order));
        let extremes = self.along(values[..].into(), lines);
        let work = values.len().saturating_mul(NUMBER);
        let positions = build(extremes.len(), lines.inner, work, |range, out| {
            let (values, extremes) = (&values[range.start * lines.len..], &extremes[range]);
            out.over_zeros(|out| {
                let blocks = values.chunks(lines.block()).zip(extremes.chunks(lines.inner));
                dispatch!(_simd => for ((block, extremes), out) in blocks.zip(out.chunks_mut(lines.inner)) {
                    find(block, extremes, out)
                })
            })
        });
        let mut dims = x.dims.to_vec();
        dims[dim] = 1;
        super::copy::row_after_row(Packed { values: positions, order }, &dims)
    }
}

/// The first row of `block` in which each column has its extreme.
#[inline(always)]
fn find(block: &[f32], extremes: &[f32], rows: &mut [u32]) {
    let is = |value: f32, extreme: f32| (value == extreme) | value.is_nan();
    if let [extreme] = *extremes {
        let mut first = u32::MAX;
        for (row, &value) in (0..block.len() as u32).zip(block) {
            first = first.min(if is(value, extreme) { row } else { u32::MAX });
        }
        return rows[0] = first;
    }
    for (row, values) in block.chunks_exact(extremes.len()).enumerate().rev() {
        for ((found, &value), &extreme) in rows.iter_mut().zip(values).zip(extremes) {
            *found = if is(value, extreme) { row as u32 } else { *found };
        }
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

impl<'a> Groups<'a> {
    /// The numbers of each group, from the one that has this `index`.
    #[inline(always)]
    fn from(self, index: usize) -> impl FnMut() -> &'a [f32] {
        let Self { x, len, inner, size } = self;
        let groups = len.div_ceil(size);
        let mut first = index % groups * size;
        let mut rest = &x[(index / groups * len + first) * inner..];
        #[inline(always)]
        move || {
            let (rows, group) = (size.min(len - first), rest);
            (rest, first) =
                (&rest[rows * inner..], if first + size < len { first + size } else { 0 });
            &group[..rows * inner]
        }
    }

    /// Writes `[outer, groups, inner]` from position `start`, which begins a group's results.
    #[inline(always)]
    fn fold<S: Isa>(self, simd: S, start: usize, out: Stretch, how: Reduce) -> Filled {
        let (inner, mut next) = (self.inner, self.from(start / self.inner));
        let neutral = Vector::splat(simd, how.neutral());
        if inner == 1 {
            return out.vectors(
                simd,
                #[inline(always)]
                |at| {
                    let mut square = Square::zeros(simd);
                    for line in &mut square.lines()[..at.len()] {
                        *line = fold_line(next(), neutral, how);
                    }
                    square.folded(
                        #[inline(always)]
                        |a, b| how.join(a, b),
                    )
                },
            );
        }
        out.pieces(
            inner,
            #[inline(always)]
            |_, out| {
                let rows = next();
                out.vectors(
                    simd,
                    #[inline(always)]
                    // SAFETY: the span is within a row.
                    |at| unsafe { fold_rows(at, rows, inner, neutral, how) },
                )
            },
        )
    }
}

/// # Safety
/// `rows` is whole rows of `width`, and `at` is within that.
#[inline(always)]
unsafe fn fold_rows<S: Isa>(
    at: Span<S>,
    mut rows: &[f32],
    width: usize,
    mut result: Vector<S>,
    how: Reduce,
) -> Vector<S> {
    // SAFETY: the caller's promise.
    unsafe {
        while rows.len() >= 4 * width {
            let (a, b) = (at.read(rows.as_ptr()), at.read(rows.as_ptr().add(width)));
            let (c, d) =
                (at.read(rows.as_ptr().add(2 * width)), at.read(rows.as_ptr().add(3 * width)));
            result = how.join(result, how.join(how.join(a, b), how.join(c, d)));
            rows = &rows[4 * width..];
        }
        while !rows.is_empty() {
            (result, rows) = (how.join(result, at.read(rows.as_ptr())), &rows[width..]);
        }
    }
    result
}

/// Joins the numbers that fall in each lane.
#[inline(always)]
fn fold_line<S: Isa>(line: &[f32], neutral: Vector<S>, how: Reduce) -> Vector<S> {
    let (simd, mut result) = (neutral.simd, neutral);
    let mut fours = line.chunks_exact(4 * S::LANES);
    for four in &mut fours {
        let (a, b) = (Span::whole(simd, 0).load(four), Span::whole(simd, 1).load(four));
        let (c, d) = (Span::whole(simd, 2).load(four), Span::whole(simd, 3).load(four));
        result = how.join(result, how.join(how.join(a, b), how.join(c, d)));
    }
    let rest = fours.remainder();
    for_spans!(simd, at in rest.len() => result = how.join(result, at.or(at.load(rest), neutral)));
    result
}
