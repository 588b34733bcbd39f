use super::init;
use crate::internal::{check, in_f32};
use crate::{D, Forward, Module, Parameter, Result, Tensor};

/// Normalises the last dimension to mean 0 and variance 1, then scales and shifts it.
#[derive(Debug, Module)]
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
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        check::input("LayerNorm", x, self.weight.elem_count(), &self.weight)?;
        in_f32(x, |x| {
            let centred = x.centred(&[x.rank() - 1])?;
            let spread = (centred.sqr()?.mean_keepdim(D::Minus1)? + self.eps)?.sqrt()?;
            (centred / spread * &self.weight.to_dtype(x.dtype())?)? + self.bias.to_dtype(x.dtype())
        })
    }
}
