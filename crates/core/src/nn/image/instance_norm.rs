use super::functions::instance_norm;
use crate::internal::{as_layer, check, ensure};
use crate::nn::init;
use crate::{Forward, Module, Parameter, Result, Tensor};

/// Normalises each channel of each image by itself, in training and after. As in PyTorch, it has no
/// parameters until [`affine`](Self::affine) is called.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// let y = nn::InstanceNorm2d::new(3)?.affine()?.forward(&(randn((2, 3, 4, 4))? + 100.)?)?;
/// assert!(y.get(1)?.get(2)?.mean_all()?.to_scalar::<f32>()?.abs() < 1e-4);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct InstanceNorm2d {
    /// `[channels]`, starting at 1.
    pub weight: Option<Parameter>,
    /// `[channels]`, starting at 0.
    pub bias: Option<Parameter>,
    /// Added to the variance: 1e-5.
    pub eps: f64,
    channels: usize,
}

impl InstanceNorm2d {
    /// For `[batch, channels, height, width]`.
    pub fn new(channels: usize) -> Result<Self> {
        check::layer_size("InstanceNorm2d", &[channels])?;
        Ok(Self { weight: None, bias: None, eps: 1e-5, channels })
    }

    /// It also scales and shifts each channel: PyTorch's `affine=True`.
    pub fn affine(self) -> Result<Self> {
        let filled = |value| Parameter::new(init::filled(self.channels, value)?).map(Some);
        Ok(Self { weight: filled(1.)?, bias: filled(0.)?, ..self })
    }

    /// With this `eps` in place of the default.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }
}

impl Forward for InstanceNorm2d {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let (dims, channels) = (x.dims(), self.channels);
        ensure!(
            dims.len() == 4 && dims[1] == channels,
            "InstanceNorm2d takes [batch, {channels}, height, width], but the input has shape {dims:?}"
        );
        as_layer(self, || instance_norm(x, self.weight.as_deref(), self.bias.as_deref(), self.eps))
    }
}
