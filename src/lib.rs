//! PyTorch in miniature, on Candle: modules, optimizers and state dicts, the perceptron and its
//! theory, and very fast training of small networks on a CPU.
//!
//! ```
//! use tealight::{data::toy, mlp::Mlp, prelude::*};
//!
//! tealight::manual_seed(0);
//! let (x, y) = toy::gate(|a, b| a ^ b)?;
//! let net = Mlp::new(&[2, 8, 1], nn::Activation::Tanh)?;
//! let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
//! let mut step = net.compile(nn::Loss::BceWithLogits)?;
//! for _ in 0..500 {
//!     step.run(&x, &y, &mut opt)?;
//! }
//! assert_eq!(net.forward(&x)?.gt(0.)?.flatten_all()?.to_vec1::<u8>()?, [0, 1, 1, 0]);
//! # Ok::<(), tealight::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `image` | PNG and JPEG files, alone or in a folder of classes |
//! | `linalg` | solving, factorising, Fourier transforms and `MultivariateNormal` |
//! | `onnx` | export to ONNX |
//! | `plot` | SVG pictures |
//! | `table` | models that train on a CSV file and predict from raw rows |
//! | `cuda`, `metal` | Candle's GPU devices, for eager code |

#[doc(inline)]
pub use tealight_core::{
    Buffer, D, DType, Device, Dim, Dims, Epoch, Error, Forward, Gradients, History, Index, Mode,
    Operand, Parameter, Position, Result, Scatter, Shape, Size, Sizes, Skipped, StateDict, Tensor,
    Training, Visitor, accuracy, autograd, candle, checkpoint, data, fit, fit_loader, fit_with,
    manual_seed, module::Module, nn, no_grad, optim, predict, rand, randint, randn, randperm, s,
    set_num_threads,
};
#[doc(inline)]
pub use tealight_derive::FacadeModule as Module;
#[cfg(feature = "linalg")]
#[doc(inline)]
pub use tealight_linalg::{fft, linalg};
#[doc(inline)]
pub use tealight_mlp as mlp;
#[cfg(feature = "onnx")]
#[doc(inline)]
pub use tealight_onnx as onnx;
#[doc(inline)]
pub use tealight_perceptron as perceptron;
#[cfg(feature = "plot")]
#[doc(inline)]
pub use tealight_plot as plot;
#[cfg(feature = "table")]
#[doc(inline)]
pub use tealight_table as table;

/// Probability distributions, like `torch.distributions`. Their draws follow [`manual_seed`], and
/// gradients flow back to what they were made from.
pub mod distributions {
    #[doc(inline)]
    pub use tealight_core::distributions::{Bernoulli, Categorical, Normal, Uniform};
    #[cfg(feature = "linalg")]
    #[doc(inline)]
    pub use tealight_linalg::MultivariateNormal;
}

/// What nearly every program needs: `use tealight::prelude::*`.
pub mod prelude {
    pub use crate::nn::functional as F;
    pub use crate::optim::Optimizer;
    pub use crate::{DType, Device, Forward, Module, Parameter, Result, Tensor, nn, optim, s};
}

/// The manual's listings, which `cargo test` compiles and runs.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/pytorch.md")]
    struct PyTorch;
    #[doc = include_str!("../docs/training.md")]
    struct Training;
    #[doc = include_str!("../docs/pretrained.md")]
    struct Pretrained;
    #[doc = include_str!("../docs/images.md")]
    struct Images;
    #[doc = include_str!("../docs/tables.md")]
    struct Tables;
    #[doc = include_str!("../docs/sequences.md")]
    struct Sequences;
    #[doc = include_str!("../docs/optimizers.md")]
    struct Optimizers;
    #[doc = include_str!("../docs/gpu.md")]
    struct Gpu;
    #[doc = include_str!("../docs/shipping.md")]
    struct Shipping;
    #[doc = include_str!("../docs/linalg.md")]
    struct Linalg;
}
