use crate::internal::as_layer;
use crate::{Forward, Module, Result, Tensor};

/// Joins all dimensions but the first, which is the batch.
#[derive(Clone, Copy, Debug, Default, Module)]
pub struct Flatten;

impl Forward for Flatten {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || x.flatten_from(1))
    }
}
