//! The image layers as functions. Each takes PyTorch's arguments in PyTorch's order.

use super::{one, two};
use crate::candle::ToUsize2;
use crate::internal::image::{self, Filtering, Interpolation, Pooling, Resize};
use crate::internal::{as_one_call, bail, check, ensure};
use crate::nn::{Dropout, batch_norm::Running};
use crate::{Buffer, Forward, Result, Tensor, rand};

/// As [`Conv1d`](crate::nn::Conv1d).
#[track_caller]
pub fn conv1d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: usize,
    padding: usize,
    dilation: usize,
    groups: usize,
) -> Result<Tensor> {
    let [stride, padding, dilation] = [stride, padding, dilation].map(one);
    Filtering { stride, padding, dilation, groups, output_padding: None }
        .apply("conv1d", x, weight, bias)
}

/// As [`Conv2d`](crate::nn::Conv2d).
#[track_caller]
pub fn conv2d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: impl ToUsize2,
    padding: impl ToUsize2,
    dilation: impl ToUsize2,
    groups: usize,
) -> Result<Tensor> {
    let (stride, padding, dilation) = (two(stride), two(padding), two(dilation));
    Filtering { stride, padding, dilation, groups, output_padding: None }
        .apply("conv2d", x, weight, bias)
}

/// As [`ConvTranspose1d`](crate::nn::ConvTranspose1d).
#[track_caller]
#[expect(clippy::too_many_arguments, reason = "they are PyTorch's")]
pub fn conv_transpose1d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: usize,
    padding: usize,
    output_padding: usize,
    groups: usize,
    dilation: usize,
) -> Result<Tensor> {
    let [stride, padding, extra, dilation] = [stride, padding, output_padding, dilation].map(one);
    Filtering { stride, padding, dilation, groups, output_padding: Some(extra) }.apply(
        "conv_transpose1d",
        x,
        weight,
        bias,
    )
}

/// As [`ConvTranspose2d`](crate::nn::ConvTranspose2d).
#[track_caller]
#[expect(clippy::too_many_arguments, reason = "they are PyTorch's")]
pub fn conv_transpose2d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: impl ToUsize2,
    padding: impl ToUsize2,
    output_padding: impl ToUsize2,
    groups: usize,
    dilation: impl ToUsize2,
) -> Result<Tensor> {
    let (stride, padding, extra, dilation) =
        (two(stride), two(padding), two(output_padding), two(dilation));
    Filtering { stride, padding, dilation, groups, output_padding: Some(extra) }.apply(
        "conv_transpose2d",
        x,
        weight,
        bias,
    )
}

/// As [`MaxPool1d`](crate::nn::MaxPool1d).
#[track_caller]
pub fn max_pool1d(x: &Tensor, kernel: usize, stride: usize, padding: usize) -> Result<Tensor> {
    Pooling { kernel: one(kernel), stride: one(stride), padding: one(padding) }.max("max_pool1d", x)
}

/// As [`MaxPool2d`](crate::nn::MaxPool2d). With only a kernel size, it is [`Tensor::max_pool2d`].
#[track_caller]
pub fn max_pool2d(
    x: &Tensor,
    kernel: impl ToUsize2,
    stride: impl ToUsize2,
    padding: impl ToUsize2,
) -> Result<Tensor> {
    Pooling { kernel: two(kernel), stride: two(stride), padding: two(padding) }.max("max_pool2d", x)
}

/// As [`AvgPool1d`](crate::nn::AvgPool1d).
#[track_caller]
pub fn avg_pool1d(x: &Tensor, kernel: usize, stride: usize, padding: usize) -> Result<Tensor> {
    Pooling { kernel: one(kernel), stride: one(stride), padding: one(padding) }
        .mean("avg_pool1d", x)
}

/// As [`AvgPool2d`](crate::nn::AvgPool2d). With only a kernel size, it is [`Tensor::avg_pool2d`].
#[track_caller]
pub fn avg_pool2d(
    x: &Tensor,
    kernel: impl ToUsize2,
    stride: impl ToUsize2,
    padding: impl ToUsize2,
) -> Result<Tensor> {
    Pooling { kernel: two(kernel), stride: two(stride), padding: two(padding) }
        .mean("avg_pool2d", x)
}

/// As [`AdaptiveAvgPool1d`](crate::nn::AdaptiveAvgPool1d).
#[track_caller]
pub fn adaptive_avg_pool1d(x: &Tensor, size: usize) -> Result<Tensor> {
    image::adaptive_avg_pool("adaptive_avg_pool1d", x, one(size))
}

/// As [`AdaptiveAvgPool2d`](crate::nn::AdaptiveAvgPool2d).
#[track_caller]
pub fn adaptive_avg_pool2d(x: &Tensor, size: impl ToUsize2) -> Result<Tensor> {
    image::adaptive_avg_pool("adaptive_avg_pool2d", x, two(size))
}

/// Resizes images to `size`. For a factor, see [`Upsample`](crate::nn::Upsample).
#[track_caller]
pub fn interpolate(x: &Tensor, size: impl ToUsize2, mode: Interpolation) -> Result<Tensor> {
    Resize::To(two(size)).apply("interpolate", x, mode)
}

/// As [`BatchNorm2d`](crate::nn::BatchNorm2d), for any `[batch, channels, ..]`. `running` is the mean
/// and the variance, which training moves and evaluation needs.
#[track_caller]
pub fn batch_norm(
    x: &Tensor,
    running: Option<(&Buffer, &Buffer)>,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    training: bool,
    momentum: f64,
    eps: f64,
) -> Result<Tensor> {
    const NAME: &str = "batch_norm";
    let [weight, bias] = &affine(NAME, x, weight, bias)?;
    let Some((mean, variance)) = running else {
        ensure!(
            training,
            "{NAME} is not training, and has no running mean and variance; give them"
        );
        return image::batch_norm(NAME, x, weight, bias, eps).map(|[y, ..]| y);
    };
    as_one_call(|| {
        Running { mean, variance, momentum, eps }.normalise(NAME, x, [weight, bias], training)
    })
}

/// As [`GroupNorm`](crate::nn::GroupNorm).
#[track_caller]
pub fn group_norm(
    x: &Tensor,
    groups: usize,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
) -> Result<Tensor> {
    let [weight, bias] = &affine("group_norm", x, weight, bias)?;
    image::group_norm("group_norm", x, groups, weight, bias, eps)
}

/// As [`InstanceNorm2d`](crate::nn::InstanceNorm2d), for any `[batch, channels, ..]`.
#[track_caller]
pub fn instance_norm(
    x: &Tensor,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
) -> Result<Tensor> {
    let ([weight, bias], dims) = (&affine("instance_norm", x, weight, bias)?, x.dims());
    ensure!(
        dims[2..].iter().product::<usize>() != 1,
        "instance_norm got the shape {dims:?}, in which a channel has one number and so no variance; use a larger input"
    );
    image::group_norm("instance_norm", x, dims[1], weight, bias, eps)
}

/// Spreads each group of `factor²` channels over a square of pixels, so that `[.., channels × factor²,
/// height, width]` becomes `[.., channels, height × factor, width × factor]`.
#[track_caller]
pub fn pixel_shuffle(x: &Tensor, factor: usize) -> Result<Tensor> {
    let (dims, group) = (x.dims(), factor.saturating_mul(factor));
    let [batch @ .., channels, height, width] = dims else {
        bail!("pixel_shuffle takes [.., channels, height, width], but the input has shape {dims:?}")
    };
    ensure!(
        factor > 0 && channels.is_multiple_of(group),
        "pixel_shuffle got the factor {factor} for the shape {dims:?}; its square must divide the {channels} channels"
    );
    let squares =
        [batch.iter().product::<usize>() * (channels / group), factor, factor, *height, *width];
    check::countable(&squares)?;
    let shape = [batch, &[channels / group, height * factor, width * factor]].concat();
    as_one_call(|| x.reshape(&squares[..])?.permute((0, 3, 1, 4, 2))?.reshape(shape))
}

/// A missing weight is ones, and a missing bias zeros.
fn affine(
    name: &str,
    x: &Tensor,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
) -> Result<[Tensor; 2]> {
    ensure!(
        x.rank() >= 2,
        "{name} takes [batch, channels, ..], but the input has shape {:?}",
        x.dims()
    );
    let zeros = Tensor::zeros(x.dims()[1], x.dtype(), x.device())?;
    Ok([
        weight.map_or_else(|| zeros.ones_like(), |it| Ok(it.clone()))?,
        bias.unwrap_or(&zeros).clone(),
    ])
}

/// As [`Dropout2d`](crate::nn::Dropout2d).
#[track_caller]
pub fn dropout2d(x: &Tensor, p: f64, training: bool) -> Result<Tensor> {
    image::check_images("Dropout2d", x, 2)?;
    check::floating("Dropout2d", x)?;
    check::fraction("the dropout rate", p)?;
    if !training || p == 0. {
        return x.reshape(x.shape());
    }
    let channels = (x.dims()[0], x.dims()[1], 1, 1);
    if !x.device().is_cpu() {
        return x * Dropout::new(p)?.forward(&Tensor::ones(channels, x.dtype(), x.device())?);
    }
    let kept = rand(channels)?.ge(p)?.to_dtype(x.dtype())?;
    x * (kept * if p < 1. { 1. / (1. - p) } else { 0. })?
}
