//! The matrix product, `c = a b`.
//!
//! Every element of `c` is one chain of multiply-adds in the order of the shared dimension. So its
//! bits depend neither on the blocks, nor on the threads, nor on the other rows in the batch.
//! Skipping zeros leaves terms out of the same chains. A product with very few columns has a chain
//! for each lane instead, which is just as fixed.

// What a product is.
mod matrix;
mod output;
mod prepared;
mod product;
mod reused;

// The ways to compute one. `route` chooses.
mod blocks;
mod narrow;
mod route;
mod small;
mod sparse;

// What those are made of.
mod copy;
mod pack;
mod parts;
mod scratch;
mod terms;
mod tile;

use crate::threads;
pub use matrix::Matrix;
pub(crate) use matrix::MatrixMut;
pub use prepared::Prepared;
pub(crate) use product::Epilogue;
use product::Product;
pub(crate) use reused::Reused;

/// `c = a b`, or `c += a b` if `accumulate`. `c` is stored row after row.
///
/// ```
/// use tealight_kernels::matmul::{Matrix, product};
///
/// let (a, mut c) = (Matrix::new(&[1., 2., 3., 4.], 2, 2), [100.; 4]);
/// product(a, a.t(), &mut c, true);
/// assert_eq!(c, [105., 111., 111., 125.]);
/// ```
#[inline]
pub fn product(a: Matrix, b: Matrix, c: &mut [f32], accumulate: bool) {
    let c = MatrixMut::new(c, a.rows(), b.cols());
    multiply(a, b, c, Epilogue { accumulate, ..Epilogue::default() })
}

/// `count` [`product`]s of one size, whose results follow one another in `c`. `operands` gives each
/// one's `a` and `b` from its index, on any thread and perhaps more than once.
pub fn batched<'a>(
    count: usize,
    operands: impl Fn(usize) -> (Matrix<'a>, Matrix<'a>) + Sync,
    c: &mut [f32],
    accumulate: bool,
) {
    // The caller's crate then compiles no more than this line.
    batched_dyn(count, &operands, c, accumulate)
}

fn batched_dyn<'a>(
    count: usize,
    operands: &(dyn Fn(usize) -> (Matrix<'a>, Matrix<'a>) + Sync),
    c: &mut [f32],
    accumulate: bool,
) {
    let size = |(a, b): (Matrix, Matrix)| [a.rows(), a.cols(), b.cols()];
    let [m, k, n] = if count == 0 { [0; 3] } else { size(operands(0)) };
    let len = m.checked_mul(n).and_then(|each| each.checked_mul(count));
    assert!(len == Some(c.len()), "{} numbers are not {count} times {m} by {n}", c.len());
    if c.is_empty() {
        return;
    }
    // If whole products would leave a thread much to do alone, each is shared by itself instead.
    let parts = threads::parts_for(c.len().saturating_mul(k), parts::LEAST_PART);
    let even = count.is_multiple_of(parts) || count >= 4 * parts;
    let group = if even { count.div_ceil(parts) } else { count };
    threads::share(c.chunks_mut(group * m * n).enumerate(), |(part, c)| {
        for (index, c) in (part * group..).zip(c.chunks_mut(m * n)) {
            let (a, b) = operands(index);
            assert_eq!(size((a, b)), [m, k, n], "product {index} differs from the first in size");
            let c = MatrixMut::strided(c, m, n, n);
            multiply(a, b, c, Epilogue { accumulate, ..Epilogue::default() })
        }
    })
}

/// The product with all of its options. Within a part of [`threads::share`], or under
/// [`threads::alone`], it stays on the calling thread.
#[inline(always)]
pub(crate) fn multiply(a: Matrix, b: Matrix, c: MatrixMut, epilogue: Epilogue) {
    match a.has_unit_stride() && b.has_unit_stride() {
        true => route::run(&mut Product::new(a, b, c, epilogue)),
        false => multiply_gathered(a, b, c, epilogue),
    }
}

#[cold]
fn multiply_gathered(a: Matrix, b: Matrix, c: MatrixMut, epilogue: Epilogue) {
    let (mut a_copy, mut b_copy) = (Vec::new(), Vec::new());
    route::run(&mut Product::new(a.gathered(&mut a_copy), b.gathered(&mut b_copy), c, epilogue))
}

/// The product in a new vector, which is not filled with zeros first.
pub(crate) fn new_product(a: Matrix, b: Matrix, epilogue: Epilogue) -> Vec<f32> {
    assert!(!epilogue.accumulate);
    let (m, n) = (a.rows(), b.cols());
    let mut c = Vec::with_capacity(m.saturating_mul(n));
    // SAFETY: there is room. A product that does not accumulate writes all of `c`, and takes no
    // value from it that it has not written.
    unsafe {
        multiply(a, b, MatrixMut::from_raw(c.as_mut_ptr(), m, n, n), epilogue);
        c.set_len(m * n)
    }
    c
}
