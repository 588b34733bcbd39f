use super::{functional as F, init};
use crate::internal::{as_layer, check, ensure};
use crate::{Forward, Module, Parameter, Result, Shape, Tensor, Visitor};

/// Normalises the last dimensions to mean 0 and variance 1, then scales and shifts them.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// let x = randn((2, 5, 8))?;
/// assert_eq!(nn::LayerNorm::new(8)?.forward(&x)?.dims(), x.dims());
/// assert_eq!(nn::LayerNorm::without_bias((5, 8))?.forward(&x)?.dims(), x.dims());
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct LayerNorm {
    /// In the shape that is normalised, starting at 1.
    pub weight: Parameter,
    /// In the same shape, starting at 0. With no bias it is empty, and no part of the module's state.
    pub bias: Parameter,
    /// Added to the variance: 1e-5.
    pub eps: f64,
}

impl LayerNorm {
    /// For inputs whose last sizes are `shape`, such as `128` or `(8, 8)`.
    pub fn new(shape: impl Into<Shape>) -> Result<Self> {
        let layer = Self::without_bias(shape)?;
        Ok(Self { bias: Parameter::new(layer.weight.zeros_like()?)?, ..layer })
    }

    /// PyTorch's `bias=False`.
    pub fn without_bias(shape: impl Into<Shape>) -> Result<Self> {
        Ok(Self {
            weight: ones("LayerNorm", shape.into())?,
            bias: Parameter::new(init::filled(0, 0.)?)?,
            eps: 1e-5,
        })
    }

    /// With this `eps` in place of the default.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }

    fn used_bias(&self) -> Option<&Parameter> {
        (self.bias.elem_count() > 0).then_some(&self.bias)
    }
}

impl Module for LayerNorm {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.layer(self, |visitor| {
            visitor.child("weight", &self.weight);
            self.used_bias().inspect(|&bias| visitor.child("bias", bias));
            visitor.child("eps", &self.eps);
        })
    }
}

impl Forward for LayerNorm {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let (weight, bias) = (&self.weight, self.used_bias().map(|bias| &**bias));
        as_layer(self, || F::layer_norm(x, weight.shape(), Some(weight), bias, self.eps))
    }
}

/// Divides the last dimensions by their root mean square, then scales them.
#[derive(Debug, Module)]
#[non_exhaustive]
pub struct RmsNorm {
    /// In the shape that is normalised, starting at 1.
    pub weight: Parameter,
    /// Added to the mean square. It starts as `None`, which [`F::rms_norm`] explains.
    pub eps: Option<f64>,
}

impl RmsNorm {
    /// For inputs whose last sizes are `shape`, such as `128` or `(8, 8)`.
    pub fn new(shape: impl Into<Shape>) -> Result<Self> {
        Ok(Self { weight: ones("RmsNorm", shape.into())?, eps: None })
    }

    /// With this `eps` in place of the default.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: Some(eps), ..self }
    }
}

impl Forward for RmsNorm {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || F::rms_norm(x, self.weight.shape(), Some(&self.weight), self.eps))
    }
}

fn ones(layer: &str, shape: Shape) -> Result<Parameter> {
    ensure!(shape.rank() > 0, "{layer} has no sizes to normalise; give it at least one");
    check::layer_size(layer, shape.dims())?;
    Parameter::new(init::filled(shape.elem_count(), 1.)?.reshape(shape)?)
}
