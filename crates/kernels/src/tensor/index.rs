//! Picking, placing and sorting by position along one dimension. A place out of range panics.

use super::copy::{in_order, packed_strides, row_after_row};
use super::{Lines, Packed, Strided};
use crate::fresh::build;
use crate::threads::{EXPONENTIAL, NUMBER};
use crate::vector::for_spans;

/// The slices of `x` at these `places` of `dim`.
pub fn take(x: Strided, dim: usize, places: &[u32]) -> Packed {
    let order = x.order();
    let (lines, x) = (Lines::of(x.dims, &order, dim), x.in_order(&order));
    let (inner, block) = (lines.inner, places.len() * lines.inner);
    let len = (x.len() / lines.block()).saturating_mul(block);
    let unit = if len == block { inner } else { block };
    let values = build(len, unit, len.saturating_mul(NUMBER), |range, out| {
        let (mut blocks, places) = (
            x.chunks(lines.block()).skip(range.start / block),
            &places[range.start % block / inner..],
        );
        dispatch!(simd for inner => out.pieces(
            block,
            #[inline(always)]
            |_, out| {
                let (x, mut places) = (blocks.next().unwrap_or_default(), places.iter());
                let mut next = || places.next().map_or(0, |&place| place as usize * inner);
                if inner == 1 {
                    return out.each(|_| x[next()]);
                }
                out.pieces(
                    inner,
                    #[inline(always)]
                    |_, out| {
                        let row = &x[next()..][..out.len()];
                        out.vectors(
                            simd,
                            #[inline(always)]
                            |at| at.load(row),
                        )
                    },
                )
            },
        ))
    });
    Packed { values, order }
}

/// Zeros that are `size` long in `dim`, with each slice of `x` added at its place.
pub fn put(x: Strided, dim: usize, places: &[u32], size: usize) -> Packed {
    assert_eq!(x.dims[dim], places.len());
    let order = x.order();
    let (lines, x) = (Lines::of(x.dims, &order, dim), x.in_order(&order));
    let (inner, block) = (lines.inner, size.saturating_mul(lines.inner));
    let len = (x.len() / lines.block()).saturating_mul(block);
    let values = build(len, block, x.len().saturating_mul(NUMBER), |range, out| {
        let mut blocks = x.chunks(lines.block()).skip(range.start / block);
        out.pieces(block, |_, out| {
            let x = blocks.next().unwrap_or_default();
            out.over_zeros(|sums| match inner {
                1 => places.iter().zip(x).for_each(|(&place, term)| sums[place as usize] += term),
                _ => dispatch!(simd for inner => for (row, &place) in x.chunks_exact(inner).zip(places) {
                    let sum = &mut sums[place as usize * inner..][..inner];
                    for_spans!(simd, at in inner => at.store(sum, at.load(sum) + at.load(row)))
                }),
            })
        })
    });
    Packed { values, order }
}

/// `x` with each of `dims` reversed. There is at least one.
pub fn flip(x: Strided, dims: &[usize]) -> Packed {
    dims[1..].iter().fold(reversed(x, dims[0]), |Packed { values, order }, &dim| {
        reversed(Strided { data: &values, strides: &packed_strides(x.dims, &order), ..x }, dim)
    })
}

fn reversed(x: Strided, dim: usize) -> Packed {
    let order = x.order();
    let Lines { len, inner } = Lines::of(x.dims, &order, dim);
    if inner > 1 {
        return take(x, dim, &Vec::from_iter((0..len as u32).rev()));
    }
    let x = x.in_order(&order);
    let values = build(x.len(), len, x.len().saturating_mul(NUMBER), |range, out| {
        let x = &x[range];
        dispatch!(_simd for len => out.pieces(
            len,
            #[inline(always)]
            |start, out| {
                let row = &x[start..][..out.len()];
                // SAFETY: the row is as long as the stretch.
                out.each(|at| unsafe { *row.get_unchecked(row.len() - 1 - at) })
            },
        ))
    });
    Packed { values, order }
}

/// Each number comes from its own position, except along `dim`, where `places` gives it.
pub fn gather(x: Strided, dim: usize, places: Strided<u32>) -> Vec<f32> {
    let (Lines { len, inner }, block) =
        (Lines::of(x.dims, &[], dim), Lines::of(places.dims, &[], dim).block());
    let (x, places) = (x.contiguous(), in_order(places, &[]));
    build(places.len(), block, places.len().saturating_mul(2 * NUMBER), |range, out| {
        let mut blocks = x.chunks(len * inner).skip(range.start / block);
        out.pieces(block, |start, out| {
            let (x, places) = (blocks.next().unwrap_or_default(), &places[range.start + start..]);
            if inner == 1 {
                return out.each(|at| x[places[at] as usize]);
            }
            out.pieces(inner, |start, out| {
                let places = &places[start..][..out.len()];
                out.each(|col| x[places[col] as usize * inner + col])
            })
        })
    })
}

/// What becomes of a number when another is put in its place.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Meeting {
    Replace,
    Sum,
    Product,
    Max,
    Min,
}

/// A copy of `base`, with each of `source` put where [`gather`] would take it from.
pub fn scatter(
    base: Strided,
    dim: usize,
    places: Strided<u32>,
    source: Strided,
    how: Meeting,
) -> Vec<f32> {
    assert_eq!(places.dims, source.dims);
    let (Lines { len, inner }, block) =
        (Lines::of(base.dims, &[], dim), Lines::of(places.dims, &[], dim).block());
    let (mut all, places, source) = (base.to_vec(), in_order(places, &[]), source.contiguous());
    macro_rules! each {
        (|$old:pat_param, $new:ident| $value:expr) => {
            for (all, (places, source)) in
                all.chunks_mut(len * inner).zip(places.chunks(block).zip(source.chunks(block)))
            {
                let mut col = 0;
                for (&place, &$new) in places.iter().zip(source) {
                    let cell = &mut all[place as usize * inner + col];
                    let $old = *cell;
                    (*cell, col) = ($value, if col + 1 < inner { col + 1 } else { 0 });
                }
            }
        };
    }
    match how {
        Meeting::Replace => each!(|_, new| new),
        Meeting::Sum => each!(|old, new| old + new),
        Meeting::Product => each!(|old, new| old * new),
        Meeting::Max => each!(|old, new| super::functions::greater(old, new)),
        Meeting::Min => each!(|old, new| super::functions::lesser(old, new)),
    }
    all
}

/// The positions along `dim` of the first `count` numbers in sorted order, row after row. Ties keep
/// their order, and NaN is greatest.
pub fn sorted_positions(x: Strided, dim: usize, descending: bool, count: usize) -> Vec<u32> {
    let (mut dims, len) = (x.dims.to_vec(), x.dims[dim]);
    assert!(count <= len && u32::try_from(len).is_ok());
    let order = Vec::from_iter((0..dims.len()).filter(|&other| other != dim).chain([dim]));
    let (x, flip) = (x.in_order(&order), if descending { u32::MAX } else { 0 });
    let work = x.len().saturating_mul(EXPONENTIAL);
    let values = build(x.len() / len * count, count, work, |range, out| {
        let (mut rows, mut keys, mut pairs) =
            (x.chunks(len).skip(range.start / count), vec![0; len], Vec::new());
        out.pieces(count, |_, out| {
            let (row, all) = (rows.next().unwrap_or_default(), &mut keys[..]);
            dispatch!(_simd => for (key, &x) in all.iter_mut().zip(row) {
                *key = key_of(x) ^ flip
            });
            let bound = bound_of_least(&keys, count);
            pairs.clear();
            let near = (0..).zip(&keys).filter(|&(_, &key)| key <= bound);
            pairs.extend(near.map(|(at, &key)| u64::from(key) << 32 | at));
            if 2 * count < pairs.len() {
                pairs.select_nth_unstable(count);
                pairs.truncate(count);
            }
            pairs.sort_unstable();
            out.each(|at| pairs[at] as u32)
        })
    });
    dims[dim] = count;
    row_after_row(Packed { values, order }, &dims)
}

/// An integer that compares as `x` does.
#[inline(always)]
fn key_of(x: f32) -> u32 {
    let size = if x.is_nan() { i32::MAX } else { x.abs().to_bits() as i32 };
    (if x < 0. { -size } else { size }) as u32 ^ 1 << 31
}

/// A key that at least `count` do not exceed, and seldom many more. One pass on vectors finds the least
/// of each of several sets, which spares a few of many the sorting of the rest.
fn bound_of_least(keys: &[u32], count: usize) -> u32 {
    const SETS: usize = 32;
    if count > SETS / 2 || keys.len() < 2 * SETS {
        return u32::MAX;
    }
    let mut least = dispatch!(_simd => {
        let mut least = [u32::MAX; SETS];
        for keys in keys.as_chunks::<SETS>().0 {
            least.iter_mut().zip(keys).for_each(|(least, &key)| *least = key.min(*least))
        }
        least
    });
    *least.select_nth_unstable(count - 1).1
}
