//! Dropout with a given mask. Its gradient is the same dropout, so every derivative reuses the mask.

use crate::internal::from_floats;
use crate::{Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::{Dropout, tensor::Strided};

impl Operation for Dropout {
    fn name(&self) -> &'static str {
        "dropout"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (x, mut factors) = (x[0], vec![1.; x[0].elem_count()]);
        self.apply(&mut factors);
        Ok((x * Tensor::from_vec(factors, x.shape(), x.device())?.to_dtype(x.dtype()))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| self.call(&[pass.grad()]))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        let mut values = x[0].contiguous().into_owned();
        self.apply(&mut values);
        Ok(from_floats(values, x[0].dims)?.into())
    }
}
