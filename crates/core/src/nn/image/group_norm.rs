use crate::internal::{as_layer, check, ensure, image};
use crate::nn::init;
use crate::{Forward, Module, Parameter, Result, Tensor};

/// Normalises each group of channels of `[batch, channels, ..]`, then scales and shifts each channel.
/// Unlike batch norm it takes each sample by itself, and is the same in training and after.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// let y = nn::GroupNorm::new(2, 6)?.forward(&(randn((1, 6, 4, 4))? + 100.)?)?;
/// assert!(y.narrow(1, 0, 3)?.mean_all()?.to_scalar::<f32>()?.abs() < 1e-4);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct GroupNorm {
    /// `[channels]`, starting at 1.
    pub weight: Parameter,
    /// `[channels]`, starting at 0.
    pub bias: Parameter,
    /// Added to the variance: 1e-5.
    pub eps: f64,
    groups: usize,
}

impl GroupNorm {
    /// For inputs whose second size is `channels`.
    pub fn new(groups: usize, channels: usize) -> Result<Self> {
        check::layer_size("GroupNorm", &[channels])?;
        ensure!(
            channels.is_multiple_of(groups),
            "GroupNorm cannot cut {channels} channels into {groups} groups; the groups must divide them"
        );
        let filled = |value| Parameter::new(init::filled(channels, value)?);
        Ok(Self { weight: filled(1.)?, bias: filled(0.)?, eps: 1e-5, groups })
    }

    /// With this `eps` in place of the default.
    #[must_use]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps, ..self }
    }
}

impl Forward for GroupNorm {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || {
            image::group_norm("GroupNorm", x, self.groups, &self.weight, &self.bias, self.eps)
        })
    }
}
