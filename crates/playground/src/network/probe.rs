//! One point's way forward through the network, and its gradients' way back.

use super::model::{Model, numbers, winner};
use crate::cloud::Cloud;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tealight::{autograd, prelude::*};

/// What the user is looking at.
#[derive(Deserialize)]
pub struct Focus {
    point: usize,
    edges: Edges,
    /// A layer, counted from the inputs' 0, and a neuron in it.
    pub neuron: (usize, usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Edges {
    Weights,
    Values,
    Gradients,
}

#[derive(Serialize)]
pub struct Probe {
    /// A probability for each class.
    chances: Vec<f32>,
    guess: usize,
    loss: f32,
    /// From the inputs to the outputs.
    layers: Vec<Layer>,
    /// `[outputs, inputs]` for each layer after the inputs: `w`, `w a` or `∂L/∂w`.
    edges: Vec<Vec<f32>>,
    /// What comes into the neuron in focus.
    terms: Vec<Term>,
}

/// A number for each neuron. The inputs have only `a` and `da`, and the outputs all but `da` and `slope`.
#[derive(Default, Serialize)]
struct Layer {
    bias: Vec<f32>,
    z: Vec<f32>,
    a: Vec<f32>,
    /// `∂L/∂a`, `f′(z)`, and their product `∂L/∂z`.
    da: Vec<f32>,
    slope: Vec<f32>,
    dz: Vec<f32>,
}

#[derive(Clone, Copy, Serialize)]
struct Term {
    weight: f32,
    input: f32,
    product: f32,
    gradient: f32,
}

impl Probe {
    pub fn new(model: &Model, cloud: &Cloud, focus: &Focus) -> Result<Self> {
        let point = cloud.point(focus.point)?;
        let (linear, activation) = (model.net.layers(), model.design.activation.layer());
        // The tape has the inputs, then each layer's z and a. The last z is the logits.
        let mut tape = vec![model.inputs(&[point.place()])?.with_grad()?];
        for (index, layer) in linear.iter().enumerate() {
            tape.push(layer.forward(&tape[2 * index])?);
            if index + 1 < linear.len() {
                tape.push(activation.forward(&tape[2 * index + 1])?);
            }
        }
        tape.iter().for_each(Tensor::retain_grad);
        let loss = model.loss().forward(&tape[tape.len() - 1], &model.labels(&[point])?)?;
        let grads = loss.backward()?;
        let gradient = |of: &Tensor| numbers(grads.get(of).context("a gradient is missing")?);

        let chances = model.chances(&[point.place()])?.concat();
        let inputs = Layer { a: numbers(&tape[0])?, da: gradient(&tape[0])?, ..Layer::default() };
        let (mut layers, mut edges, mut terms) = (vec![inputs], Vec::new(), Vec::new());
        for (index, nn::Linear { weight, bias, .. }) in linear.iter().enumerate() {
            let inputs = &layers[index].a;
            let all =
                numbers(weight)?.into_iter().zip(inputs.iter().cycle()).zip(gradient(weight)?);
            let all: Vec<_> = all
                .map(|((weight, &input), gradient)| Term {
                    weight,
                    input,
                    product: weight * input,
                    gradient,
                })
                .collect();
            edges.push(all.iter().map(|term| focus.edges.of(term)).collect());
            if focus.neuron.0 == index + 1 {
                terms = all.chunks(inputs.len()).nth(focus.neuron.1).unwrap_or_default().to_vec();
            }
            let (z, bias) =
                (&tape[2 * index + 1], bias.as_deref().map_or(Ok(Vec::new()), numbers)?);
            let layer = Layer { bias, z: numbers(z)?, dz: gradient(z)?, ..Layer::default() };
            layers.push(match tape.get(2 * index + 2) {
                Some(a) => {
                    let slope = numbers(&autograd::grad(|z| activation.forward(z)?.sum_all(), z)?)?;
                    Layer { a: numbers(a)?, da: gradient(a)?, slope, ..layer }
                }
                None => Layer { a: chances[model.classes - layer.z.len()..].to_vec(), ..layer },
            });
        }
        Ok(Self { guess: winner(&chances), chances, loss: loss.to_scalar()?, layers, edges, terms })
    }
}

impl Edges {
    fn of(&self, term: &Term) -> f32 {
        match self {
            Self::Weights => term.weight,
            Self::Values => term.product,
            Self::Gradients => term.gradient,
        }
    }
}
