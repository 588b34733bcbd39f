//! The three matrix products of a dense layer. Weights are `[outputs, inputs]`, as in PyTorch, and
//! everything else has a row for each sample.

use crate::isa::Isa;
use crate::matmul::{Epilogue, MatrixMut, multiply};
pub use crate::matmul::{Matrix, Prepared};
use crate::vector::{Vector, for_spans};
use crate::{Buffer, threads};

/// `y = x Wᵀ + b`, followed by ReLU if asked. An empty `bias` is no bias.
#[inline]
pub fn forward(x: Matrix, weight: Matrix, bias: &[f32], relu: bool, y: &mut [f32]) {
    let y = MatrixMut::new(y, x.rows(), weight.rows());
    multiply(x, weight.t(), y, Epilogue { bias, relu, ..Epilogue::default() });
}

/// `dx = dy W`. If `x` came out of a ReLU, pass it as `gate` to go back through that too.
#[inline]
pub fn input_gradient(dy: Matrix, weight: Matrix, gate: &[f32], dx: &mut [f32]) {
    let dx = MatrixMut::new(dx, dy.rows(), weight.cols());
    multiply(dy, weight, dx, Epilogue { gate, ..Epilogue::default() });
}

/// `dW = dyᵀ x`
#[inline]
pub fn weight_gradient(dy: Matrix, x: Matrix, dw: &mut [f32]) {
    crate::matmul::product(dy.t(), x, dw, false);
}

/// The same products in new vectors. That spares a large layer a pass of zeros over its results.
pub mod new {
    use crate::matmul::{Epilogue, Matrix, new_product};

    /// As [`super::forward`].
    pub fn forward(x: Matrix, weight: Matrix, bias: &[f32], relu: bool) -> Vec<f32> {
        new_product(x, weight.t(), Epilogue { bias, relu, ..Epilogue::default() })
    }

    /// As [`super::input_gradient`], with no gate.
    pub fn input_gradient(dy: Matrix, weight: Matrix) -> Vec<f32> {
        new_product(dy, weight, Epilogue::default())
    }

    /// As [`super::weight_gradient`].
    pub fn weight_gradient(dy: Matrix, x: Matrix) -> Vec<f32> {
        new_product(dy.t(), x, Epilogue::default())
    }
}

/// `db` is the sum of the rows of `dy`.
pub fn bias_gradient(dy: &[f32], db: &mut [f32]) {
    /// The fewest terms worth a thread.
    const LEAST_PART: usize = 1 << 16;
    if dy.is_empty() || db.is_empty() {
        return db.fill(0.);
    }
    match threads::parts_for(dy.len(), LEAST_PART) {
        1 => add_columns(dy, db.len(), db),
        parts => share_columns(parts, dy, db),
    }
}

/// Kept out of line, so that a small layer does not pay for setting it up.
#[inline(never)]
fn share_columns(parts: usize, dy: &[f32], db: &mut [f32]) {
    let width = db.len();
    let size = width.div_ceil(parts).next_multiple_of(Buffer::LINE);
    let parts = db.chunks_mut(size).enumerate();
    threads::share(parts, |(part, db)| add_columns(&dy[part * size..], width, db));
}

/// Sums the first columns of `rows`, which start `width` apart.
#[inline(always)]
fn add_columns(rows: &[f32], width: usize, sums: &mut [f32]) {
    let mut rest = rows;
    dispatch!(simd for width => while !rest.is_empty() {
        // The first rows overwrite `sums`, since reading back a fresh fill stalls the processor.
        let first = rest.len() == rows.len();
        rest = match rest.len() {
            left if left > 7 * width => add_rows::<_, 8>(simd, rest, width, sums, first),
            left if left > 3 * width => add_rows::<_, 4>(simd, rest, width, sums, first),
            _ => add_rows::<_, 1>(simd, rest, width, sums, first),
        }
    })
}

/// Adds the first `R` of `rows` to `sums`, or replaces them if `first`. Returns the other rows.
#[inline(always)]
fn add_rows<'a, S: Isa, const R: usize>(
    simd: S,
    rows: &'a [f32],
    width: usize,
    sums: &mut [f32],
    first: bool,
) -> &'a [f32] {
    let taken = &rows[..(R - 1) * width + sums.len()];
    for_spans!(simd, at in sums.len() => {
        let mut terms = [Vector::splat(simd, 0.); R];
        for (row, term) in terms.iter_mut().enumerate() {
            // SAFETY: `taken` has `R` rows that start `width` apart, each as long as `sums`.
            *term = unsafe { at.read(taken.as_ptr().add(row * width)) };
        }
        let sum = Vector::total(&mut terms);
        at.store(sums, if first { sum } else { at.load(sums) + sum });
    });
    rows.get(R * width..).unwrap_or_default()
}
