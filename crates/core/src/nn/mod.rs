//! Layers, activations and losses, with PyTorch's names, defaults and tensor layouts.

mod activations;
mod attention;
mod batch_norm;
mod class_loss;
mod ctc;
mod dropout;
mod embedding;
mod flatten;
mod from_candle;
pub mod functional;
mod identity;
mod image;
pub mod init;
pub(crate) mod kernel_loss;
mod layer_norm;
mod linear;
mod loss;
mod mask;
mod pad;
mod pointwise_loss;
mod prelu;
mod recurrent;
mod sequence_functions;
mod sequential;
mod similarity;
mod transformer;

#[doc(inline)]
pub use crate::internal::image::Interpolation;
pub use attention::MultiheadAttention;
pub use batch_norm::{BatchNorm1d, BatchNorm2d};
pub use ctc::CtcLoss;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use from_candle::FromCandle;
pub use identity::Identity;
pub use image::*;
pub use layer_norm::{LayerNorm, RmsNorm};
pub use linear::Linear;
pub use loss::{Criterion, Loss, Reduction};
pub use mask::Mask;
pub use pad::PadMode;
pub use prelu::PRelu;
pub use recurrent::{Gru, Lstm, Rnn};
pub use sequential::Sequential;
pub use similarity::TripletMarginLoss;
#[doc(inline)]
pub use tealight_kernels::Activation;
pub use transformer::{TransformerDecoderLayer, TransformerEncoderLayer};
