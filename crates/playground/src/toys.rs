//! The data sets that come with the page.

use crate::cloud::{Axis, Cloud};
use crate::setup::{Data, Source};
use anyhow::{Context, Result};
use tealight::{Tensor, data::toy, manual_seed, randn};

const POINTS: usize = 400;

impl Data {
    pub fn cloud(&self) -> Result<Cloud> {
        manual_seed(self.seed.into());
        let noise = self.noise;
        let (x, y) = match self.source {
            Source::And => gate(|a, b| a && b, noise)?,
            Source::Or => gate(|a, b| a || b, noise)?,
            Source::Nand => gate(|a, b| !(a && b), noise)?,
            Source::Xor => gate(|a, b| a ^ b, noise)?,
            Source::Blobs => toy::blobs(POINTS / 2, &[[-0.3, 0.7], [0.7, -0.1]], noise)?,
            Source::FourBlobs => {
                toy::blobs(POINTS, &[[-0.8, 0.5], [0.5, 0.8], [0.8, -0.5], [-0.5, -0.8]], noise)?
            }
            Source::Circles => toy::circles(POINTS, noise)?,
            Source::Checkerboard => {
                let (x, y) = toy::checkerboard(2 * POINTS, 4)?;
                (jittered(x, noise)?, y)
            }
            Source::Moons => toy::moons(POINTS, noise)?,
            Source::Spirals => toy::spirals(POINTS, noise)?,
            Source::Drawn | Source::File => {
                return self.own.clone().context("there are no points");
            }
        };
        let (x, y) = (x.flatten_all()?.to_vec1::<f32>()?, y.flatten_all()?.to_vec1::<f32>()?);
        // With three decimals, the perceptron's sums can be written in full.
        let short = |x: &[f32]| [x[0], x[1]].map(|value| (1000. * value).round() / 1000.);
        let rows = x.chunks(2).zip(&y).map(|(x, &y)| (short(x), y as usize)).collect();
        let classes =
            (0..=y.iter().fold(0., |most, &y| y.max(most)) as usize).map(|n| n.to_string());
        Ok(Cloud::new(rows, classes.collect(), ["x", "y"].map(Axis::unscaled)))
    }
}

/// The truth table or, with noise, a cloud around each of its rows.
fn gate(gate: impl Fn(bool, bool) -> bool, noise: f64) -> Result<(Tensor, Tensor)> {
    let (x, y) = toy::gate(gate)?;
    let copies = if noise > 0. { POINTS / 8 } else { 1 };
    Ok((jittered(Tensor::cat(&vec![x; copies], 0)?, noise)?, Tensor::cat(&vec![y; copies], 0)?))
}

fn jittered(x: Tensor, noise: f64) -> Result<Tensor> {
    Ok(((randn(x.dims())? * noise)? + x)?)
}
