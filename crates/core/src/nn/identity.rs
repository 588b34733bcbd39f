use crate::internal::as_layer;
use crate::{Forward, Module, Result, Tensor};

/// Gives its input. It takes the place of a layer that is left out, so the others keep their keys.
#[derive(Clone, Copy, Debug, Default, Module)]
pub struct Identity;

impl Forward for Identity {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || Ok(x.clone()))
    }
}
