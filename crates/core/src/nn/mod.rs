//! Layers, activations and losses, with PyTorch's names, defaults and tensor layouts.

mod batch_norm;
mod dropout;
mod embedding;
mod flatten;
mod from_candle;
pub mod functional;
pub mod init;
pub(crate) mod kernel_loss;
mod layer_norm;
mod linear;
mod loss;
mod pointwise_loss;
mod sequential;

pub use batch_norm::BatchNorm1d;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use from_candle::FromCandle;
pub use layer_norm::LayerNorm;
pub use linear::Linear;
pub use loss::{Criterion, Loss, Reduction};
pub use sequential::Sequential;
#[doc(inline)]
pub use tealight_kernels::Activation;
