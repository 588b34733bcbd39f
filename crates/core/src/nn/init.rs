//! Initialisers that overwrite a parameter, like `torch.nn.init`. They follow
//! [`manual_seed`](crate::manual_seed).
//!
//! ```
//! # use tealight_core::nn::{self, init};
//! let layer = nn::Linear::new(64, 10)?;
//! init::kaiming_normal(&layer.weight, 0.)?;
//! # Ok::<(), tealight_core::Error>(())
//! ```

use crate::internal::{bail, check};
use crate::{Device, Parameter, Result, Tensor, rand, randn};

/// Every element becomes `value`.
pub fn constant(parameter: &Parameter, value: f64) -> Result<()> {
    overwrite(parameter, Tensor::full(value, parameter.shape(), &Device::Cpu)?)
}

/// Uniform between `low` and `high`.
pub fn uniform(parameter: &Parameter, low: f64, high: f64) -> Result<()> {
    check::non_negative(&format!("the width of the range from {low} to {high}"), high - low)?;
    overwrite(parameter, between(parameter.dims(), low, high)?)
}

/// Normal, with this mean and standard deviation.
pub fn normal(parameter: &Parameter, mean: f64, std: f64) -> Result<()> {
    check::non_negative("the size of the mean", mean.abs())?;
    check::non_negative("the standard deviation", std)?;
    overwrite(parameter, randn(parameter.dims())?.affine(std, mean)?)
}

/// Uniform, with standard deviation `gain × √(2 / (fan_in + fan_out))`. PyTorch's default gain is 1.
pub fn xavier_uniform(weight: &Parameter, gain: f64) -> Result<()> {
    centred_uniform(weight, xavier_std(weight, gain)?)
}

/// Normal, with the standard deviation of [`xavier_uniform`].
pub fn xavier_normal(weight: &Parameter, gain: f64) -> Result<()> {
    normal(weight, 0., xavier_std(weight, gain)?)
}

/// Uniform, with standard deviation `√(2 / ((1 + slope²) fan_in))`. The slope is that of the leaky
/// ReLU that follows, so 0 for a plain one.
pub fn kaiming_uniform(weight: &Parameter, slope: f64) -> Result<()> {
    centred_uniform(weight, kaiming_std(weight, slope)?)
}

/// Normal, with the standard deviation of [`kaiming_uniform`].
pub fn kaiming_normal(weight: &Parameter, slope: f64) -> Result<()> {
    normal(weight, 0., kaiming_std(weight, slope)?)
}

fn xavier_std(weight: &Parameter, gain: f64) -> Result<f64> {
    fans(weight).map(|(fan_in, fan_out)| gain * (2. / (fan_in + fan_out)).sqrt())
}

fn kaiming_std(weight: &Parameter, slope: f64) -> Result<f64> {
    fans(weight).map(|(fan_in, _)| (2. / ((1. + slope * slope) * fan_in)).sqrt())
}

fn fans(weight: &Parameter) -> Result<(f64, f64)> {
    let [outputs, inputs, field @ ..] = weight.dims() else {
        bail!(
            "a tensor of shape {:?} has no fan-in and fan-out; use uniform or normal",
            weight.dims()
        )
    };
    let field: usize = field.iter().product();
    Ok(((inputs * field) as f64, (outputs * field) as f64))
}

fn centred_uniform(weight: &Parameter, std: f64) -> Result<()> {
    uniform(weight, -std * 3f64.sqrt(), std * 3f64.sqrt())
}

fn overwrite(parameter: &Parameter, values: Tensor) -> Result<()> {
    parameter.set(&values.to_dtype(parameter.dtype())?.to_device(parameter.device())?)
}

pub(super) fn between(dims: &[usize], low: f64, high: f64) -> Result<Tensor> {
    rand(dims)?.affine(high - low, low)
}

pub(super) fn filled(len: usize, value: f32) -> Result<Tensor> {
    Tensor::from_vec(vec![value; len], len, &Device::Cpu)
}
