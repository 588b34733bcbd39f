use crate::internal::as_layer;
use crate::{Forward, Module, Result, Tensor};
use std::fmt;

trait Layer: Module {
    fn run(&self, x: &Tensor) -> Result<Tensor>;
}

impl<L: Module + Forward> Layer for L {
    fn run(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || self.forward(x))
    }
}

/// Modules applied one after another, and numbered from 0 as PyTorch numbers them.
///
/// ```
/// # use tealight_core::{Module, nn};
/// let net = nn::Sequential::new()
///     .add(nn::Linear::new(4, 8)?)
///     .add(nn::Activation::Relu)
///     .add(nn::Linear::new(8, 2)?);
/// assert!(net.state_dict()?.contains_key("2.weight"));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Default, Module)]
pub struct Sequential {
    #[module(flatten)]
    layers: Vec<Box<dyn Layer>>,
}

impl Sequential {
    /// No layers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends `layer`. To freeze or read it later, add an [`Arc`](std::sync::Arc) of it, and keep a clone of that.
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "candle-nn's name, and `+` would mislead")]
    pub fn add(mut self, layer: impl Module + Forward + 'static) -> Self {
        self.layers.push(Box::new(layer));
        self
    }
}

impl Forward for Sequential {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || self.layers.iter().try_fold(x.clone(), |x, layer| layer.run(&x)))
    }
}

impl fmt::Debug for Sequential {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        crate::module::summary::debug(self, f)
    }
}
