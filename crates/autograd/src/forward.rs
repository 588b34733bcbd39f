use crate::{Result, Tensor};
use std::sync::Arc;

/// What a module computes. A closure on a tensor has it too.
pub trait Forward {
    /// The output for `x`.
    fn forward(&self, x: &Tensor) -> Result<Tensor>;
}

impl<F: Fn(&Tensor) -> Result<Tensor>> Forward for F {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self(x)
    }
}

/// None passes its input on.
impl<M: Forward> Forward for Option<&M> {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Some(module) => module.forward(x),
            None => Ok(x.unchanged()),
        }
    }
}

impl<M: Forward + ?Sized> Forward for Arc<M> {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        M::forward(self, x)
    }
}

impl Tensor {
    /// `module.forward(self)`, which reads from left to right in a chain.
    #[track_caller]
    pub fn apply<M: Forward + ?Sized>(&self, module: &M) -> Result<Self> {
        module.forward(self)
    }
}
