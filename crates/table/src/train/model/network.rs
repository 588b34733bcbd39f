//! One of the networks that a model is the mean of.

use super::encoder::{Encoder, Value};
use super::outputs::Outputs;
use serde::{Deserialize, Serialize};
use std::borrow::Borrow;
use tealight_core::Result;
use tealight_kernels::softmax::softmax;
use tealight_mlp::{Mlp, Predictor};

/// Everything about a network but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// Its part in the mean, beside the other networks' weights.
    pub weight: f32,
    pub hidden: Vec<usize>,
    /// Whether quantities go in unclipped, as a linear model needs them.
    pub straight: bool,
    /// Sorted, for each input column.
    pub thresholds: Vec<Vec<f64>>,
    pub logarithm: Option<Logarithm>,
}

/// The target is `exp(mean + deviation × output)`, up to `ceiling`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Logarithm {
    pub mean: f64,
    pub deviation: f64,
    pub ceiling: f64,
}

impl Logarithm {
    pub fn target(&self, output: f32) -> f64 {
        (self.mean + self.deviation * f64::from(output)).exp().min(self.ceiling)
    }
}

impl Plan {
    /// How many inputs each column makes.
    pub fn shares(&self, encoders: &[(usize, Encoder)]) -> impl Iterator<Item = usize> {
        encoders
            .iter()
            .zip(&self.thresholds)
            .map(|((_, encoder), cuts)| encoder.width() + cuts.len())
    }

    pub fn widths(&self, encoders: &[(usize, Encoder)], outputs: &Outputs) -> Vec<usize> {
        [&[self.shares(encoders).sum()], &self.hidden[..], &[outputs.count()]].concat()
    }

    /// The inputs for some `rows`, one after another, given the `value` in a row and an input column.
    pub fn encode<V: Borrow<Value>>(
        &self,
        encoders: &[(usize, Encoder)],
        rows: usize,
        value: impl Fn(usize, usize) -> V,
    ) -> Vec<f32> {
        let shares: Vec<_> = self.shares(encoders).collect();
        let mut x = vec![0.; rows * shares.iter().sum::<usize>()];
        let mut rest = &mut x[..];
        for row in 0..rows {
            for (column, (_, encoder)) in encoders.iter().enumerate() {
                let inputs;
                (inputs, rest) = rest.split_at_mut(shares[column]);
                encoder.encode(
                    value(row, column).borrow(),
                    self.straight,
                    &self.thresholds[column],
                    inputs,
                );
            }
        }
        x
    }

    /// Turns raw outputs into the model's terms: probabilities, scores or a standardised number.
    pub fn finish(&self, raw: &mut [f32], outputs: &Outputs, probabilities: bool) {
        match (outputs, self.logarithm) {
            (Outputs::Classes(classes), _) if probabilities => {
                softmax(&Vec::from(&*raw), classes.len(), raw)
            }
            (Outputs::Number { mean, deviation, .. }, Some(logarithm)) => {
                raw.iter_mut().for_each(|y| *y = ((logarithm.target(*y) - mean) / deviation) as f32)
            }
            _ => {}
        }
    }
}

/// A network's weights, ready to save and to predict with.
#[derive(Debug)]
pub(crate) struct Weights {
    pub net: Mlp,
    predictor: Predictor,
    inputs: usize,
    outputs: usize,
}

impl Weights {
    pub fn new(net: Mlp) -> Result<Self> {
        let layers = net.layers();
        let (inputs, outputs) = (layers[0].weight.dim(1)?, layers[layers.len() - 1].weight.dim(0)?);
        Ok(Self { predictor: net.predictor()?, net, inputs, outputs })
    }

    /// The raw outputs for encoded rows.
    pub fn outputs(&self, x: &[f32]) -> Result<Vec<f32>> {
        let mut y = vec![0.; x.len() / self.inputs * self.outputs];
        self.predictor.predict(x, &mut y).map(|()| y)
    }
}

pub(crate) fn highest(scores: &[f32]) -> usize {
    (0..scores.len()).fold(0, |best, place| if scores[place] > scores[best] { place } else { best })
}
