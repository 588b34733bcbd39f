//! Looking up rows of a table, whose rows are `width` long. Every index is one of them.

use crate::vector::for_spans;

/// The row of each index.
pub fn forward(table: &[f32], width: usize, indices: &[u32]) -> Vec<f32> {
    let mut rows = crate::room(indices.len() * width);
    indices
        .iter()
        .for_each(|&index| rows.extend_from_slice(&table[index as usize * width..][..width]));
    rows
}

/// Adds each row of `grad` to the row of `sums` that it was looked up from.
pub fn backward(grad: &[f32], width: usize, indices: &[u32], sums: &mut [f32]) {
    assert_eq!(grad.len(), indices.len() * width);
    dispatch!(simd for width => for (row, &index) in grad.chunks_exact(width).zip(indices) {
        let sum = &mut sums[index as usize * width..][..width];
        for_spans!(simd, at in width => at.store(sum, at.load(sum) + at.load(row)))
    })
}
