//! Layers and losses as functions; the prelude calls this module `F`.
//!
//! The losses take the mean. For weights, label smoothing and other reductions, see [`Loss`].
//!
//! ```
//! # use tealight_core::{Device, Tensor, nn::functional as F};
//! let logits = Tensor::new(&[[0f32, 0.]], &Device::Cpu)?;
//! let loss = F::cross_entropy(&logits, &Tensor::new(&[1u32], &Device::Cpu)?)?;
//! assert_eq!(loss.to_scalar::<f32>()?, 2f32.ln());
//! # Ok::<(), tealight_core::Error>(())
//! ```

pub use super::activations::{glu, hardsigmoid, hardswish, logsigmoid, mish, prelu, relu6};
pub use super::ctc::ctc_loss;
pub use super::image::functions::*;
pub use super::pad::{pad, pad_with};
pub use super::sequence_functions::{
    attention_with_dropout, dropout, embedding, layer_norm, one_hot, rms_norm,
    scaled_dot_product_attention,
};
pub use super::similarity::{
    cosine_similarity, cosine_similarity_with, normalize, normalize_with, triplet_margin_loss,
};
use super::{Activation, Loss};
use crate::{Dim, Forward, Result, Tensor, internal::dense};

/// `x Wᵀ + b`, for a weight of shape `[outputs, inputs]`.
#[track_caller]
pub fn linear(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    dense(x, weight, bias, None)
}

/// max(x, 0)
#[track_caller]
pub fn relu(x: &Tensor) -> Result<Tensor> {
    Activation::Relu.forward(x)
}

/// x, or `slope` times x below zero. PyTorch's default slope is 0.01.
#[track_caller]
pub fn leaky_relu(x: &Tensor, slope: f64) -> Result<Tensor> {
    Activation::LeakyRelu(slope).forward(x)
}

/// x, or `alpha` times eˣ - 1 below zero. PyTorch's default alpha is 1.
#[track_caller]
pub fn elu(x: &Tensor, alpha: f64) -> Result<Tensor> {
    Activation::Elu(alpha).forward(x)
}

/// tanh x
#[track_caller]
pub fn tanh(x: &Tensor) -> Result<Tensor> {
    Activation::Tanh.forward(x)
}

/// σ(x) = 1 / (1 + e⁻ˣ)
#[track_caller]
pub fn sigmoid(x: &Tensor) -> Result<Tensor> {
    Activation::Sigmoid.forward(x)
}

/// x σ(x)
#[track_caller]
pub fn silu(x: &Tensor) -> Result<Tensor> {
    Activation::Silu.forward(x)
}

/// x Φ(x), the exact form.
#[track_caller]
pub fn gelu(x: &Tensor) -> Result<Tensor> {
    Activation::Gelu.forward(x)
}

/// The approximation to [`gelu`] that GPT-2 uses: PyTorch's `approximate="tanh"`.
#[track_caller]
pub fn gelu_tanh(x: &Tensor) -> Result<Tensor> {
    x.gelu_tanh()
}

/// ln(1 + eˣ)
#[track_caller]
pub fn softplus(x: &Tensor) -> Result<Tensor> {
    Activation::Softplus.forward(x)
}

/// eˣ / Σ eˣ along `dim`.
#[track_caller]
pub fn softmax(x: &Tensor, dim: impl Dim) -> Result<Tensor> {
    x.softmax(dim)
}

/// x - ln Σ eˣ along `dim`.
#[track_caller]
pub fn log_softmax(x: &Tensor, dim: impl Dim) -> Result<Tensor> {
    x.log_softmax(dim)
}

/// The mean squared error. The two have the same shape, as for the other losses on targets.
#[track_caller]
pub fn mse_loss(input: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::Mse.forward(input, target)
}

/// The mean absolute error.
#[track_caller]
pub fn l1_loss(input: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::L1.forward(input, target)
}

/// Half the squared error up to an error of 1, and a straight line beyond.
#[track_caller]
pub fn huber_loss(input: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::Huber.forward(input, target)
}

/// [`huber_loss`] under another name. They differ once [`beta`](super::Criterion::beta) is set.
#[track_caller]
pub fn smooth_l1_loss(input: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::SmoothL1.forward(input, target)
}

/// The mean of `p (ln p - ln q)` over all elements, for an input of ln q and a target of p. For a
/// row's mean divergence, use [`Reduction::BatchMean`](super::Reduction::BatchMean).
#[track_caller]
pub fn kl_div(log_probabilities: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::KlDiv.forward(log_probabilities, target)
}

/// The cross-entropy between probabilities and targets from 0 to 1. An element's loss is at most 100.
#[track_caller]
pub fn binary_cross_entropy(probabilities: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::Bce.forward(probabilities, target)
}

/// The cross-entropy between `sigmoid(logits)` and targets from 0 to 1.
#[track_caller]
pub fn binary_cross_entropy_with_logits(logits: &Tensor, target: &Tensor) -> Result<Tensor> {
    Loss::BceWithLogits.forward(logits, target)
}

/// The cross-entropy of `[rows, classes]` logits against `[rows]` labels, which are `u32` or `i64`.
///
/// A label of -100 is ignored. Further dimensions may follow in both, as `[rows, classes, time]` against
/// `[rows, time]`. A target of the logits' own shape holds each class's probability.
#[track_caller]
pub fn cross_entropy(logits: &Tensor, labels: &Tensor) -> Result<Tensor> {
    Loss::CrossEntropy.forward(logits, labels)
}

/// [`cross_entropy`] for scores that have been through [`log_softmax`] already.
#[track_caller]
pub fn nll_loss(log_probabilities: &Tensor, labels: &Tensor) -> Result<Tensor> {
    Loss::Nll.forward(log_probabilities, labels)
}
