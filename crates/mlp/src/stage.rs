//! One layer's share of backpropagation, on slices.

use tealight_core::internal::Floats;
use tealight_core::nn::{Dropout, Linear};
use tealight_core::{Parameter, Result};
use tealight_kernels::dense::{self, Matrix};
use tealight_kernels::{Activation, Buffer};

/// A layer with its activation and dropout, and what the latest batch left in it.
#[derive(Debug)]
pub(crate) struct Stage {
    layer: Linear,
    inputs: usize,
    outputs: usize,
    activation: Option<Activation>,
    dropout: Option<Dropout>,
    mask: Option<tealight_kernels::Dropout>,
    /// The output before the activation. ReLU needs none, since `y` tells where it was positive.
    z: Buffer,
    pub y: Buffer,
    /// The loss's gradients with respect to `z`, the weight and the bias.
    pub dz: Buffer,
    dw: Buffer,
    db: Buffer,
}

impl Stage {
    pub fn new(net: &crate::Mlp, index: usize) -> Self {
        let (activation, dropout) = net.after(index);
        Self {
            layer: net.layers[index].clone(),
            inputs: net.widths[index],
            outputs: net.widths[index + 1],
            activation: activation.map(|activation| activation.kernel()),
            dropout: dropout.cloned(),
            mask: None,
            z: Buffer::default(),
            y: Buffer::default(),
            dz: Buffer::default(),
            dw: Buffer::default(),
            db: Buffer::default(),
        }
    }

    /// `y = dropout(f(x Wᵀ + b))`
    #[inline(always)]
    pub fn forward(&mut self, x: &[f32], rows: usize) -> Result<()> {
        let weight = Floats::of_parameter(&self.layer.weight)?;
        let bias = self.layer.bias.as_ref().map(Floats::of_parameter).transpose()?;
        let weight = Matrix::new(&weight, self.outputs, self.inputs);
        let (x, bias) = (Matrix::new(x, rows, self.inputs), bias.as_deref().unwrap_or_default());
        let y = self.y.resized(rows * self.outputs);
        match self.activation {
            None => dense::forward(x, weight, bias, false, y),
            Some(Activation::Relu) => dense::forward(x, weight, bias, true, y),
            Some(activation) => {
                dense::forward(x, weight, bias, false, self.z.resized(y.len()));
                activation.forward(&self.z, y);
            }
        }
        self.mask = self.dropout.as_ref().and_then(Dropout::next_mask);
        self.mask.inspect(|mask| mask.apply(y));
        self.dz.resized(y.len());
        Ok(())
    }

    /// `dW = dzᵀ x` and `db = Σ dz`. A frozen weight costs nothing.
    #[inline(always)]
    pub fn find_gradients(&mut self, x: &[f32], rows: usize) {
        let (x, dz) =
            (Matrix::new(x, rows, self.inputs), Matrix::new(&self.dz, rows, self.outputs));
        if self.layer.weight.is_frozen() {
            self.dw.resized(0);
        } else {
            dense::weight_gradient(dz, x, self.dw.resized(self.outputs * self.inputs));
        }
        dense::bias_gradient(&self.dz, self.db.resized(self.outputs));
    }

    /// The chain rule: the stage below gets `dz W`, through its own dropout and activation.
    #[inline(always)]
    pub fn pass_back(&self, below: &mut Self, rows: usize) -> Result<()> {
        let weight = Floats::of_parameter(&self.layer.weight)?;
        let weight = Matrix::new(&weight, self.outputs, self.inputs);
        let dz = Matrix::new(&self.dz, rows, self.outputs);
        let relu = below.activation == Some(Activation::Relu);
        dense::input_gradient(dz, weight, if relu { &below.y } else { &[] }, &mut below.dz);
        below.mask.inspect(|mask| mask.apply(&mut below.dz));
        if let Some(activation) = below.activation.filter(|_| !relu) {
            activation.backward(&below.z, &mut below.dz);
        }
        Ok(())
    }

    /// The gradient of `parameter`, if it is this stage's and has one.
    #[inline]
    pub fn gradient(&self, parameter: &Parameter) -> Option<&[f32]> {
        if self.layer.weight.is_same(parameter) {
            return Some(&*self.dw).filter(|dw| !dw.is_empty());
        }
        self.layer.bias.as_ref().filter(|bias| bias.is_same(parameter)).map(|_| &*self.db)
    }

    /// Numbers that are all finite only if `x` is. Every input is a factor in the first row of
    /// `dW`, and no product with NaN or infinity is finite, so that row can stand for the batch.
    pub fn witness_of<'a>(&'a self, x: &'a [f32]) -> &'a [f32] {
        self.dw.get(..self.inputs).unwrap_or(x)
    }
}
