//! The three matrix products of a dense layer. Weights are `[outputs, inputs]`, as in PyTorch, and
//! everything else has a row for each sample.

use crate::matmul::{Epilogue, matmul};
pub use crate::matmul::{Matrix, Prepared};
use crate::vector::{Vector, for_spans};

/// `y = x Wᵀ + b`, followed by ReLU if asked. An empty `bias` is no bias.
#[inline]
pub fn forward(x: Matrix, weight: Matrix, bias: &[f32], relu: bool, y: &mut [f32]) {
    matmul(x, weight.t(), y, Epilogue { bias, relu, gate: &[] });
}

/// `dx = dy W`. If `x` came out of a ReLU, pass it as `gate` to go back through that too.
#[inline]
pub fn input_gradient(dy: Matrix, weight: Matrix, gate: &[f32], dx: &mut [f32]) {
    matmul(dy, weight, dx, Epilogue { gate, ..Epilogue::default() });
}

/// `dW = dyᵀ x`
#[inline]
pub fn weight_gradient(dy: Matrix, x: Matrix, dw: &mut [f32]) {
    matmul(dy.t(), x, dw, Epilogue::default());
}

/// `db` is the sum of the rows of `dy`.
pub fn bias_gradient(dy: &[f32], db: &mut [f32]) {
    // Few enough rows at a time that they stay in the L1 cache from one column to the next.
    const ROWS: usize = 8;
    let width = db.len();
    if dy.is_empty() {
        return db.fill(0.);
    }
    dispatch!(simd => for (index, rows) in dy.chunks(ROWS * width).enumerate() {
        for_spans!(simd, at in width => {
            let (mut sum, mut rest) = (Vector::splat(simd, 0.), rows);
            while let Some((row, next)) = rest.split_at_checked(width) {
                (sum, rest) = (sum + at.load(row), next);
            }
            at.store(db, if index == 0 { sum } else { at.load(db) + sum });
        })
    })
}
