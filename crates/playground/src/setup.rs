//! What the user has chosen. It may come from a link, so none of it is trusted.

use crate::{cloud::Cloud, limits};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::f32::consts::PI;
use tealight::prelude::*;

#[derive(Clone, Deserialize, Serialize)]
pub struct Setup {
    pub data: Data,
    /// The class that the perceptron fires on.
    pub positive: usize,
    pub design: Design,
    pub training: Training,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Data {
    pub source: Source,
    pub noise: f64,
    pub test_share: f64,
    pub seed: u32,
    /// The points, if they are drawn or from a file.
    pub own: Option<Cloud>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    And,
    Or,
    Nand,
    Xor,
    Blobs,
    FourBlobs,
    Circles,
    Checkerboard,
    Moons,
    Spirals,
    Drawn,
    File,
}

/// All that the starting weights depend on.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Design {
    pub inputs: Vec<Input>,
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub seed: u32,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Input {
    X,
    Y,
    Xx,
    Yy,
    Xy,
    SinX,
    SinY,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Activation {
    Tanh,
    Relu,
    Sigmoid,
    Gelu,
    Silu,
    LeakyRelu,
}

/// What can change while the weights stay.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub struct Training {
    pub optimizer: Method,
    pub rate: f64,
    pub batch: usize,
    pub decay: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Method {
    Sgd,
    Momentum,
    RmsProp,
    Adam,
    AdamW,
}

impl Setup {
    pub fn check(&self) -> Result<()> {
        let Design { inputs, hidden, .. } = &self.design;
        ensure!(!inputs.is_empty(), "a network needs an input; turn another on first");
        ensure!(
            inputs.iter().enumerate().all(|(at, input)| !inputs[..at].contains(input)),
            "an input is given twice; give each once"
        );
        ensure!(
            hidden.len() <= limits::LAYERS,
            "{} hidden layers are past the limit of {}; use fewer",
            hidden.len(),
            limits::LAYERS
        );
        for (layer, units) in (1..).zip(hidden) {
            ensure!(
                (1..=limits::UNITS).contains(units),
                "layer {layer} cannot have {units} neurons; give it from 1 to {}",
                limits::UNITS
            );
        }
        for (what, value, most) in [
            ("noise", self.data.noise, 0.5),
            ("test share", self.data.test_share, 0.5),
            ("learning rate", self.training.rate, 100.),
            ("weight decay", self.training.decay, 1.),
        ] {
            ensure!((0.0..=most).contains(&value), "the {what} is {value}; give 0 to {most}");
        }
        ensure!(self.training.batch > 0, "the batch size is 0; give at least 1");
        let is_own = matches!(self.data.source, Source::Drawn | Source::File);
        ensure!(is_own == self.data.own.is_some(), "its own points are missing, or out of place");
        self.data.own.as_ref().map_or(Ok(()), Cloud::check)
    }
}

impl Input {
    pub fn at(self, [x, y]: [f32; 2]) -> f32 {
        match self {
            Self::X => x,
            Self::Y => y,
            Self::Xx => x * x,
            Self::Yy => y * y,
            Self::Xy => x * y,
            Self::SinX => (PI * x).sin(),
            Self::SinY => (PI * y).sin(),
        }
    }
}

impl Activation {
    pub fn layer(self) -> nn::Activation {
        match self {
            Self::Tanh => nn::Activation::Tanh,
            Self::Relu => nn::Activation::Relu,
            Self::Sigmoid => nn::Activation::Sigmoid,
            Self::Gelu => nn::Activation::Gelu,
            Self::Silu => nn::Activation::Silu,
            Self::LeakyRelu => nn::Activation::LeakyRelu(0.01),
        }
    }
}

impl Training {
    pub fn optimizer(&self, net: &impl Module) -> Result<Box<dyn Optimizer>> {
        let (weights, Self { rate, decay, .. }) = (net.parameters(), *self);
        Ok(match self.optimizer {
            Method::Sgd => Box::new(optim::Sgd::new(weights, rate)?.weight_decay(decay)),
            Method::Momentum => {
                Box::new(optim::Sgd::new(weights, rate)?.momentum(0.9).weight_decay(decay))
            }
            Method::RmsProp => Box::new(optim::RmsProp::new(weights, rate)?.weight_decay(decay)),
            Method::Adam => Box::new(optim::Adam::new(weights, rate)?.weight_decay(decay)),
            Method::AdamW => Box::new(optim::AdamW::new(weights, rate)?.weight_decay(decay)),
        })
    }
}
