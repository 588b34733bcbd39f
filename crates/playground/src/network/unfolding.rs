//! The points as the last hidden layer sees them, flattened to two dimensions.

use super::model::{Model, numbers};
use crate::cloud::{Cloud, bounds, places};
use anyhow::{Context, Result};
use serde::Serialize;

const MOST_POINTS: usize = 800;
/// The lines of the mesh in each direction, and the places on each line.
const LINES: usize = 9;
const KNOTS: usize = 33;

/// Two directions among a layer's values, of length 1 and at right angles.
pub type Plane = [Vec<f32>; 2];

/// Scaled so that the points span -1 to 1.
#[derive(Serialize)]
pub struct Unfolding {
    /// Each with its position in the cloud.
    points: Vec<(usize, [f32; 2])>,
    /// What has become of a square mesh over the points.
    mesh: Vec<Vec<[f32; 2]>>,
    /// The line `[w₁, w₂, b]` that a single output draws.
    line: Option<[f32; 3]>,
}

impl Unfolding {
    /// `plane` is the last frame's, from which this one's is found, so that the picture holds still.
    pub fn new(model: &Model, cloud: &Cloud, plane: &mut Plane) -> Result<Self> {
        let all = places(&cloud.points);
        // A prime stride does not fall in step with classes that take turns.
        let stride = [1, 11, 29].into_iter().find(|stride| all.len() <= stride * MOST_POINTS);
        let shown: Vec<_> = (0..all.len()).step_by(stride.unwrap_or(1)).collect();
        let mut inputs: Vec<_> = shown.iter().map(|&at| all[at]).collect();
        inputs.extend(mesh(bounds(&all)));
        let last = model.layers(&inputs)?.pop().context("a network has inputs")?;
        let rows: Vec<_> = last.rows().collect();

        let output = &model.net.layers()[model.design.hidden.len()];
        let weights = numbers(&output.weight)?;
        let across = (model.classes == 2).then_some(&weights[..]);
        *plane = best_plane(&rows[..shown.len()], across, plane);
        let flat: Vec<_> =
            rows.iter().map(|row| plane.each_ref().map(|axis| dot(axis, row))).collect();

        let spans = bounds(&flat[..shown.len()])
            .map(|(low, high)| ((low + high) / 2., ((high - low) / 2.).max(1e-4)));
        let fit =
            |place: &[f32; 2]| [0, 1].map(|axis| (place[axis] - spans[axis].0) / spans[axis].1);
        let bias = output.bias.as_deref().map_or(Ok(vec![0.]), numbers)?[0];
        let line = across.map(|weights| {
            let [u, v] = plane.each_ref().map(|axis| dot(axis, weights));
            [u * spans[0].1, v * spans[1].1, bias + u * spans[0].0 + v * spans[1].0]
        });
        let mesh = flat[shown.len()..].chunks(KNOTS).map(|line| line.iter().map(fit).collect());
        let mesh = mesh.collect();
        Ok(Self { points: shown.into_iter().zip(flat.iter().map(fit)).collect(), mesh, line })
    }
}

fn mesh([(left, right), (bottom, top)]: [(f32, f32); 2]) -> impl Iterator<Item = [f32; 2]> {
    (0..2 * LINES * KNOTS).map(move |at| {
        let line = (at / KNOTS % LINES) as f32 / (LINES - 1) as f32;
        let knot = (at % KNOTS) as f32 / (KNOTS - 1) as f32;
        let [u, v] = if at < LINES * KNOTS { [line, knot] } else { [knot, line] };
        [left + u * (right - left), bottom + v * (top - bottom)]
    })
}

/// Up to two neurons are shown as they are. Of more, the plane has the direction `across` the
/// output's border if there is one, and otherwise those in which the rows spread most.
fn best_plane(rows: &[&[f32]], across: Option<&[f32]>, last: &Plane) -> Plane {
    let width = rows[0].len();
    if width <= 2 {
        return [0, 1].map(|axis| (0..width).map(|unit| f32::from(unit == axis)).collect());
    }
    let first =
        across.map_or_else(|| widest(rows, &last[0], &[]), |weights| unit(weights.to_vec()));
    let second = widest(rows, &last[1], &first);
    [first, second]
}

/// The direction of most variance at right angles to `avoid`, by power iteration from `start`.
fn widest(rows: &[&[f32]], start: &[f32], avoid: &[f32]) -> Vec<f32> {
    let width = rows[0].len();
    let mut direction = match dot(start, start) > 0.5 {
        true => start.to_vec(),
        false => (0..width).map(|unit| (unit as f32 + 1.).sin()).collect(),
    };
    for _ in 0..4 {
        let along: Vec<_> = rows.iter().map(|row| dot(row, &direction)).collect();
        let mean = along.iter().sum::<f32>() / rows.len() as f32;
        let mut next = vec![0.; width];
        rows.iter().zip(along).for_each(|(row, along)| add(&mut next, along - mean, row));
        let overlap = dot(&next, avoid);
        add(&mut next, -overlap, avoid);
        direction = unit(next);
    }
    direction
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f32], factor: f32, term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

fn unit(vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(1e-18);
    vector.into_iter().map(|value| value / length).collect()
}
