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
use crate::{DType, Device, Parameter, Result, Tensor, rand, randn};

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
/// ReLU that follows, so 0 for an ordinary one.
pub fn kaiming_uniform(weight: &Parameter, slope: f64) -> Result<()> {
    centred_uniform(weight, kaiming_std(weight, slope)?)
}

/// Normal, with the standard deviation of [`kaiming_uniform`].
pub fn kaiming_normal(weight: &Parameter, slope: f64) -> Result<()> {
    normal(weight, 0., kaiming_std(weight, slope)?)
}

/// A random matrix whose rows, or columns if they are fewer, are orthogonal and of length `gain`. The
/// dimensions after the first count as one. PyTorch's default gain is 1.
pub fn orthogonal(weight: &Parameter, gain: f64) -> Result<()> {
    let &[rows, _, ..] = weight.dims() else {
        bail!("a tensor of shape {:?} is not a matrix; use uniform or normal", weight.dims())
    };
    check::non_negative("the size of the gain", gain.abs())?;
    if weight.elem_count() == 0 {
        return Ok(());
    }
    let columns = weight.elem_count() / rows;
    let dtype = if weight.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    let wide = randn((rows.min(columns), rows.max(columns)))?.to_dtype(dtype)?;
    // The second round removes the rounding errors of the first.
    let wide = gram_schmidt(&gram_schmidt(&wide)?)?;
    let matrix = if rows <= columns { wide } else { wide.t()? };
    overwrite(weight, (matrix * gain)?.reshape(weight.dims())?)
}

/// Each row without its parts along the rows above, at length 1. Halving makes that matrix products.
fn gram_schmidt(rows: &Tensor) -> Result<Tensor> {
    let (count, half) = (rows.dim(0)?, rows.dim(0)? / 2);
    if count == 1 {
        return rows.broadcast_div(&rows.norm()?);
    }
    let (top, rest) =
        (gram_schmidt(&rows.narrow(0, 0, half)?)?, rows.narrow(0, half, count - half)?);
    let rest = (&rest - rest.matmul(&top.t()?)?.matmul(&top))?;
    Tensor::cat(&[top, gram_schmidt(&rest)?], 0)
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
