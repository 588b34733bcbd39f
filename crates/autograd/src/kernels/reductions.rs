//! Kernels that go along dimensions.

use super::locks::{Locked, from_packed};
use super::{Computed, Kernel, Sizes, only, with_backward};
use crate::ops::extreme::{ArgExtreme, End, Extreme};
use crate::ops::product::{Cumprod, Prod};
use crate::ops::softmax::Softmax;
use crate::ops::sum::{Cumsum, Over, Sum, kept_dims};
use crate::{Result, Tensor};
use tealight_kernels::softmax;
use tealight_kernels::tensor::{self as loops, Packed, Reduce};

fn reduced(how: Reduce, over: &Over, x: &Locked) -> Result<Computed> {
    let x = x.at(0)?;
    only(over.squeezed(from_packed(how.over(x, &over.dims), &kept_dims(x.dims, &over.dims))?.data))
}

/// Numbers that lie in order are read in place, and any others are copied first.
fn largest(x: &Tensor, dims: &[usize]) -> Option<Sizes> {
    let size = |(dim, &len)| if dims.contains(&dim) { 1 } else { len };
    x.is_contiguous().then(|| x.dims().iter().enumerate().map(size).collect())
}

fn towards(end: End) -> Reduce {
    if end == End::Max { Reduce::Max } else { Reduce::Min }
}

impl Kernel for Sum {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        reduced(Reduce::Sum, &self.0, x)
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        largest(x[0], &self.0.dims)
    }
}

impl Kernel for Extreme {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        reduced(towards(self.0), &self.1, x)
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        largest(x[0], &self.1.dims)
    }
}

impl Kernel for ArgExtreme {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        let values = towards(self.0).positions(x, self.1);
        only(from_packed(Packed { values, order: Vec::new() }, &kept_dims(x.dims, &[self.1])))
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        largest(x[0], &[self.1])
    }
}

impl Kernel for Cumsum {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        only(from_packed(loops::sums_so_far(x, self.0), x.dims))
    }
}

fn with_products_backward(y: Result<Tensor>, dim: usize) -> Result<Computed> {
    with_backward(y, move |pass| {
        let slices = pass.lock();
        let (x, grad) = (slices.input(0)?, slices.grad(0)?);
        pass.each(|_| from_packed(loops::back_through_products(x, grad, dim), x.dims))
    })
}

impl Kernel for Prod {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (dim, x) = (self.0, x.at(0)?);
        with_products_backward(
            from_packed(loops::products(x, dim), &kept_dims(x.dims, &[dim])),
            dim,
        )
    }

    fn is_composed(&self) -> bool {
        true
    }
}

impl Kernel for Cumprod {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (dim, x) = (self.0, x.at(0)?);
        with_products_backward(from_packed(loops::products_so_far(x, dim), x.dims), dim)
    }

    fn is_composed(&self) -> bool {
        true
    }
}

impl Kernel for Softmax {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (log, x) = (self.log, x.at(0)?);
        let last = x.dims.len() - 1;
        with_backward(from_packed(softmax::along(x, last, log), x.dims), move |pass| {
            let slices = pass.lock();
            let (y, grad) = (slices.output(0)?, slices.grad(0)?);
            pass.each(|_| from_packed(softmax::back_along(y, grad, last, log), y.dims))
        })
    }
}
