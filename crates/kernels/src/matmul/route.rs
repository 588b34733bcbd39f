//! Choosing how to compute a product.

use super::product::Product;
use super::{blocks, narrow, small, sparse, thin};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Empty,
    Small,
    Narrow,
    Thin,
    Column,
    Sparse,
    Blocks,
}

impl Route {
    #[inline(always)]
    fn of(product: &Product) -> Self {
        match product.size() {
            (0, _, _) | (_, _, 0) => Self::Empty,
            _ if small::suits(product) => Self::Small,
            _ => Self::of_larger(product),
        }
    }

    /// Kept out of line, so that a small product does not pay for setting it up.
    #[inline(never)]
    fn of_larger(product: &Product) -> Self {
        if narrow::suits(product) {
            Self::Narrow
        } else if thin::suits(product) {
            Self::Thin
        } else if product.is_better_as_a_row() {
            Self::Column
        } else if sparse::suits(product) {
            Self::Sparse
        } else {
            Self::Blocks
        }
    }
}

#[inline(never)]
pub(super) fn run(product: &mut Product) {
    match Route::of(product) {
        Route::Empty => {}
        Route::Small => small::run(product),
        Route::Narrow => narrow::run(product),
        Route::Thin => thin::run(product),
        Route::Column => run(&mut product.as_a_row()),
        Route::Sparse => sparse::run(product),
        Route::Blocks => blocks::run(product),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;
    use crate::level::Available;
    use crate::matmul::{Epilogue, Matrix, MatrixMut};

    /// Whole numbers, whose sums are exact in any order. All but one in `one_in` are zero.
    fn numbers(len: usize, one_in: usize) -> Vec<f32> {
        (0..len).map(|i| if i % one_in == 0 { (i * i % 7 + 1) as f32 } else { 0. }).collect()
    }

    /// Runs a product into rows that have a `gap` after them, checks every number, and gives its route.
    fn taken(a: Matrix, b: Matrix, level: Available, gap: usize, accumulate: bool) -> Route {
        let (m, k, n) = (a.rows(), a.cols(), b.cols());
        let (left, right) = (Vec::from_iter(a.elements()), Vec::from_iter(b.elements()));
        let mut c = numbers(m * (n + gap), 1);
        let mut expected = c.clone();
        for (row, col) in (0..m * n).map(|i| (i / n, i % n)) {
            let sum: f32 = (0..k).map(|t| left[row * k + t] * right[t * n + col]).sum();
            let cell = &mut expected[row * (n + gap) + col];
            *cell = if accumulate { *cell + sum } else { sum };
        }
        let epilogue = Epilogue { accumulate, ..Epilogue::default() };
        let mut product = Product::new(a, b, MatrixMut::strided(&mut c, m, n, n + gap), epilogue);
        product.level = level;
        let route = Route::of(&product);
        run(&mut product);
        assert_eq!(c, expected, "{route:?} at {level:?}, gap {gap}, accumulate {accumulate}");
        route
    }

    #[test]
    fn each_route_is_taken_and_can_accumulate_into_strided_rows() {
        let (dense, thin) = (numbers(1 << 16, 1), numbers(1 << 16, 11));
        // Rows that lie further apart than they are long.
        let rows = |data, rows, cols| Matrix::strided(data, rows, cols, (cols + 3, 1));
        for level in Level::available().map(Available::new) {
            let narrow = if level.lanes() >= 8 { Route::Narrow } else { Route::Blocks };
            let (a, column) = (rows(&dense, 30, 70).t(), rows(&dense, 30, 1));
            assert_eq!(taken(a, column, level, 0, true), Route::Column);
            let side = level.lanes().min(7);
            for (route, a, b) in [
                (Route::Empty, rows(&dense, 0, 5), rows(&dense, 5, 3)),
                (Route::Small, rows(&dense, 7, side), rows(&dense, side, side)),
                (narrow, rows(&dense, 19, 50), rows(&dense, 3, 50).t()),
                (Route::Blocks, rows(&dense, 30, 70).t(), rows(&dense, 30, side.max(2))),
                (Route::Thin, rows(&dense, 3, 70), rows(&dense, 37, 70).t()),
                (Route::Sparse, rows(&thin, 50, 150), rows(&dense, 150, 250)),
                (Route::Sparse, rows(&thin, 150, 50).t(), rows(&dense, 250, 150).t()),
                (Route::Blocks, rows(&dense, 50, 150), rows(&dense, 150, 250)),
                (Route::Blocks, rows(&dense, 600, 40).t(), rows(&dense, 70, 600).t()),
            ] {
                for (gap, accumulate) in [(0, false), (0, true), (5, false), (5, true)] {
                    assert_eq!(taken(a, b, level, gap, accumulate), route, "at {level:?}");
                }
            }
        }
    }
}
