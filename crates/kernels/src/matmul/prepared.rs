use super::matrix::Matrix;
use super::narrow;
use crate::Buffer;
use crate::level::Available;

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
        let (rows, cols) = (weight.rows(), weight.cols());
        // Tiles read the transpose, and the narrow product the weight's own rows. Each starts a cache line.
        let padded = |len: usize| len.div_ceil(Buffer::LINE).saturating_mul(Buffer::LINE);
        let (strides, len) = match narrow::suits_operand(weight.t(), Available::current()) {
            true => ((padded(cols), 1), rows.saturating_mul(padded(cols))),
            false => ((1, padded(rows)), cols.saturating_mul(padded(rows))),
        };
        let mut numbers = Buffer::zeros(len);
        for (i, element) in weight.elements().take(rows * cols).enumerate() {
            numbers[i / cols * strides.0 + i % cols * strides.1] = element;
        }
        Self { numbers, rows, cols, strides }
    }

    /// The weight.
    #[inline]
    pub fn matrix(&self) -> Matrix<'_> {
        Matrix::strided(&self.numbers, self.rows, self.cols, self.strides)
    }
}
