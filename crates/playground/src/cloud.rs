//! Labelled points in the plane.

use crate::limits;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tealight::{Device, Tensor};

/// How many points of each class are never held out, so that a gate keeps its whole truth table.
const ALWAYS_TRAINED: u32 = 5;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Cloud {
    pub points: Vec<Point>,
    pub classes: Vec<String>,
    pub axes: [Axis; 2],
    pub window: Window,
}

/// In the coordinates that the models see.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub class: usize,
    /// Its number within its class, which it keeps when others are erased. A point that has just
    /// been drawn has 0, so that it is trained on.
    pub turn: u32,
}

/// A coordinate is `(value - centre) / scale`, for a value in the user's own units.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Axis {
    pub name: String,
    pub centre: f64,
    pub scale: f64,
}

/// The square that is shown.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub struct Window {
    pub centre: [f32; 2],
    pub radius: f32,
}

impl Point {
    pub fn place(&self) -> [f32; 2] {
        [self.x, self.y]
    }

    /// Multiples of the golden ratio spread evenly, so each class gives up its share, and no point
    /// changes sides when another is drawn or erased.
    pub fn is_held_out(&self, share: f64) -> bool {
        self.turn >= ALWAYS_TRAINED && (f64::from(self.turn) * 0.618_033_988_75).fract() < share
    }
}

impl Cloud {
    /// `rows` are places with their classes, which are positions in `classes`.
    pub fn new(rows: Vec<([f32; 2], usize)>, classes: Vec<String>, axes: [Axis; 2]) -> Self {
        let mut seen = vec![0; classes.len()];
        let point = |([x, y], class): ([f32; 2], usize)| {
            seen[class] += 1;
            Point { x, y, class, turn: seen[class] - 1 }
        };
        let points: Vec<_> = rows.into_iter().map(point).collect();
        let [(left, right), (bottom, top)] = bounds(&places(&points));
        let radius = (0.56 * (right - left).max(top - bottom)).max(0.9);
        let window = Window { centre: [(left + right) / 2., (bottom + top) / 2.], radius };
        Self { points, classes, axes, window }
    }

    pub fn point(&self, at: usize) -> Result<Point> {
        self.points.get(at).copied().context("there is no such point")
    }

    pub fn check(&self) -> Result<()> {
        let (points, classes) = (self.points.len(), self.classes.len());
        ensure!(
            points <= limits::POINTS,
            "{points} points are past the limit of {}; erase some first",
            limits::POINTS
        );
        ensure!(
            (2..=limits::CLASSES).contains(&classes),
            "there cannot be {classes} classes; use from 2 to {}",
            limits::CLASSES
        );
        let near = |place: [f32; 2]| place.iter().all(|value| value.abs() <= 100.);
        ensure!(
            self.points.iter().all(|point| near(point.place()) && point.class < classes)
                && near(self.window.centre)
                && (0.01..=100.).contains(&self.window.radius)
                && self.axes.iter().all(|axis| axis.scale > 0.),
            "a point, its class or an axis is out of range"
        );
        Ok(())
    }
}

impl Axis {
    pub fn unscaled(name: &str) -> Self {
        Self { name: name.into(), centre: 0., scale: 1. }
    }

    /// Brings `low..=high` to about `-1..=1`, with round numbers, which read well in a program.
    pub fn spanning(name: String, low: f64, high: f64) -> Self {
        let axis = Self { name, centre: 0., scale: high / 2. - low / 2. };
        Self {
            centre: axis.rounded(low / 2. + high / 2., 2),
            scale: axis.rounded(axis.scale, 2),
            ..axis
        }
    }

    pub fn coordinate(&self, value: f64) -> f32 {
        ((value - self.centre) / self.scale) as f32
    }

    /// The inverse of [`coordinate`](Self::coordinate), without the digits that `f32` makes up.
    pub fn value(&self, coordinate: f32) -> f64 {
        self.rounded(self.centre + self.scale * f64::from(coordinate), 5)
    }

    /// `value` to so many decimal places below the first digit of the scale.
    fn rounded(&self, value: f64, places: i32) -> f64 {
        let exponent = self.scale.log10().floor() as i32 - places;
        format!("{:.0}e{exponent}", value / 10f64.powi(exponent)).parse().unwrap_or(value) + 0.
    }
}

impl Window {
    /// The centres of `side` × `side` cells, row after row from the top left.
    pub fn grid(&self, side: usize) -> Vec<[f32; 2]> {
        let place = |cell: usize| self.place([(cell % side) as f32, (cell / side) as f32], side);
        (0..side * side).map(place).collect()
    }

    /// The place of a column and a row of the [`grid`](Self::grid), which need not be whole.
    pub fn place(&self, [column, row]: [f32; 2], side: usize) -> [f32; 2] {
        let offset = |cell: f32| self.radius * ((2. * cell + 1.) / side as f32 - 1.);
        [self.centre[0] + offset(column), self.centre[1] - offset(row)]
    }
}

pub fn places(points: &[Point]) -> Vec<[f32; 2]> {
    points.iter().map(Point::place).collect()
}

/// The least and the greatest of each coordinate.
pub fn bounds(places: &[[f32; 2]]) -> [(f32, f32); 2] {
    [0, 1].map(|axis| {
        let values = places.iter().map(|place| place[axis]);
        values.fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)))
    })
}

/// The perceptron's `x` and `y`, for telling `positive` from the other classes.
pub fn one_against_rest(points: &[Point], positive: usize) -> Result<(Tensor, Tensor)> {
    let x = Tensor::from_vec(places(points).into_flattened(), (points.len(), 2), &Device::Cpu)?;
    let y: Vec<f32> = points.iter().map(|point| f32::from(point.class == positive)).collect();
    Ok((x, Tensor::from_vec(y, (points.len(), 1), &Device::Cpu)?))
}
