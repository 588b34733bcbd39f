use super::{Matrix, narrow};
use crate::Buffer;

/// A copy of a weight that will be used many times, stored as the forward product reads it.
#[derive(Debug)]
pub struct Prepared {
    numbers: Buffer,
    rows: usize,
    cols: usize,
    strides: (usize, usize),
}

impl Prepared {
    /// Copies `weight`.
    pub fn new(weight: Matrix) -> Self {
        let Matrix { rows, cols, .. } = weight;
        // Tiles read the transpose, and the narrow product the weight's own rows. Each starts a cache line.
        let padded = |len: usize| len.next_multiple_of(Buffer::LINE);
        let (strides, len) = match narrow::suits(weight.t()) {
            true => ((padded(cols), 1), rows * padded(cols)),
            false => ((1, padded(rows)), cols * padded(rows)),
        };
        let mut numbers = Buffer::zeros(len);
        for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
            numbers[row * strides.0 + col * strides.1] =
                weight.data[row * weight.strides.0 + col * weight.strides.1];
        }
        Self { numbers, rows, cols, strides }
    }

    /// The weight.
    #[inline]
    pub fn matrix(&self) -> Matrix<'_> {
        Matrix { data: &self.numbers, rows: self.rows, cols: self.cols, strides: self.strides }
    }
}
