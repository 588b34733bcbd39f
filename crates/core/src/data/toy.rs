//! Small problems in the plane, each an `(x, y)`: points `[n, 2]` and labels `[n, 1]`, both `f32`.
//!
//! `noise` is the standard deviation of the normal noise added to each coordinate.
//!
//! ```
//! # use tealight_core::data::toy;
//! let (x, y) = toy::moons(200, 0.1)?;
//! assert_eq!((x.dims(), y.dims()), (&[200, 2][..], &[200, 1][..]));
//! # Ok::<(), tealight_core::Error>(())
//! ```

use crate::internal::{check, with_rng};
use crate::{Device, Result, Tensor, randn};
use rand::Rng;
use std::f32::consts::{PI, TAU};

/// The truth table of a logic gate: `gate(|a, b| a ^ b)` is XOR.
pub fn gate(gate: impl Fn(bool, bool) -> bool) -> Result<(Tensor, Tensor)> {
    points(4, 0., |row, _| {
        let (a, b) = (row >= 2, row % 2 == 1);
        ([a.into(), b.into()], gate(a, b).into())
    })
}

/// A cloud around each of `centres`, labelled by its position in the list.
pub fn blobs(n: usize, centres: &[[f32; 2]], noise: f64) -> Result<(Tensor, Tensor)> {
    check::positive("the number of centres", centres.len())?;
    points(n, noise, |row, _| (centres[row % centres.len()], row % centres.len()))
}

/// A circle of radius 1, labelled 0, around one of radius 0.5, labelled 1.
pub fn circles(n: usize, noise: f64) -> Result<(Tensor, Tensor)> {
    points(n, noise, |row, [u, _]| (polar([1., 0.5][row % 2], u * TAU), row % 2))
}

/// Points all over the square from -1 to 1, labelled by the colour of a `cells` × `cells` board.
pub fn checkerboard(n: usize, cells: usize) -> Result<(Tensor, Tensor)> {
    check::positive("the number of cells", cells)?;
    let parity = |u: f32| (u * cells as f32) as usize % 2;
    points(n, 0., |_, [u, v]| ([2. * u - 1., 2. * v - 1.], parity(u) ^ parity(v)))
}

/// Two half circles that hook into each other.
pub fn moons(n: usize, noise: f64) -> Result<(Tensor, Tensor)> {
    points(n, noise, |row, [u, _]| {
        let [x, y] = polar(1., u * PI);
        (if row % 2 == 0 { [x, y] } else { [1. - x, 0.5 - y] }, row % 2)
    })
}

/// Two arms that wind one and a half times around each other.
pub fn spirals(n: usize, noise: f64) -> Result<(Tensor, Tensor)> {
    points(n, noise, |row, [u, _]| {
        (polar(0.1 + 0.9 * u, PI * (3. * u + (row % 2) as f32)), row % 2)
    })
}

fn polar(radius: f32, angle: f32) -> [f32; 2] {
    [radius * angle.cos(), radius * angle.sin()]
}

/// `place` turns a row's number and two uniform numbers into a point and its label.
fn points(
    n: usize,
    noise: f64,
    place: impl Fn(usize, [f32; 2]) -> ([f32; 2], usize),
) -> Result<(Tensor, Tensor)> {
    check::non_negative("the noise", noise)?;
    let jitter = (randn((n, 2))? * noise)?;
    let (x, y): (Vec<_>, Vec<_>) =
        (0..n).map(|row| place(row, with_rng(Rng::random))).map(|(x, y)| (x, y as f32)).unzip();
    let x = Tensor::from_vec(x.into_flattened(), (n, 2), &Device::Cpu)?;
    Ok(((x + jitter)?, Tensor::from_vec(y, (n, 1), &Device::Cpu)?))
}
