//! Kernels that go along dimensions.

use super::locks::{Locked, from_floats, from_packed};
use super::{Computed, Kernel, only, with_backward};
use crate::ops::extreme::{ArgExtreme, End, Extreme};
use crate::ops::softmax::Softmax;
use crate::ops::sum::{Cumsum, Over, Sum, kept_dims};
use crate::{Result, Tensor};
use tealight_kernels::softmax;
use tealight_kernels::tensor::{Packed, Reduce, running_sums};

fn reduced(how: Reduce, over: &Over, x: &Locked) -> Result<Computed> {
    let x = x.at(0)?;
    only(over.squeezed(from_packed(how.over(x, &over.dims), &kept_dims(x.dims, &over.dims))?.data))
}

/// Numbers that lie in order are read in place, and any others are copied first.
fn largest(x: &Tensor, dims: &[usize]) -> Option<Vec<usize>> {
    x.is_contiguous().then(|| kept_dims(x.dims(), dims))
}

fn towards(end: End) -> Reduce {
    if end == End::Max { Reduce::Max } else { Reduce::Min }
}

impl Kernel for Sum {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        reduced(Reduce::Sum, &self.0, x)
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Vec<usize>> {
        largest(x[0], &self.0.dims)
    }
}

impl Kernel for Extreme {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        reduced(towards(self.0), &self.1, x)
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Vec<usize>> {
        largest(x[0], &self.1.dims)
    }
}

impl Kernel for ArgExtreme {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        let values = towards(self.0).positions(x, self.1);
        only(from_packed(Packed { values, order: Vec::new() }, &kept_dims(x.dims, &[self.1])))
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Vec<usize>> {
        largest(x[0], &[self.1])
    }
}

impl Kernel for Cumsum {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        only(from_floats(running_sums(x, self.0), x.dims))
    }
}

impl Kernel for Softmax {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (log, dims, x) = (self.log, x.at(0)?.dims, x.at(0)?.contiguous());
        let (width, mut y) = (dims[dims.len() - 1], vec![0.; x.len()]);
        if log {
            softmax::log_softmax(&x, width, &mut y)
        } else {
            softmax::softmax(&x, width, &mut y)
        }
        with_backward(from_floats(y, dims), move |pass| {
            let slices = pass.lock();
            let (y, grad) = (slices.output(0)?.contiguous(), slices.grad(0)?.contiguous());
            pass.each(|_| from_floats(softmax::backward(&y, &grad, width, log), pass.dims(0)))
        })
    }
}
