use super::solver;
use crate::samples::Points;
use std::fmt;

/// How far apart the two means may be in a column, as a share of the witness rows' own range in it.
const TOLERANCE: f64 = 1e-9;

/// A weighted mean of some positive rows that equals one of some negative rows.
///
/// A mean of rows on one side of a hyperplane is on that side too, so no hyperplane has the classes
/// on different sides. In each column the two means agree to a billionth of these rows' range.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    /// Rows of the positive class, counted from 0, each with its weight. The weights add up to 1.
    pub positive: Vec<(usize, f64)>,
    /// The same for the negative class.
    pub negative: Vec<(usize, f64)>,
    /// Where the two means meet.
    pub point: Vec<f64>,
}

impl Witness {
    pub(super) fn find(points: &Points, mut rows: Vec<usize>) -> Option<Self> {
        rows.sort_unstable();
        let mut found = None;
        // The solver leaves a trace of weight on every row. Solving again without those sharpens the rest.
        loop {
            let Some(shares) = solver::meeting(points, &rows) else { return found };
            let used: Vec<_> =
                rows.iter().copied().zip(shares).filter(|&(_, s)| s > 1e-10).collect();
            found = Self::checked(points, &used).or(found);
            if used.len() == rows.len() || used.is_empty() {
                return found;
            }
            rows = used.into_iter().map(|(row, _)| row).collect();
        }
    }

    fn checked(points: &Points, shares: &[(usize, f64)]) -> Option<Self> {
        let [positive, negative] = [1., -1.].map(|sign| {
            let class = shares.iter().filter(|(row, _)| points.signs[*row] == sign);
            let total: f64 = class.clone().map(|(_, share)| share).sum();
            class.map(|&(row, share)| (row, share / total)).collect::<Vec<_>>()
        });
        if positive.is_empty() || negative.is_empty() {
            return None;
        }
        let rows: Vec<_> = shares.iter().map(|&(row, _)| row).collect();
        let coordinate = |column: usize| {
            let (low, high) = points.range(&rows, column);
            let [a, b] = [&positive, &negative].map(|class| {
                class.iter().map(|&(row, share)| share * (points.x[row][column] - low)).sum::<f64>()
            });
            ((a - b).abs() <= TOLERANCE * (high - low)).then_some(low + (a + b) / 2.)
        };
        let point = (0..points.width()).map(coordinate).collect::<Option<_>>()?;
        Some(Self { positive, negative, point })
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let short = |n: f64| format!("{n:.3e}").parse().unwrap_or(n).to_string();
        let [positive, negative] = [&self.positive, &self.negative].map(|class| {
            let terms = class.iter().map(|&(row, share)| format!("{} × row {row}", short(share)));
            terms.collect::<Vec<_>>().join(" + ")
        });
        let point: Vec<_> = self.point.iter().map(|&value| short(value)).collect();
        write!(f, "{positive} (positive) = {negative} (negative) = ({})", point.join(", "))
    }
}
