use super::init;
use crate::internal::check;
use crate::{Forward, Module, Parameter, Result, Tensor};
use candle_core::D;

/// Normalises the last dimension to mean 0 and variance 1, then scales and shifts it.
#[derive(Clone, Debug, Module)]
#[non_exhaustive]
pub struct LayerNorm {
    /// `[features]`, starting at 1.
    pub weight: Parameter,
    /// `[features]`, starting at 0.
    pub bias: Parameter,
    /// Added to the variance: 1e-5.
    pub eps: f64,
}

impl LayerNorm {
    /// For inputs whose last size is `features`.
    pub fn new(features: usize) -> Result<Self> {
        check::layer_size("LayerNorm", &[features])?;
        let filled = |value| Parameter::new(init::filled(features, value)?);
        Ok(Self { weight: filled(1.)?, bias: filled(0.)?, eps: 1e-5 })
    }
}

impl Forward for LayerNorm {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        check::input("LayerNorm", x, self.weight.elem_count(), &self.weight)?;
        let centred = x.broadcast_sub(&x.mean_keepdim(D::Minus1)?)?;
        let variance = centred.sqr()?.mean_keepdim(D::Minus1)?;
        let normal = centred.broadcast_div(&(variance + self.eps)?.sqrt()?)?;
        normal.broadcast_mul(&self.weight)?.broadcast_add(&self.bias)
    }
}
