//! One layer's share of backpropagation, on slices.

use std::sync::Arc;
use tealight_core::internal::{Floats, KernelLoss};
use tealight_core::nn::{Dropout, Linear};
use tealight_core::{Parameter, Result, Tensor};
use tealight_kernels::dense::{self, Matrix, Room::Reused};
use tealight_kernels::{Activation, Buffer, first_non_finite};

/// A layer with its activation and dropout, and what the latest batch left in it.
#[derive(Debug)]
pub(crate) struct Stage {
    layer: Linear,
    inputs: usize,
    outputs: usize,
    activation: Option<Activation>,
    dropout: Option<Arc<Dropout>>,
    mask: Option<tealight_kernels::Dropout>,
    /// The output before the activation, after it, and after dropout.
    z: Buffer,
    y: Buffer,
    dropped: Buffer,
    /// The loss's gradients with respect to `z`, the weight and the bias.
    pub dz: Buffer,
    dw: Buffer,
    db: Buffer,
}

impl Stage {
    pub fn new(net: &crate::Mlp, index: usize) -> Self {
        let (activation, dropout) = net.after(index);
        Self {
            layer: crate::mlp::tied(&net.layers[index]),
            inputs: net.widths[index],
            outputs: net.widths[index + 1],
            activation,
            dropout: dropout.cloned(),
            mask: None,
            z: Buffer::default(),
            y: Buffer::default(),
            dropped: Buffer::default(),
            dz: Buffer::default(),
            dw: Buffer::default(),
            db: Buffer::default(),
        }
    }

    /// `y = dropout(f(x Wᵀ + b))`
    #[inline(always)]
    pub fn forward(&mut self, x: &[f32], rows: usize) -> Result<()> {
        let weight = Floats::of_variable(self.layer.weight.variable())?;
        let bias = self
            .layer
            .bias
            .as_ref()
            .map(|bias| Floats::of_variable(bias.variable()))
            .transpose()?;
        let weight = Matrix::new(&weight, self.outputs, self.inputs);
        let (x, bias) = (Matrix::new(x, rows, self.inputs), bias.as_deref().unwrap_or_default());
        dense::forward(x, weight, bias, self.activation, Reused(&mut self.z), Reused(&mut self.y));
        self.mask = self.dropout.as_deref().and_then(Dropout::next_mask);
        if let Some(mask) = self.mask {
            self.dropped.resized(self.y.len()).copy_from_slice(&self.y);
            mask.apply(&mut self.dropped);
        }
        self.dz.resized(self.y.len());
        Ok(())
    }

    /// What [`forward`](Self::forward) gave.
    #[inline(always)]
    pub fn output(&self) -> &[f32] {
        if self.mask.is_some() { &self.dropped } else { &self.y }
    }

    /// The loss of the last stage's output, whose gradient goes to `dz`.
    #[inline(always)]
    pub fn loss(&mut self, kernel: &mut KernelLoss, y: &Tensor, rows: usize) -> Result<f32> {
        kernel.evaluate(&self.y, &[rows, self.outputs], y, &mut self.dz)
    }

    /// `dW = dzᵀ x` and `db = Σ dz`. A frozen weight costs nothing.
    #[inline(always)]
    pub fn find_gradients(&mut self, x: &[f32], rows: usize) {
        let (x, dz) =
            (Matrix::new(x, rows, self.inputs), Matrix::new(&self.dz, rows, self.outputs));
        if self.layer.weight.is_frozen() {
            self.dw.resized(0);
        } else {
            dense::weight_gradient(dz, x, Reused(&mut self.dw));
        }
        dense::bias_gradient(&self.dz, self.db.resized(self.outputs));
    }

    /// The chain rule: the stage below gets `dz W`, through its own dropout and activation.
    #[inline(always)]
    pub fn pass_back(&self, below: &mut Self, rows: usize) -> Result<()> {
        let weight = Floats::of_variable(self.layer.weight.variable())?;
        let weight = Matrix::new(&weight, self.outputs, self.inputs);
        let dz = Matrix::new(&self.dz, rows, self.outputs);
        let through =
            below.activation.map(|f| (f, if f.reads_output() { &*below.y } else { &*below.z }));
        dense::input_gradient(dz, weight, through, Reused(&mut below.dz));
        below.mask.inspect(|mask| mask.apply(&mut below.dz));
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

    /// Its weight or its bias, if that trains and its gradient is not finite.
    #[inline(always)]
    pub fn faulty(&self) -> Option<&Parameter> {
        if first_non_finite(&self.dw).is_some() {
            return Some(&self.layer.weight);
        }
        // Too few numbers to be worth the call of a kernel.
        let is_finite = self.db.iter().fold(true, |all, slope| all & slope.is_finite());
        self.layer.bias.as_ref().filter(|bias| !is_finite && !bias.is_frozen())
    }

    /// Whether `x` has a NaN or an infinity that no gradient shows. Every input is a factor in `dW`,
    /// and no product with either is finite, so only a frozen weight can hide one.
    #[inline(always)]
    pub fn hides_a_fault_in(&self, x: &[f32]) -> bool {
        self.dw.is_empty() && first_non_finite(x).is_some()
    }
}
