//! The two problems, posed to Clarabel. Each column is first moved into the range from -1 to 1,
//! since no solver copes with columns that differ by a factor of a million.

use crate::{Hyperplane, samples::Points};
use clarabel::algebra::CscMatrix;
use clarabel::solver::SupportedConeT::{self, NonnegativeConeT, ZeroConeT};
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver};

/// A column that varies among the rows at hand, as `u = (x - origin) / scale`.
struct Axis {
    column: usize,
    origin: f64,
    scale: f64,
}

impl Axis {
    fn all(points: &Points, rows: &[usize], least_scale: f64) -> Vec<Self> {
        let axis = |column| {
            let (low, high) = points.range(rows, column);
            // Zero stays zero if it can, which keeps one-hot columns sparse.
            let origin = 0f64.clamp(low, high);
            (low < high).then_some(Self { column, origin, scale: (high - low).max(least_scale) })
        };
        (0..points.width()).filter_map(axis).collect()
    }

    fn of(&self, x: &[f64]) -> f64 {
        (x[self.column] - self.origin) / self.scale
    }
}

/// Minimises ‖w‖² subject to `y (w · x + b) ≥ 1`. The answer means nothing if there is none.
///
/// `margin` is the widest known so far, which keeps ‖w‖² near 1. If it is zero, ‖w‖ is measured in
/// the rescaled columns: that gives a first hyperplane, but not the widest.
pub(super) fn widest(points: &Points, rows: &[usize], margin: f64) -> Option<Hyperplane> {
    let axes = Axis::all(points, rows, margin);
    let (mut costs, mut constraints) = (Entries::default(), Entries::default());
    for (index, axis) in axes.iter().enumerate() {
        costs.add(index, index, if margin > 0. { (margin / axis.scale).powi(2) } else { 1. });
    }
    for (index, &row) in rows.iter().enumerate() {
        let inputs = axes.iter().map(|axis| axis.of(&points.x[row])).chain([1.]);
        inputs.enumerate().for_each(|(at, u)| constraints.add(index, at, -points.signs[row] * u));
    }
    let (bounds, cones) = (vec![-1.; rows.len()], [NonnegativeConeT(rows.len())]);
    let solution = minimise(costs, &vec![0.; axes.len() + 1], constraints, &bounds, &cones)?;

    let (mut weights, mut bias) = (vec![0.; points.width()], solution[axes.len()]);
    // What is left of a weight that should be zero would only clutter the equation.
    for (axis, v) in axes.iter().zip(&solution).filter(|(_, v)| v.abs() > 1e-9) {
        weights[axis.column] = v / axis.scale;
        bias -= v / axis.scale * axis.origin;
    }
    let length = weights.iter().fold(0., |length: f64, &w| length.hypot(w));
    Hyperplane::new(&weights.iter().map(|w| w / length).collect::<Vec<_>>(), bias / length).ok()
}

/// Shares `λ ≥ 0` of the rows that add up to 1 in each class, with `Σ λ y x = 0`.
pub(super) fn meeting(points: &Points, rows: &[usize]) -> Option<Vec<f64>> {
    let axes = Axis::all(points, rows, 0.);
    let equations = 2 + axes.len();
    let mut constraints = Entries::default();
    for (index, &row) in rows.iter().enumerate() {
        let sign = points.signs[row];
        constraints.add(usize::from(sign > 0.), index, 1.);
        for (at, axis) in axes.iter().enumerate() {
            constraints.add(2 + at, index, sign * axis.of(&points.x[row]));
        }
        constraints.add(equations + index, index, -1.);
    }
    let mut bounds = vec![0.; equations + rows.len()];
    bounds[..2].fill(1.);
    // Costs with no pattern make the best answer a corner, which uses few rows.
    let costs: Vec<_> = rows.iter().map(|&row| (row as f64 + 1.).powi(2).sin()).collect();
    let cones = [ZeroConeT(equations), NonnegativeConeT(rows.len())];
    minimise(Entries::default(), &costs, constraints, &bounds, &cones)
}

/// Minimises `xᵀ P x / 2 + q · x` subject to `b - A x` being in `cones`.
fn minimise(
    p: Entries,
    q: &[f64],
    a: Entries,
    b: &[f64],
    cones: &[SupportedConeT<f64>],
) -> Option<Vec<f64>> {
    let settings = DefaultSettings {
        verbose: false,
        tol_feas: 1e-12,
        tol_gap_abs: 1e-11,
        tol_gap_rel: 1e-11,
        tol_infeas_abs: 1e-14,
        tol_infeas_rel: 1e-14,
        ..Default::default()
    };
    let (p, a) = (p.matrix(q.len(), q.len()), a.matrix(b.len(), q.len()));
    let mut solver = DefaultSolver::new(&p, q, &a, b, cones, settings).ok()?;
    solver.solve();
    Some(solver.solution.x)
}

/// A sparse matrix in the making: rows, columns and values.
#[derive(Default)]
struct Entries(Vec<usize>, Vec<usize>, Vec<f64>);

impl Entries {
    fn add(&mut self, row: usize, column: usize, value: f64) {
        if value != 0. {
            self.0.push(row);
            self.1.push(column);
            self.2.push(value);
        }
    }

    fn matrix(self, rows: usize, columns: usize) -> CscMatrix {
        match self.2.is_empty() {
            true => CscMatrix::zeros((rows, columns)),
            false => CscMatrix::new_from_triplets(rows, columns, self.0, self.1, self.2),
        }
    }
}
