//! Layers, activations and losses, with PyTorch's names, defaults and tensor layouts.

mod activation;
mod batch_norm;
mod dropout;
mod embedding;
mod flatten;
pub mod functional;
pub mod init;
mod layer_norm;
mod linear;
mod loss;
mod sequential;

pub use activation::Activation;
pub use batch_norm::BatchNorm1d;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use layer_norm::LayerNorm;
pub use linear::Linear;
pub use loss::{Criterion, Loss, Reduction};
pub use sequential::Sequential;
