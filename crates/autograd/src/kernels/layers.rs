//! Kernels for dropout, embeddings, layer norm and the losses.

use super::locks::{Locked, from_floats, from_packed};
use super::{Computed, Kernel, Sizes, only, with_backward};
use crate::ops::loss::{CrossEntropy, Pointwise};
use crate::ops::{embedding::LookUp, layer_norm::LayerNorm};
use crate::{Result, Tensor};
use tealight_kernels::{Dropout, layer_norm, loss, tensor as loops, zeros};

impl Kernel for Dropout {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let x = x.at(0)?;
        let mut values = x.to_vec();
        self.apply(&mut values);
        only(from_floats(values, x.dims))
    }
}

impl Kernel for LookUp {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (padding, table, indices) = (self.padding, x.at(0)?, x.typed::<u32>(1)?);
        let (width, rows) = (table.dims[1], indices.data[..indices.count()].to_vec());
        let found = loops::take(
            loops::Strided { data: &table.contiguous(), strides: &[width, 1], ..table },
            0,
            &rows,
        )
        .values;
        with_backward(from_floats(found, &[indices.dims, &[width]].concat()), move |pass| {
            let (slices, dims) = (pass.lock(), pass.dims(0));
            pass.each(|_| {
                let grad = loops::Strided {
                    data: &slices.grad(0)?.contiguous(),
                    dims: &[rows.len(), width],
                    strides: &[width, 1],
                };
                let mut sums = loops::put(grad, 0, &rows, dims[0]).values;
                padding.inspect(|row| sums[row * width..][..width].fill(0.));
                from_floats(sums, dims)
            })
        })
    }

    fn is_composed(&self) -> bool {
        true
    }

    fn widens(&self) -> bool {
        false
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some(x[1].dims().iter().chain(&x[0].dims()[1..]).copied().collect())
    }
}

impl LayerNorm {
    fn with(self, weight: &[f32]) -> layer_norm::LayerNorm<'_> {
        layer_norm::LayerNorm { weight, eps: self.eps as f32, centred: self.centred }
    }
}

impl Kernel for LayerNorm {
    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let (norm, x, weight) = (*self, all.at(0)?, all.at(1)?.contiguous());
        let (y, moments) = norm.with(&weight).forward(&x.contiguous(), &all.optional(2)?);
        with_backward(from_floats(y, x.dims), move |pass| {
            let slices = pass.lock();
            let (x, weight) = (slices.input(0)?.contiguous(), slices.input(1)?.contiguous());
            let mut found =
                norm.with(&weight).backward(&x, &moments, &slices.grad(0)?.contiguous());
            pass.each(|input| from_floats(std::mem::take(&mut found[input]), pass.dims(input)))
        })
    }

    fn is_composed(&self) -> bool {
        true
    }
}

/// `evaluate` gives the loss of the predictions, which it gets in this `order`, and finds its gradient on the way.
fn mean_loss(
    z: loops::Strided,
    order: Vec<usize>,
    evaluate: impl FnOnce(&[f32], &mut [f32]) -> f32,
) -> Result<Computed> {
    let mut values = zeros(z.count());
    let loss = evaluate(&z.in_order(&order), &mut values);
    let slopes = from_packed(loops::Packed { values, order }, z.dims)?;
    with_backward(from_floats(vec![loss], &[]), move |pass| {
        match pass.grad().to_scalar::<f32>()? {
            1. => pass.each(|_| Ok(slopes.clone())),
            scale => pass.each(|_| &slopes * scale),
        }
    })
}

impl Kernel for Pointwise {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let loss = match self {
            Self::Mse => loss::Pointwise::Mse,
            Self::L1 => loss::Pointwise::L1,
            Self::Huber(_) => loss::Pointwise::Huber,
            Self::BceWithLogits => loss::Pointwise::BceWithLogits,
        };
        let (z, order) = (x.at(0)?, x.at(0)?.order());
        let y = x.at(1)?.in_order(&order);
        mean_loss(z, order, |z, slopes| loss.mean(z, &y, slopes))
    }

    fn covers(&self, x: &[&Tensor]) -> bool {
        !x[1].requires_grad() && !matches!(*self, Self::Huber(delta) if delta != 1.)
    }

    fn is_composed(&self) -> bool {
        true
    }
}

impl Kernel for CrossEntropy {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let labels = x.typed::<u32>(1)?;
        mean_loss(x.at(0)?, Vec::new(), |z, slopes| {
            loss::cross_entropy(z, &labels.data[..labels.count()], slopes)
        })
    }

    fn is_composed(&self) -> bool {
        true
    }
}
