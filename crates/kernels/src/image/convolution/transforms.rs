//! The sums and differences that go before and after Winograd's products.

use crate::isa::Isa;
use crate::vector::Vector;

/// A linear map that is applied to the rows of a small square, and then to its columns.
#[derive(Clone, Copy)]
pub(super) enum Transform {
    Pixels,
    Filter,
    Output,
    /// The transpose of `Output`.
    OutputGradient,
    /// The transpose of `Filter`.
    FilterGradient,
}

impl Transform {
    /// The side of the square before, and after.
    #[inline(always)]
    fn sides(self) -> (usize, usize) {
        match self {
            Self::Pixels => (4, 4),
            Self::Filter => (3, 4),
            Self::Output => (4, 2),
            Self::OutputGradient => (2, 4),
            Self::FilterGradient => (4, 3),
        }
    }

    #[inline(always)]
    fn line<S: Isa>(self, [a, b, c, d]: [Vector<S>; 4]) -> [Vector<S>; 4] {
        match self {
            Self::Pixels => [a - c, b + c, c - b, b - d],
            Self::Filter => [a, (a + c + b) * 0.5, (a + c - b) * 0.5, c],
            Self::Output => [a + b + c, b - c - d, a, a],
            Self::OutputGradient => [a, a + b, a - b, -b],
            Self::FilterGradient => [a + (b + c) * 0.5, (b - c) * 0.5, (b + c) * 0.5 + d, a],
        }
    }

    /// Transforms the vectors whose rows and columns are so far apart from `start`.
    ///
    /// # Safety
    /// Those can be read.
    #[inline(always)]
    pub unsafe fn read<S: Isa>(
        self,
        simd: S,
        start: *const f32,
        [down, across]: [usize; 2],
    ) -> [[Vector<S>; 4]; 4] {
        let (side, mut square) = (self.sides().0, [[Vector::splat(simd, 0.); 4]; 4]);
        for (row, line) in square.iter_mut().enumerate().take(side) {
            for (col, vector) in line.iter_mut().enumerate().take(side) {
                // SAFETY: the caller's promise.
                *vector =
                    unsafe { Vector::read(simd, start.add(row * down + col * across), S::LANES) };
            }
            *line = self.line(*line);
        }
        #[expect(clippy::needless_range_loop, reason = "it picks a column, not a row")]
        for col in 0..4 {
            [square[0][col], square[1][col], square[2][col], square[3][col]] =
                self.line([square[0][col], square[1][col], square[2][col], square[3][col]]);
        }
        square
    }

    /// Transforms a square at each of `corners` in `from`, on `width` channels, which are whole vectors.
    /// Number `p` of result `i` goes to `i * steps[0] + p * steps[1]`.
    #[inline(always)]
    pub fn each<S: Isa>(
        self,
        simd: S,
        from: Squares,
        width: usize,
        to: &mut [f32],
        steps: [usize; 2],
    ) {
        let (Squares { numbers, corners, strides }, (before, after)) = (from, self.sides());
        for (index, &corner) in corners.iter().enumerate() {
            let from =
                numbers[corner..][..(before - 1) * (strides[0] + strides[1]) + width].as_ptr();
            let to = to[index * steps[0]..][..(after * after - 1) * steps[1] + width].as_mut_ptr();
            for first in (0..width / S::LANES).map(|vector| vector * S::LANES) {
                // SAFETY: both slices hold their squares.
                unsafe {
                    let square = self.read(simd, from.add(first), strides);
                    for place in 0..after * after {
                        square[place / after][place % after]
                            .write(to.add(first + place * steps[1]), S::LANES)
                    }
                }
            }
        }
    }
}

/// Small squares in memory, whose rows and columns are `strides` apart.
#[derive(Clone, Copy)]
pub(super) struct Squares<'a> {
    pub numbers: &'a [f32],
    pub corners: &'a [usize],
    pub strides: [usize; 2],
}
