//! Whether a hyperplane parts two classes, with a proof either way.
//!
//! The solver only proposes. What is returned has been checked against the rows as they were given.

mod solver;
mod witness;

pub use witness::Witness;

use crate::{Hyperplane, samples::Points};
use tealight_core::internal::{bail, ensure};
use tealight_core::{Result, Tensor};

const MAX_NUMBERS: usize = 20_000_000;
/// The solver's work grows with the cube of this.
const MAX_SHORTER_SIDE: usize = 500;

/// A verdict and its proof.
#[derive(Clone, Debug, PartialEq)]
pub enum Separability {
    /// A hyperplane has each class on a side of its own.
    #[non_exhaustive]
    Separable {
        /// The one with the widest margin, and a normal of length 1. If there is one class only,
        /// no margin is widest, and this is just a hyperplane beyond all the rows.
        hyperplane: Hyperplane,
        /// Its distance to the nearest row.
        margin: f64,
    },
    /// No hyperplane does.
    #[non_exhaustive]
    Inseparable {
        /// A point that would have to be on both sides.
        witness: Witness,
    },
}

impl Separability {
    /// Whether a perceptron can learn these rows.
    pub fn is_separable(&self) -> bool {
        matches!(self, Self::Separable { .. })
    }
}

/// Decides whether the rows of `x` labelled 1 can be parted from those labelled 0, or -1.
///
/// `x` may hold up to 20 million numbers, and its rows or its columns must be 500 or fewer. If the
/// classes come so close that neither proof can be checked in `f64`, the result is an error.
///
/// ```
/// # use tealight_core::data::toy;
/// # use tealight_perceptron::{Separability, separability};
/// let (x, xor) = toy::gate(|a, b| a ^ b)?;
/// let Separability::Inseparable { witness, .. } = separability(&x, &xor)? else { unreachable!() };
/// assert!(witness.point.iter().all(|value| (value - 0.5).abs() < 1e-9));
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn separability(x: &Tensor, y: &Tensor) -> Result<Separability> {
    check_size(x.dims())?;
    decide(&Points::new(x, y)?)
}

/// Data of this shape is within the limit.
pub fn check_size(dims: &[usize]) -> Result<()> {
    ensure!(
        dims.iter().product::<usize>() <= MAX_NUMBERS
            && dims.iter().min() <= Some(&MAX_SHORTER_SIDE),
        "data of shape {dims:?} is past the limit for separability: {MAX_NUMBERS} numbers, with at most {MAX_SHORTER_SIDE} rows or {MAX_SHORTER_SIDE} columns; use fewer"
    );
    Ok(())
}

/// Only the rows nearest the boundary matter, so the solver starts with a few of each class, and is
/// given more for as long as its answer leaves some too near.
pub(crate) fn decide(points: &Points) -> Result<Separability> {
    let all: Vec<_> = (0..points.x.len()).collect();
    let (positive, negative): (Vec<_>, Vec<_>) =
        all.iter().partition(|&&row| points.signs[row] > 0.);
    if positive.is_empty() || negative.is_empty() {
        return beyond(points, &all);
    }
    let batch = points.width() + 100;
    let spread = |rows: Vec<usize>| {
        let stride = rows.len().div_ceil(batch);
        rows.into_iter().step_by(stride)
    };
    let mut rows: Vec<_> = spread(positive).chain(spread(negative)).collect();
    let mut best: Option<(Hyperplane, f64)> = None;
    loop {
        let known = best.as_ref().map_or(0., |(_, margin)| *margin);
        let Some(plane) = solver::widest(points, &rows, known) else { break };
        let Some(inside) = checked_margin(points, &rows, &plane) else { break };
        // No row that the solver has seen is among these, so the loop ends.
        let clearance = |row: usize| points.signs[row] * plane.distance(&points.x[row]);
        let mut near: Vec<_> = all.iter().map(|&row| (clearance(row), row)).collect();
        near.retain(|&(distance, _)| distance < inside);
        if near.is_empty() {
            let Some(margin) = checked_margin(points, &all, &plane).filter(|&m| m > known) else {
                break;
            };
            best = Some((plane, margin));
            // The answer is sharp once the margin that scaled the problem was about right.
            if margin < 2. * known {
                break;
            }
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.dedup_by(|a, b| a.0 == b.0);
        rows.extend(near.iter().take(batch).map(|&(_, row)| row));
    }
    match best {
        Some((hyperplane, margin)) => Ok(Separability::Separable { hyperplane, margin }),
        None => match Witness::find(points, rows) {
            Some(witness) => Ok(Separability::Inseparable { witness }),
            None => bail!(
                "the classes come so close that neither a hyperplane nor a witness can be checked in f64; remove rows that nearly repeat with the other label"
            ),
        },
    }
}

/// The margin on `rows`, if each is on its own side by more than rounding could account for.
fn checked_margin(points: &Points, rows: &[usize], plane: &Hyperplane) -> Option<f64> {
    let rounding = (points.width() + 2) as f64 * f64::EPSILON;
    rows.iter().try_fold(f64::INFINITY, |margin, &row| {
        let terms = plane.weights().iter().zip(&points.x[row]).map(|(w, x)| (w * x).abs());
        let distance = points.signs[row] * plane.distance(&points.x[row]);
        let doubt = rounding * (terms.sum::<f64>() + plane.bias().abs());
        (distance > doubt).then_some(margin.min(distance))
    })
}

/// For one class alone: a hyperplane across the first axis, short of every row.
fn beyond(points: &Points, all: &[usize]) -> Result<Separability> {
    let (sign, (low, _)) = (points.signs[0], points.range(all, 0));
    let mut weights = vec![0.; points.width()];
    weights[0] = sign;
    let margin = low.abs().max(1.);
    let hyperplane = Hyperplane::new(&weights, sign * (margin - low))?;
    Ok(Separability::Separable { hyperplane, margin })
}
