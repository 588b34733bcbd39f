//! The entries that are in `F` or `nn`.

use crate::sample::{inexpressible, only};
use serde_json::Value;
use tealight::nn::{Criterion, CtcLoss, Interpolation, Loss, Mask, PadMode, Reduction};
use tealight::nn::{TripletMarginLoss, Upsample};
use tealight::{Buffer, prelude::*};

type Maybe = Option<Tensor>;
type Pair = (usize, usize);

entries! {
    "relu"(x) => F::relu(&x);
    "relu6"(x) => F::relu6(&x);
    "leaky_relu"(x, negative_slope: f64 = 0.01) => F::leaky_relu(&x, negative_slope);
    "prelu"(x, weight) => F::prelu(&x, &weight);
    "elu"(x, alpha: f64 = 1) => F::elu(&x, alpha);
    "gelu"(x, approximate: String) => if approximate == "tanh" { F::gelu_tanh(&x) } else { F::gelu(&x) };
    "silu"(x) => F::silu(&x);
    "mish"(x) => F::mish(&x);
    "hardswish"(x) => F::hardswish(&x);
    "hardsigmoid"(x) => F::hardsigmoid(&x);
    "logsigmoid"(x) => F::logsigmoid(&x);
    // Every sample of softplus sets a threshold, so that entry is left out.
    "glu"(x, dim: i64) => F::glu(&x, dim);

    "linear"(x, weight, bias: Maybe) => F::linear(&x, &weight, bias.as_ref());
    "embedding"(weight, indices, padding_idx: Option<usize>, _sparse: Value) => F::embedding(&indices, &weight, padding_idx);
    "one_hot"(x, num_classes: usize) => F::one_hot(&x, num_classes);
    "dropout"(x, p: f64 = 0.5, training: bool = true) => F::dropout(&x, p, training);
    "dropout2d"(x, p: f64 = 0.5, training: bool = true) => F::dropout2d(&x, p, training);
    "normalize"(x, p: f64 = 2, dim: i64 = 1, eps: f64 = 1e-12) => F::normalize_with(&x, p, dim, eps);
    "cosine_similarity"(x, y, dim: i64 = 1, eps: f64 = 1e-8) => F::cosine_similarity_with(&x, &y, dim, eps);
    "layer_norm"(x, shape: Vec<usize>, weight: Maybe, bias: Maybe, eps: f64 = 1e-5) => F::layer_norm(&x, shape, weight.as_ref(), bias.as_ref(), eps);
    "rms_norm"(x, shape: Vec<usize>, weight: Maybe, eps: Option<f64>) => F::rms_norm(&x, shape, weight.as_ref(), eps);
    "group_norm"(x, groups: usize, weight: Maybe, bias: Maybe, eps: f64 = 1e-5) => F::group_norm(&x, groups, weight.as_ref(), bias.as_ref(), eps);
    "batch_norm"(x, mean: Maybe, var: Maybe, weight: Maybe, bias: Maybe, training: bool = false, momentum: f64 = 0.1, eps: f64 = 1e-5) =>
        F::batch_norm(&x, buffers(mean, var)?.as_ref().map(|(mean, var)| (mean, var)), weight.as_ref(), bias.as_ref(), training, momentum, eps);
    // The running averages are only written, so they make no difference to what is compared.
    "instance_norm"(x, _running_mean: Value, _running_var: Value, weight: Maybe, bias: Maybe, use_input_stats = true, _momentum: Value, eps: f64 = 1e-5) =>
        F::instance_norm(&x, weight.as_ref(), bias.as_ref(), eps);
    "scaled_dot_product_attention"(q, k, v, attn_mask: Maybe, dropout_p: f64 = 0, is_causal: bool = false, _enable_gqa: Value) =>
        F::attention_with_dropout(&q, &k, &v, attn_mask.as_ref().map_or(if is_causal { Mask::Causal } else { Mask::None }, Mask::Add), dropout_p);

    "conv1d"(x, weight, bias: Maybe, stride: usize = 1, padding: usize = 0, dilation: usize = 1, groups: usize = 1) =>
        F::conv1d(&x, &weight, bias.as_ref(), stride, padding, dilation, groups);
    "conv2d"(x, weight, bias: Maybe, stride: Pair = 1, padding: Pair = 0, dilation: Pair = 1, groups: usize = 1) =>
        F::conv2d(&x, &weight, bias.as_ref(), stride, padding, dilation, groups);
    "conv_transpose1d"(x, weight, bias: Maybe, stride: usize = 1, padding: usize = 0, output_padding: usize = 0, groups: usize = 1, dilation: usize = 1) =>
        F::conv_transpose1d(&x, &weight, bias.as_ref(), stride, padding, output_padding, groups, dilation);
    "conv_transpose2d"(x, weight, bias: Maybe, stride: Pair = 1, padding: Pair = 0, output_padding: Pair = 0, groups: usize = 1, dilation: Pair = 1) =>
        F::conv_transpose2d(&x, &weight, bias.as_ref(), stride, padding, output_padding, groups, dilation);
    "max_pool1d"(x, kernel_size: usize, stride: Option<usize>, padding: usize = 0, dilation = 1, ceil_mode = false, return_indices = false) =>
        F::max_pool1d(&x, kernel_size, stride.unwrap_or(kernel_size), padding);
    "max_pool2d"(x, kernel_size: Pair, stride: Option<Pair>, padding: Pair = 0, dilation = 1, ceil_mode = false, return_indices = false) =>
        F::max_pool2d(&x, kernel_size, stride.unwrap_or(kernel_size), padding);
    "avg_pool1d"(x, kernel_size: usize, stride: Option<usize>, padding: usize = 0, ceil_mode = false, count_include_pad = true) =>
        F::avg_pool1d(&x, kernel_size, stride.unwrap_or(kernel_size), padding);
    "avg_pool2d"(x, kernel_size: Pair, stride: Option<Pair>, padding: Pair = 0, ceil_mode = false, count_include_pad = true, divisor_override = ()) =>
        F::avg_pool2d(&x, kernel_size, stride.unwrap_or(kernel_size), padding);
    "adaptive_avg_pool1d"(x, size: usize) => F::adaptive_avg_pool1d(&x, size);
    "adaptive_avg_pool2d"(x, size: Pair) => F::adaptive_avg_pool2d(&x, size);
    "interpolate.nearest upsample_nearest"(x, size: Option<Pair>, scale_factor: Option<f64>, mode = "nearest", align_corners = (), recompute_scale_factor = false) =>
        resized(&x, size, scale_factor, Interpolation::Nearest);
    "interpolate.bilinear"(x, size: Option<Pair>, scale_factor: Option<f64>, mode = "bilinear", align_corners: bool = false, recompute_scale_factor = false) =>
        resized(&x, size, scale_factor, if align_corners { Interpolation::BilinearAligned } else { Interpolation::Bilinear });
    "upsample_bilinear"(x, size: Option<Pair>, scale_factor: Option<f64>) => resized(&x, size, scale_factor, Interpolation::BilinearAligned);
    "pad.constant"(x, pad: Vec<i64>, mode = "constant", value: f64 = 0) => F::pad_with(&x, &pad, PadMode::Constant(value));
    "pad.reflect"(x, pad: Vec<i64>, mode = "reflect") => F::pad_with(&x, &pad, PadMode::Reflect);
    "pad.replicate pad.replicate_negative"(x, pad: Vec<i64>, mode = "replicate") => F::pad_with(&x, &pad, PadMode::Replicate);
    "pad.circular"(x, pad: Vec<i64>, mode = "circular") => F::pad_with(&x, &pad, PadMode::Circular);
    "pixel_shuffle"(x, upscale_factor: usize) => F::pixel_shuffle(&x, upscale_factor);

    "mse_loss"(x, y, reduction: Reduction = "mean") => loss(Loss::Mse, reduction, None).forward(&x, &y);
    "l1_loss"(x, y, reduction: Reduction = "mean") => loss(Loss::L1, reduction, None).forward(&x, &y);
    "huber_loss"(x, y, reduction: Reduction = "mean", delta: f64 = 1) => loss(Loss::Huber, reduction, None).delta(delta).forward(&x, &y);
    "smooth_l1_loss"(x, y, reduction: Reduction = "mean", beta: f64 = 1) => loss(Loss::SmoothL1, reduction, None).beta(beta).forward(&x, &y);
    "kl_div"(x, y, reduction: Reduction = "mean", log_target: bool) => loss(Loss::KlDiv, reduction, None).log_target(log_target).forward(&x, &y);
    "binary_cross_entropy"(x, y, weight: Maybe, reduction: Reduction = "mean") => loss(Loss::Bce, reduction, weight).forward(&x, &y);
    "binary_cross_entropy_with_logits"(x, y, weight: Maybe, reduction: Reduction = "mean", pos_weight: Maybe) =>
        pos_weight.into_iter().fold(loss(Loss::BceWithLogits, reduction, weight), Criterion::pos_weight).forward(&x, &y);
    "cross_entropy"(x, y, weight: Maybe, ignore_index: i64 = -100, reduction: Reduction = "mean") =>
        loss(Loss::CrossEntropy, reduction, weight).ignore_index(ignore_index).forward(&x, &y);
    "nll_loss"(x, y, weight: Maybe, ignore_index: i64 = -100, reduction: Reduction = "mean") =>
        loss(Loss::Nll, reduction, weight).ignore_index(ignore_index).forward(&x, &y);
    "triplet_margin_loss"(x, near, far, margin: f64 = 1, p: f64 = 2, eps: f64 = 1e-6, swap: bool = false, reduction: Reduction = "mean") =>
        TripletMarginLoss { margin, p, eps, swap, reduction }.forward(&x, &near, &far);
    // `record.py` takes the same `log_softmax`.
    "ctc_loss"(x, y, inputs: Vec<usize>, targets: Vec<usize>, blank: usize = 0, reduction: Reduction, zero_infinity: bool) =>
        CtcLoss { blank, reduction, zero_infinity }.forward(&x.log_softmax(2)?, &y, &inputs, &targets);
}

fn loss(loss: Loss, reduction: Reduction, weight: Maybe) -> Criterion {
    weight.into_iter().fold(loss.with().reduction(reduction), Criterion::weight)
}

fn buffers(mean: Maybe, var: Maybe) -> Result<Option<(Buffer, Buffer)>> {
    mean.zip(var).map(|(mean, var)| Ok((Buffer::new(mean)?, Buffer::new(var)?))).transpose()
}

fn resized(
    x: &Tensor,
    size: Option<Pair>,
    factor: Option<f64>,
    mode: Interpolation,
) -> Result<Tensor> {
    only(x.rank() == 4)?;
    match (size, factor.map(Upsample::new).transpose()?, mode) {
        (Some(size), ..) => F::interpolate(x, size, mode),
        (_, Some(layer), Interpolation::Nearest) => layer.forward(x),
        (_, Some(layer), Interpolation::Bilinear) => layer.bilinear().forward(x),
        (_, Some(layer), _) => layer.bilinear().align_corners().forward(x),
        _ => inexpressible(),
    }
}
