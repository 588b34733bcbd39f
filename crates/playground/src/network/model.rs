//! An `Mlp` as a function of places in the plane.

use crate::cloud::Point;
use crate::setup::Design;
use anyhow::Result;
use tealight::{mlp::Mlp, prelude::*};

/// Two classes have one output and a sigmoid. More have an output each and a softmax.
pub struct Model {
    pub net: Mlp,
    pub design: Design,
    pub classes: usize,
    /// From the inputs to the outputs.
    pub widths: Vec<usize>,
}

/// The numbers of each layer's weight, and then of its bias.
pub type Weights = Vec<Vec<f32>>;

/// A row of numbers for each place.
pub struct Rows {
    pub width: usize,
    values: Vec<f32>,
}

impl Rows {
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.width)
    }

    /// What a function that keeps a matrix's shape makes of them.
    pub fn through(&self, f: impl Fn(&Tensor) -> tealight::Result<Tensor>) -> Result<Self> {
        let shape = (self.values.len() / self.width, self.width);
        let matrix = Tensor::from_vec(self.values.clone(), shape, &Device::Cpu)?;
        Ok(Self { width: self.width, values: numbers(&f(&matrix)?)? })
    }
}

impl Model {
    pub fn new(design: &Design, classes: usize) -> Result<Self> {
        let outputs = if classes == 2 { 1 } else { classes };
        let widths = [&[design.inputs.len()], &design.hidden[..], &[outputs]].concat();
        let net = Mlp::new(&widths, design.activation.layer())?;
        Ok(Self { net, design: design.clone(), classes, widths })
    }

    pub fn weights(&self) -> Result<Weights> {
        self.net.parameters().iter().map(|parameter| numbers(parameter)).collect()
    }

    pub fn set_weights(&self, weights: &Weights) -> Result<()> {
        for (parameter, values) in self.net.parameters().iter().zip(weights) {
            parameter.set(&Tensor::from_vec(values.clone(), parameter.dims(), &Device::Cpu)?)?;
        }
        Ok(())
    }

    pub fn loss(&self) -> nn::Loss {
        if self.classes == 2 { nn::Loss::BceWithLogits } else { nn::Loss::CrossEntropy }
    }

    pub fn inputs(&self, places: &[[f32; 2]]) -> Result<Tensor> {
        Ok(Tensor::from_vec(self.features(places), (places.len(), self.widths[0]), &Device::Cpu)?)
    }

    /// In the form that the loss takes.
    pub fn labels(&self, points: &[Point]) -> Result<Tensor> {
        let (classes, rows) = (points.iter().map(|point| point.class), points.len());
        Ok(match self.classes {
            2 => Tensor::from_vec(classes.map(|c| c as f32).collect(), (rows, 1), &Device::Cpu)?,
            _ => Tensor::from_vec(classes.map(|c| c as u32).collect(), rows, &Device::Cpu)?,
        })
    }

    /// A logit for each class. A single output is the second of two, of which the first is zero.
    pub fn scores(&self, places: &[[f32; 2]]) -> Result<Rows> {
        let mut values = vec![0.; places.len() * self.widths[self.widths.len() - 1]];
        self.net.predictor()?.predict(&self.features(places), &mut values)?;
        if self.classes == 2 {
            values = values.into_iter().flat_map(|logit| [0., logit]).collect();
        }
        Ok(Rows { width: self.classes, values })
    }

    /// A probability for each class.
    pub fn chances(&self, places: &[[f32; 2]]) -> Result<Vec<Vec<f32>>> {
        let chances = self.scores(places)?.through(|scores| scores.softmax(1))?;
        Ok(chances.rows().map(Vec::from).collect())
    }

    /// The values of the inputs and of each hidden layer.
    pub fn layers(&self, places: &[[f32; 2]]) -> Result<Vec<Rows>> {
        let rows = |a: &Tensor| -> Result<_> {
            Ok(Rows { width: a.dim(1)?, values: a.flatten_all()?.to_vec1()? })
        };
        let mut a = self.inputs(places)?;
        let mut layers = vec![rows(&a)?];
        for layer in &self.net.layers()[..self.design.hidden.len()] {
            a = tealight::no_grad(|| self.design.activation.layer().forward(&layer.forward(&a)?))?;
            layers.push(rows(&a)?);
        }
        Ok(layers)
    }

    fn features(&self, places: &[[f32; 2]]) -> Vec<f32> {
        let row = |&place| self.design.inputs.iter().map(move |input| input.at(place));
        places.iter().flat_map(row).collect()
    }
}

/// The class with the highest score.
pub fn winner(scores: &[f32]) -> usize {
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)
}

/// A tensor's numbers, one after another.
pub fn numbers(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.flatten_all()?.to_vec1()?)
}
