//! A row's loss is `ln Σ e^(z - max) - (z[label] - max)`, and its gradient `softmax(z) - one_hot`.

use crate::softmax::Rows;

/// The mean cross-entropy of `logits`, a row for each label. Labels are below the row's length.
pub fn cross_entropy(logits: &[f32], labels: &[u32], grad: &mut [f32]) -> f32 {
    let width = logits.len() / labels.len();
    assert!(logits.len() == width * labels.len());
    let per_row = 1. / labels.len() as f64;
    let share = per_row as f32;
    dispatch!(simd for width => {
        // The rows' losses add up to `total + ln(product)`, which takes one logarithm for many rows.
        let (mut total, mut product) = (0., 1f64);
        Rows::<true> { z: logits, width, share }.each(
            simd,
            grad,
            #[inline(always)]
            |row, grad, max, sum| {
                let label = labels[row] as usize;
                grad[label] -= share;
                total -= f64::from(logits[row * width + label] - max);
                product *= f64::from(sum);
                if product > 1e280 {
                    total += std::mem::replace(&mut product, 1.).ln();
                }
            },
        );
        ((total + product.ln()) * per_row) as f32
    })
}
