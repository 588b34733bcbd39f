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

/// A closure as a layer.
#[derive(Module)]
struct Function(#[module(skip)] Box<dyn Forward + Send + Sync>);

impl Forward for Function {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.0.forward(x)
    }
}

/// Modules applied one after another, and numbered from 0 as PyTorch numbers them.
///
/// ```
/// # use tealight_core::{Forward, Module, nn, randn};
/// let net = nn::Sequential::new()
///     .add(nn::Linear::new(4, 8)?)
///     .add(nn::Activation::Relu)
///     .add(nn::Linear::new(8, 2)?);
/// assert_eq!(net.forward(&randn((5, 4))?)?.dims(), [5, 2]);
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

    /// Appends a layer with no parameters. It takes a number like any other. A module that the closure
    /// holds is not part of the model, so it is neither trained nor saved: [`add`](Self::add) that.
    ///
    /// ```
    /// # use tealight_core::{Forward, nn};
    /// let net = nn::Sequential::new().add(nn::Embedding::new(9, 4)?).add_fn(|x| x.mean(1));
    /// assert_eq!(net.forward(&tealight_core::randint(0, 9, (2, 7))?)?.dims(), [2, 4]);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    #[must_use]
    pub fn add_fn(self, layer: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static) -> Self {
        self.add(Function(Box::new(layer)))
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
