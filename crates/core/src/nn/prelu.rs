use super::{functional as F, init};
use crate::internal::{as_layer, check};
use crate::{Forward, Module, Parameter, Result, Tensor};

/// A leaky ReLU that learns its slope.
#[derive(Debug, Module)]
pub struct PRelu {
    /// `[slopes]`, starting at 0.25.
    pub weight: Parameter,
}

impl PRelu {
    /// With one slope for all, as PyTorch has by default, or one for each channel of
    /// `[batch, channels, ..]`.
    pub fn new(slopes: usize) -> Result<Self> {
        check::layer_size("PRelu", &[slopes])?;
        Ok(Self { weight: Parameter::new(init::filled(slopes, 0.25)?)? })
    }
}

impl Forward for PRelu {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || F::prelu(x, &self.weight))
    }
}
