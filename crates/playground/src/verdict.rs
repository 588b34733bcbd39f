//! Whether a line exists, and what it takes to draw the proof.

use crate::cloud::{Point, one_against_rest};
use anyhow::Result;
use serde::Serialize;
use tealight::perceptron::{Hyperplane, Separability, mistake_bound, separability};

/// Below this, a term of the line or a share of a mean is only what rounding has left.
const DUST: f64 = 1e-6;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Verdict {
    Separable {
        /// `[w₁, w₂, b]`, with a normal of length 1.
        line: [f64; 3],
        equation: String,
        margin: f64,
        /// The points that the margin touches.
        nearest: Vec<Point>,
        bound: Option<Bound>,
    },
    /// Each pair has the other classes first, and the positive class second.
    Inseparable { meeting: Vec<f64>, shares: [Vec<(Point, f64)>; 2], hulls: [Vec<[f32; 2]>; 2] },
    /// The classes come closer than the arithmetic can tell.
    Undecided { reason: String },
}

#[derive(Serialize)]
pub struct Bound {
    radius: f64,
    margin: f64,
    mistakes: f64,
}

impl Verdict {
    pub fn new(points: &[Point], positive: usize) -> Result<Self> {
        let (x, y) = one_against_rest(points, positive)?;
        Ok(match separability(&x, &y) {
            Ok(Separability::Separable { hyperplane, margin, .. }) => {
                let touches = |point: &&Point| {
                    let distance = hyperplane.signed_distance(&point.place().map(f64::from));
                    distance.is_ok_and(|distance| distance.abs() < 1.001 * margin)
                };
                let bound = mistake_bound(&x, &y).ok().flatten().map(|bound| Bound {
                    radius: bound.radius,
                    margin: bound.margin,
                    // A bound that is a whole number must not lose 1 to the solver's rounding.
                    mistakes: (bound.mistakes * (1. + 1e-9)).floor(),
                });
                let line = [hyperplane.weights()[0], hyperplane.weights()[1], hyperplane.bias()];
                let [w1, w2, b] = line.map(|term| if term.abs() < DUST { 0. } else { term });
                Self::Separable {
                    line,
                    equation: format!("{:.3}", Hyperplane::new(&[w1, w2], b)?),
                    margin,
                    nearest: points.iter().filter(touches).copied().collect(),
                    bound,
                }
            }
            Ok(Separability::Inseparable { witness, .. }) => Self::Inseparable {
                meeting: witness.point,
                shares: [witness.negative, witness.positive].map(|rows| {
                    let rows = rows.into_iter().filter(|&(_, share)| share >= DUST);
                    rows.map(|(row, share)| (points[row], share)).collect()
                }),
                hulls: [false, true].map(|side| {
                    let own = points.iter().filter(|point| (point.class == positive) == side);
                    hull(own.map(Point::place).collect())
                }),
            },
            Err(reason) => Self::Undecided { reason: reason.to_string() },
        })
    }
}

/// The corners of the convex hull in order, by Andrew's monotone chain.
fn hull(mut places: Vec<[f32; 2]>) -> Vec<[f32; 2]> {
    places.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let chain = |places: &[[f32; 2]]| {
        let mut chain: Vec<[f32; 2]> = Vec::new();
        for &c in places {
            while let [.., a, b] = chain[..]
                && (b[0] - a[0]) * (c[1] - a[1]) <= (b[1] - a[1]) * (c[0] - a[0])
            {
                chain.pop();
            }
            chain.push(c);
        }
        chain
    };
    let lower = chain(&places);
    places.reverse();
    [lower, chain(&places)].concat()
}
