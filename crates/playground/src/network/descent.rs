//! One plain step of gradient descent on one point, kept so that it can be written out.

use super::model::{Model, Weights, numbers};
use crate::cloud::Point;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tealight::prelude::*;

/// About how many weights are written out at once.
const MOST_WRITTEN: usize = 400;

#[derive(Clone, Deserialize, Serialize)]
pub struct Descent {
    point: Point,
    rate: f64,
    /// The point's loss before and after.
    losses: [f32; 2],
    before: Weights,
    gradients: Weights,
}

#[derive(Serialize)]
pub struct Written {
    point: Point,
    rate: f64,
    losses: [f32; 2],
    /// The one in focus comes first.
    neurons: Vec<Neuron>,
    /// Whether they are all that the network has.
    whole: bool,
}

#[derive(Serialize)]
struct Neuron {
    /// Counted from the inputs' 0.
    layer: usize,
    unit: usize,
    /// `[w, ∂L/∂w, new w]` for each input, and then for the bias.
    moves: Vec<[f32; 3]>,
}

impl Descent {
    pub fn take(model: &Model, point: Point, rate: f64) -> Result<Self> {
        let (x, y) = (model.inputs(&[point.place()])?, model.labels(&[point])?);
        let loss = || model.loss().forward(&model.net.forward(&x)?, &y);
        let (before, first) = (model.weights()?, loss()?);
        let grads = first.backward()?;
        let gradient = |of: &Parameter| numbers(grads.get(of).context("a gradient is missing")?);
        let gradients = model.net.parameters().iter().map(gradient).collect::<Result<_>>()?;
        optim::Sgd::new(model.net.parameters(), rate)?.step(&grads)?;
        let losses = [first.to_scalar()?, loss()?.to_scalar()?];
        Ok(Self { point, rate, losses, before, gradients })
    }

    /// `model` has the weights that the step left.
    pub fn written(&self, model: &Model, focus: (usize, usize)) -> Result<Written> {
        let (after, widths) = (model.weights()?, &model.widths);
        let neuron = |(layer, unit): (usize, usize)| {
            let (tensor, inputs) = (2 * (layer - 1), widths[layer - 1]);
            let weights = (0..inputs).map(|input| (tensor, unit * inputs + input));
            let moves = weights.chain([(tensor + 1, unit)]).map(|(tensor, at)| {
                [&self.before, &self.gradients, &after].map(|all| all[tensor][at])
            });
            Neuron { layer, unit, moves: moves.collect() }
        };
        let units = |layer: usize| (0..widths[layer]).map(move |unit| (layer, unit));
        let mut all: Vec<_> = (1..widths.len()).flat_map(units).collect();
        all.sort_by_key(|&at| at != focus);
        let mut count = 0;
        let fits = |neuron: &Neuron| {
            count += neuron.moves.len();
            count <= MOST_WRITTEN
        };
        let neurons: Vec<_> = all.iter().copied().map(neuron).take_while(fits).collect();
        let Self { point, rate, losses, .. } = *self;
        Ok(Written { point, rate, losses, whole: neurons.len() == all.len(), neurons })
    }
}
