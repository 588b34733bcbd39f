//! A user's loss as a function of one vector: all the trainable weights, end to end.

use crate::internal::ensure;
use crate::optim::engine::{Engine, all_reached};
use crate::optim::history::number;
use crate::optim::slot::working_dtype;
use crate::{DType, Parameter, Result, Tensor};

/// The loss and its gradient at some weights.
#[derive(Clone)]
pub(super) struct Point {
    pub loss: f64,
    pub gradient: Tensor,
}

pub(super) struct Objective<'a> {
    loss: &'a mut dyn FnMut() -> Result<Tensor>,
    parameters: Vec<Parameter>,
    /// Where the parameters, which are those that are not frozen, stand in the optimizer.
    pub positions: Vec<u32>,
    dtype: DType,
    allow_unused: bool,
    pub evaluations: usize,
}

impl<'a> Objective<'a> {
    pub fn new(engine: &Engine, loss: &'a mut dyn FnMut() -> Result<Tensor>) -> Result<Self> {
        let all = (0..).zip(engine.slots().map(|slot| slot.parameter.clone()));
        let (positions, parameters): (Vec<_>, Vec<_>) = all.filter(|(_, p)| !p.is_frozen()).unzip();
        if parameters.is_empty() {
            return Err(engine.all_frozen());
        }
        let dtypes = parameters.iter().map(working_dtype);
        let dtype = dtypes.max_by_key(DType::size_in_bytes).unwrap_or(DType::F32);
        let allow_unused = engine.groups[0].allow_unused;
        Ok(Self { loss, parameters, positions, dtype, allow_unused, evaluations: 0 })
    }

    pub fn weights(&self) -> Result<Tensor> {
        self.joined(|parameter| Ok(Tensor::clone(parameter)))
    }

    pub fn move_to(&self, weights: &Tensor) -> Result<()> {
        let mut start = 0;
        self.parameters.iter().try_for_each(|parameter| {
            let own = weights.narrow(0, start, parameter.elem_count())?;
            start += parameter.elem_count();
            parameter.set(&own.reshape(parameter.dims())?.to_dtype(parameter.dtype())?)
        })
    }

    pub fn evaluate(&mut self) -> Result<Point> {
        self.evaluations += 1;
        let loss = (self.loss)()?;
        ensure!(
            loss.elem_count() == 1,
            "the loss has shape {:?}, but Lbfgs needs one number; take its mean_all",
            loss.dims()
        );
        let grads = loss.backward()?;
        let unused =
            self.parameters.iter().filter(|p| !self.allow_unused && p.grad(&grads).is_none());
        all_reached(&Vec::from_iter(unused.map(|p| p.name().to_owned())))?;
        let gradient =
            self.joined(|p| p.grad(&grads).cloned().map_or_else(|| p.zeros_like(), Ok))?;
        Ok(Point { loss: number(&loss)?, gradient })
    }

    fn joined(&self, part: impl Fn(&Parameter) -> Result<Tensor>) -> Result<Tensor> {
        let flat = |parameter| part(parameter)?.detach().flatten_all()?.to_dtype(self.dtype);
        let parts = self.parameters.iter().map(flat).collect::<Result<Vec<_>>>()?;
        // A lone part would otherwise share its numbers with the parameter.
        Tensor::cat(&parts, 0)?.force_contiguous()
    }
}
