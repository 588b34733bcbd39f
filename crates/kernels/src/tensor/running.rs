//! Products along a dimension, and sums and products so far. They are kept in `f64` meanwhile, since a
//! part of a product can overflow where the whole does not.

use super::{Lines, Packed, Strided};
use crate::fresh::{Filled, Stretch, build};
use crate::threads::NUMBER;

/// The sums so far along `dim`.
pub fn sums_so_far(x: Strided, dim: usize) -> Packed {
    so_far(
        x,
        dim,
        0.,
        #[inline(always)]
        |sum, x| sum + x,
    )
}

/// The products so far along `dim`.
pub fn products_so_far(x: Strided, dim: usize) -> Packed {
    so_far(
        x,
        dim,
        1.,
        #[inline(always)]
        |product, x| product * x,
    )
}

fn so_far(
    x: Strided,
    dim: usize,
    first: f64,
    join: impl Fn(f64, f64) -> f64 + Sync + Copy,
) -> Packed {
    let order = x.order();
    let (lines, x) = (Lines::of(x.dims, &order, dim), x.in_order(&order));
    let values = build(x.len(), lines.block(), x.len().saturating_mul(2 * NUMBER), |range, out| {
        let (x, mut totals) = (&x[range], vec![first; lines.inner]);
        dispatch!(_simd => out.pieces(
            lines.block(),
            #[inline(always)]
            |start, out| {
                let block = &x[start..][..out.len()];
                down_columns(
                    out,
                    (&mut totals, first),
                    block,
                    #[inline(always)]
                    |total, x| {
                        *total = join(*total, x.into());
                        *total
                    },
                )
            },
        ))
    });
    Packed { values, order }
}

/// Fills a block row by row. Each column has a total, which starts as `first`.
#[inline(always)]
fn down_columns<X: Copy>(
    out: Stretch,
    (totals, first): (&mut [f64], f64),
    block: &[X],
    step: impl Fn(&mut f64, X) -> f64,
) -> Filled {
    if totals.len() == 1 {
        let mut total = first;
        return out.each(|at| step(&mut total, block[at]) as f32);
    }
    totals.fill(first);
    out.pieces(
        totals.len(),
        #[inline(always)]
        |start, out| {
            let (row, totals) = (&block[start..][..out.len()], &mut totals[..out.len()]);
            out.each(|at| step(&mut totals[at], row[at]) as f32)
        },
    )
}

/// The products along `dim`, which keeps a size of 1.
pub fn products(x: Strided, dim: usize) -> Packed {
    const SIDE_BY_SIDE: usize = 16;
    let order = x.order();
    let (Lines { len, inner }, x) = (Lines::of(x.dims, &order, dim), x.in_order(&order));
    let values = build(x.len() / len, inner, x.len().saturating_mul(NUMBER), |range, out| {
        let (x, mut totals) = (&x[range.start * len..], vec![1.; inner]);
        dispatch!(_simd => out.pieces(
            inner,
            #[inline(always)]
            |start, out| {
                let block = &x[start * len..][..len * inner];
                if inner == 1 {
                    let (rows, rest) = block.as_chunks::<SIDE_BY_SIDE>();
                    let mut totals = [1.; SIDE_BY_SIDE];
                    multiply(&mut totals, rest);
                    for row in rows {
                        multiply(&mut totals, row)
                    }
                    return out.each(|_| totals.iter().product::<f64>() as f32);
                }
                totals.fill(1.);
                for row in block.chunks_exact(inner) {
                    multiply(&mut totals, row)
                }
                out.each(|at| totals[at] as f32)
            },
        ))
    });
    Packed { values, order }
}

#[inline(always)]
fn multiply(totals: &mut [f64], row: &[f32]) {
    for (total, &x) in totals.iter_mut().zip(row) {
        *total *= f64::from(x)
    }
}

/// The gradient of `x`, from that of its products so far, or of only the last of them. Each number gets
/// what comes before it times what follows, with no division, so zeros are right too.
pub fn back_through_products(x: Strided, grad: Strided, dim: usize) -> Packed {
    assert!(x.dims[..dim] == grad.dims[..dim] && x.dims[dim + 1..] == grad.dims[dim + 1..]);
    let order = x.order();
    let (lines, given) =
        (Lines::of(x.dims, &order, dim), Lines::of(grad.dims, &order, dim).block());
    let (x, grad, inner) = (x.in_order(&order), grad.in_order(&order), lines.inner);
    let values = build(x.len(), lines.block(), x.len().saturating_mul(4 * NUMBER), |range, out| {
        let (x, mut grads) =
            (&x[range.clone()], grad.chunks(given).skip(range.start / lines.block()));
        // Each number, and the gradient of the product that ends with it.
        let (mut pairs, mut totals) = (vec![[0.; 2]; lines.block()], vec![1.; inner]);
        dispatch!(_simd => out.pieces(
            lines.block(),
            #[inline(always)]
            |start, out| {
                let (x, grad) = (&x[start..][..out.len()], grads.next().unwrap_or_default());
                let own = |at: usize| grad.get((at + given).wrapping_sub(x.len())).map_or(0., |&it| f64::from(it));
                if inner == 1 {
                    let mut later = 0.;
                    for (at, (pair, &x)) in pairs.iter_mut().zip(x).enumerate().rev() {
                        *pair = [x.into(), own(at) + later];
                        later = pair[0] * pair[1];
                    }
                } else {
                    for (at, &x) in x.iter().enumerate().rev() {
                        let later = pairs.get(at + inner).map_or(0., |[x, grad]| x * grad);
                        pairs[at] = [x.into(), own(at) + later];
                    }
                }
                down_columns(
                    out,
                    (&mut totals, 1.),
                    &pairs,
                    #[inline(always)]
                    |before, [x, grad]| std::mem::replace(before, *before * x) * grad,
                )
            },
        ))
    });
    Packed { values, order }
}
