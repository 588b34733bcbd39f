//! A row's loss is `ln Σ e^(z - max) - (z[label] - max)`, and its gradient `softmax(z) - one_hot`.

use crate::softmax::lines::Softmax;

/// The mean cross-entropy of `logits`, a row for each label. Labels are below the row's length.
pub fn cross_entropy(logits: &[f32], labels: &[u32], grad: &mut [f32]) -> f32 {
    let width = logits.len() / labels.len();
    assert!(logits.len() == width * labels.len() && grad.len() == logits.len());
    let per_row = 1. / labels.len() as f64;
    let share = per_row as f32;
    dispatch!(simd for width => {
        // The rows' losses add up to `total + ln(product)`, which takes one logarithm for many rows.
        let (mut total, mut product) = (0., 1f64);
        let (softmax, grad) = (Softmax { share, flush: true, ..Softmax::PLAIN }, grad.as_mut_ptr());
        // SAFETY: both hold a row for each label, which is checked to be within it.
        unsafe { softmax.rows(
            simd,
            logits.as_ptr(),
            grad,
            (labels.len(), width),
            #[inline(always)]
            |row, (max, sum)| {
                let label = labels[row] as usize;
                assert!(label < width);
                *grad.add(row * width + label) -= share;
                total -= f64::from(logits[row * width + label] - max);
                product *= f64::from(sum);
                if product > 1e280 {
                    total += std::mem::replace(&mut product, 1.).ln();
                }
            },
        ) };
        ((total + product.ln()) * per_row) as f32
    })
}
