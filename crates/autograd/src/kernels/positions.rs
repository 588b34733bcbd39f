//! Kernels that only move numbers, or find where they go.

use super::locks::{Locked, from_floats, from_packed};
use super::{Computed, Kernel, Sizes, only};
use crate::candle::Layout;
use crate::ops::index::{Flip, IndexSelect, IndexSum};
use crate::ops::scatter::{Gather, Placing, Scatter};
use crate::ops::{join::Cat, pieces::Assemble, shape::Contiguous, sort::Order, view::Cut};
use crate::{DType, Result, Tensor};
use tealight_kernels::tensor::{self as loops, Meeting, Packed, Strided};

fn resized(dims: &[usize], dim: usize, len: usize) -> Sizes {
    let mut dims = Sizes::from_slice(dims);
    dims[dim] = len;
    dims
}

/// Whether the second input is places as [`Indices`](crate::ops::index::Indices) leaves them.
fn has_places(x: &[&Tensor]) -> bool {
    x[1].dtype() == DType::U32 && x[1].is_contiguous()
}

fn places<'a>(x: &'a Locked) -> Result<&'a [u32]> {
    x.typed(1).map(|places| &places.data[..places.count()])
}

/// What they all have in common: moving a number needs no more digits.
macro_rules! moves {
    () => {
        fn widens(&self) -> bool {
            false
        }
    };
}

impl Kernel for Contiguous {
    moves!();

    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        only(from_floats(x.to_vec(), x.dims))
    }
}

impl Kernel for Cat {
    moves!();

    fn run(&self, parts: &Locked, _: bool) -> Result<Computed> {
        let dims = self.largest(parts.inputs).unwrap_or_default();
        only(from_packed(loops::join(&parts.all()?, self.dim), &dims))
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some(resized(x[0].dims(), self.dim, x.iter().map(|x| x.dims()[self.dim]).sum()))
    }
}

impl Kernel for Assemble {
    fn run(&self, pieces: &Locked, _: bool) -> Result<Computed> {
        let whole = Layout::contiguous(&*self.dims);
        let mut sums = tealight_kernels::zeros(self.dims.iter().product());
        for (index, cut) in self.cuts.iter().enumerate() {
            let (mut start, mut strides) = (0, Sizes::from_slice(whole.stride()));
            match *cut {
                Cut::Ranges(ref ranges) => {
                    start = ranges.iter().map(|(dim, at)| at.start * strides[*dim]).sum()
                }
                Cut::Windows { dim, step, .. } => {
                    strides.push(strides[dim]);
                    strides[dim] *= step.min(self.dims[dim]);
                }
            }
            loops::add_into(&mut sums[start..], &strides, pieces.at(index)?);
        }
        only(from_floats(sums, &self.dims))
    }

    fn largest(&self, _: &[&Tensor]) -> Option<Sizes> {
        Some(self.dims[..].into())
    }
}

impl Kernel for Flip {
    moves!();

    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        only(from_packed(loops::flip(x, &self.0), x.dims))
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        !self.0.is_empty()
    }
}

impl Kernel for IndexSelect {
    moves!();

    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let (x, places) = (all.at(0)?, places(all)?);
        only(from_packed(loops::take(x, self.0, places), &resized(x.dims, self.0, places.len())))
    }

    /// The kernel would copy a broadcast tensor whole, which may be more than there is room for.
    fn covers(&self, x: &[&Tensor]) -> bool {
        has_places(x) && (x[0].elem_count() < 1 << 23 || x[0].is_contiguous())
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some(resized(x[0].dims(), self.0, x[1].elem_count()))
    }
}

impl Kernel for IndexSum {
    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let (&Self { dim, size }, x) = (self, all.at(0)?);
        only(from_packed(loops::put(x, dim, places(all)?, size), &resized(x.dims, dim, size)))
    }

    fn covers(&self, x: &[&Tensor]) -> bool {
        has_places(x)
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some(resized(x[0].dims(), self.dim, self.size.max(x[1].elem_count())))
    }
}

impl Kernel for Gather {
    moves!();

    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let places: Strided<u32> = x.typed(1)?;
        only(from_floats(loops::gather(x.at(0)?, self.0, places), places.dims))
    }

    fn covers(&self, x: &[&Tensor]) -> bool {
        x[1].dtype() == DType::U32
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        (x[1].elem_count() > x[0].elem_count()).then(|| x[1].dims().into())
    }
}

impl Kernel for Placing {
    moves!();

    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let how = match self.how {
            None => Meeting::Replace,
            Some(Scatter::Prod) => Meeting::Product,
            Some(Scatter::Amax) => Meeting::Max,
            Some(Scatter::Amin) => Meeting::Min,
            Some(Scatter::Sum | Scatter::Mean) => Meeting::Sum,
        };
        let base = x.at(0)?;
        only(from_floats(loops::scatter(base, self.dim, x.typed(1)?, x.at(2)?, how), base.dims))
    }

    fn covers(&self, x: &[&Tensor]) -> bool {
        x[1].dtype() == DType::U32
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        (x[1].elem_count() > x[0].elem_count()).then(|| x[1].dims().into())
    }
}

impl Kernel for Order {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (&Self { dim, descending, count }, x) = (self, x.at(0)?);
        let values = loops::sorted_positions(x, dim, descending, count);
        only(from_packed(Packed { values, order: Vec::new() }, &resized(x.dims, dim, count)))
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        self.count > 0
    }
}
