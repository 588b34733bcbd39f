//! The matrix product, `c = a b`.
//!
//! Every element of `c` is one chain of multiply-adds in the order of the shared dimension. So its
//! bits depend neither on the blocks, nor on the threads, nor on the other rows in the batch.
//! Skipping zeros leaves terms out of the same chains. A product with very few columns has a chain
//! for each lane instead, which is just as fixed, and so are the several chains of a very long sum.

// What a product is.
mod matrix;
mod output;
mod prepared;
mod product;
mod reused;

// The ways to compute one. `route` chooses.
mod blocks;
mod half;
mod long;
mod narrow;
mod route;
mod small;
mod sparse;
mod thin;

// What those are made of.
mod copy;
mod pack;
mod parts;
mod scratch;
mod terms;
mod tile;

use crate::fresh::Fresh;
use crate::threads;
pub use half::Half;
pub use matrix::Matrix;
pub(crate) use matrix::MatrixMut;
pub use prepared::Prepared;
pub(crate) use product::Epilogue;
use product::Product;
pub use reused::Reused;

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

/// `count` products of one size, one after another. `operands` gives each one's `a` and `b` from its
/// index, on any thread and perhaps more than once.
pub fn stack<'a>(
    count: usize,
    operands: &(dyn Fn(usize) -> (Matrix<'a>, Matrix<'a>) + Sync),
) -> Vec<f32> {
    let size = |(a, b): (Matrix, Matrix)| [a.rows(), a.cols(), b.cols()];
    let [m, k, n] = if count == 0 { [0; 3] } else { size(operands(0)) };
    let c = Fresh::new(m.saturating_mul(n).saturating_mul(count));
    // If whole products would leave a thread much to do alone, each is shared by itself instead.
    let threads = threads::num_threads();
    let even = count.is_multiple_of(threads) || count >= 4 * threads;
    let work = if even { c.len().saturating_mul(k) } else { 0 };
    threads::in_parts(if c.len() == 0 { 0 } else { count }, 1, work, |part| {
        for index in part {
            let (a, b) = operands(index);
            assert_eq!(size((a, b)), [m, k, n], "product {index} differs from the first in size");
            // SAFETY: each product has its own stretch.
            multiply(a, b, unsafe { c.rows(index * m * n, (m, n), n) }, Epilogue::default())
        }
    });
    // SAFETY: the products cover it.
    unsafe { c.finish() }
}

/// The product with all of its options. Within a part of [`threads::share`], or under
/// [`threads::alone`], it stays on the calling thread.
#[inline(always)]
pub(crate) fn multiply(a: Matrix, b: Matrix, c: MatrixMut, epilogue: Epilogue) {
    match a.has_unit_stride() && b.has_unit_stride() && a.cols() <= long::MOST_TERMS {
        true => route::run(&mut Product::new(a, b, c, epilogue)),
        false => multiply_rare(a, b, c, epilogue),
    }
}

#[cold]
fn multiply_rare(a: Matrix, b: Matrix, c: MatrixMut, epilogue: Epilogue) {
    if a.cols() > long::MOST_TERMS {
        assert!(a.cols() == b.rows() && c.size() == (a.rows(), b.cols()));
        return long::multiply(a.cols(), c, epilogue, &|[rows, terms, cols], c| {
            multiply(a.block(rows, terms.clone()), b.block(terms, cols), c, Epilogue::default())
        });
    }
    let (mut a_copy, mut b_copy) = (Vec::new(), Vec::new());
    route::run(&mut Product::new(a.gathered(&mut a_copy), b.gathered(&mut b_copy), c, epilogue))
}

/// The product in a new vector, which is not filled with zeros first.
pub(crate) fn new_product(a: Matrix, b: Matrix, epilogue: Epilogue) -> Vec<f32> {
    assert!(!epilogue.accumulate);
    let (m, n) = (a.rows(), b.cols());
    let c = Fresh::new(m.saturating_mul(n));
    // SAFETY: a product that does not accumulate writes all of `c`, and takes no value from it that
    // it has not written.
    unsafe {
        multiply(a, b, c.rows(0, (m, n), n), epilogue);
        c.finish()
    }
}
