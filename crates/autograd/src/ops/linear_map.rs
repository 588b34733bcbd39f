//! Operations that only move, copy or add numbers. Their gradient is such a map too, the transpose,
//! and needs nothing from the forward pass. So each is just two closures.

use crate::{Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor, candle};

struct LinearMap<F, B> {
    name: &'static str,
    forward: F,
    backward: B,
}

impl<F, B, P> Operation for LinearMap<F, B>
where
    F: Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
    B: Fn(&Tensor) -> Result<P> + Send + Sync + 'static,
    P: Into<Part>,
{
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        (self.forward)(x[0]).map(Outputs::from)
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| (self.backward)(pass.grad()))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

impl Tensor {
    /// A map into new numbers.
    #[track_caller]
    pub(super) fn mapped<P: Into<Part>>(
        &self,
        name: &'static str,
        forward: impl Fn(&Self) -> Result<Self> + Send + Sync + 'static,
        backward: impl Fn(&Self) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Self> {
        LinearMap { name, forward, backward }.call(&[self])
    }

    /// A map that shares the numbers, and so their count of writes.
    #[track_caller]
    pub(super) fn viewed<P: Into<Part>>(
        &self,
        name: &'static str,
        view: impl Fn(&candle::Tensor) -> Result<candle::Tensor> + Send + Sync + 'static,
        backward: impl Fn(&Self) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Self> {
        let forward =
            move |x: &Self| Ok(Self { data: view(&x.data)?, source: None, stamp: x.stamp.clone() });
        self.mapped(name, forward, backward)
    }

    /// The same tensor, with a node of its own.
    #[track_caller]
    pub(crate) fn alias(&self) -> Result<Self> {
        self.viewed("alias", |x| Ok(x.clone()), |grad| Ok(grad.clone()))
    }
}
