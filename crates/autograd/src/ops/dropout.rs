//! Dropout with a given mask. Its gradient is the same dropout, so every derivative reuses the mask.

use crate::{Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::Dropout;

impl Operation for Dropout {
    fn name(&self) -> &'static str {
        "dropout"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (x, mut marks) = (x[0], vec![1.; x[0].elem_count()]);
        self.apply(&mut marks);
        let scale = if self.rate < 1. { 1. / (1. - self.rate) } else { 0. };
        let factors = marks.into_iter().map(|mark| if mark == 0. { 0. } else { scale });
        Ok((x * x.with_numbers::<f64>(factors.collect()))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| self.call(&[pass.grad()]))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}
