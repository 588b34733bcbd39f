//! Kernels for images. They want the channels of a pixel side by side in memory, and leave their results
//! so. Only the strides show it, and elementwise operations keep them, so a network converts its input once.

use super::locks::{Locked, from_floats, from_packed};
use super::prepared::copy_of;
use super::{Computed, Kernel, Sizes, only, with_backward};
use crate::ops::image::convolution::{Convolve, Role};
use crate::ops::image::norm::{ChannelNorm, Statistics};
use crate::ops::image::{dims_of, pooling::MaxPool, resample::Resample};
use crate::{Outputs, Result, Tensor};
use std::borrow::Cow;
use tealight_kernels::image::{Cells, Filters, Moments, Norm, Route, Size, max_pool, resample};
use tealight_kernels::tensor::{Packed, Strided};

const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];

fn size_of(dims: &[usize]) -> Size {
    Size { count: dims[0], channels: dims[1], height: dims[2], width: dims[3] }
}

/// The numbers as the kernels take them. They are copied only if they have to be.
fn pixels(images: Strided<'_>) -> Cow<'_, [f32]> {
    images.in_order(&CHANNELS_LAST)
}

fn from_pixels(values: Vec<f32>, size: Size) -> Result<Tensor> {
    from_packed(Packed { values, order: CHANNELS_LAST.into() }, &dims_of(size))
}

impl Kernel for Convolve {
    fn run(&self, x: &Locked, is_tracked: bool) -> Result<Computed> {
        let (settings, shape) = (*self, self.shape);
        let (first, second, bias) = (pixels(x.at(0)?), x.at(1)?, x.optional(2)?);
        let y = match self.gives {
            Role::Output => {
                let (suits, pack) =
                    (|it: &Filters| it.suit(&shape), || shape.pack(&second.contiguous()));
                let may_keep = !is_tracked && shape.route() != Route::Pixels;
                let y =
                    match may_keep.then(|| copy_of(x.inputs[1], shape.packed_len(), suits, pack)) {
                        Some(Some(filters)) => shape.forward_packed(&first, &filters, &bias),
                        _ => shape.forward(&first, &second.contiguous(), &bias),
                    };
                from_pixels(y, shape.output)
            }
            Role::Input => {
                from_pixels(shape.to_input(&first, &second.contiguous(), &bias), shape.input)
            }
            Role::Weights => {
                from_floats(shape.to_weights(&first, &pixels(second)), &self.weight_dims())
            }
        };
        with_backward(y, move |pass| {
            pass.each(|index| {
                if index < 2 {
                    return settings.gradient(pass, index);
                }
                let (slices, channels) = (pass.lock(), pass.dims(index)[0]);
                let grad = pixels(slices.grad(0)?);
                let cells = Cells {
                    samples: 1,
                    channels,
                    positions: grad.len() / channels,
                    channels_last: true,
                };
                from_floats(cells.sums(&grad), &[channels])
            })
        })
    }

    fn largest(&self, _: &[&Tensor]) -> Option<Sizes> {
        Some(Sizes::from_slice(&match self.gives {
            Role::Output => dims_of(self.shape.output),
            Role::Input => dims_of(self.shape.input),
            Role::Weights => self.weight_dims(),
        }))
    }
}

impl Kernel for MaxPool {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (x, [down, across]) = (x.at(0)?, &self.windows);
        let size = size_of(x.dims);
        let (values, winners) = max_pool(&pixels(x), size, [down, across]);
        let y = from_pixels(values, Size { height: down.len(), width: across.len(), ..size });
        with_backward(y, move |pass| {
            let slices = pass.lock();
            pass.each(|_| from_pixels(winners.backward(&pixels(slices.grad(0)?)), size))
        })
    }

    fn is_composed(&self) -> bool {
        true
    }
}

impl Kernel for Resample {
    fn run(&self, x: &Locked, _: bool) -> Result<Computed> {
        let (x, [down, across]) = (x.at(0)?, &self.blends);
        let size = size_of(x.dims);
        let values = resample(&pixels(x), size, [down, across]);
        only(from_pixels(values, Size { height: down.to, width: across.to, ..size }))
    }

    fn largest(&self, x: &[&Tensor]) -> Option<Sizes> {
        Some([&x[0].dims()[..2], &self.blends.each_ref().map(|blend| blend.to)].concat().into())
    }
}

impl ChannelNorm {
    /// How the kernels see `x`, and the order in memory that they take and give.
    fn plan(self, x: Strided) -> (Norm, Vec<usize>) {
        let (samples, channels, positions) = (x.dims[0], x.dims[1], x.dims[2..].iter().product());
        let groups = if let Statistics::Groups(groups) = self.over { Some(groups) } else { None };
        let channels_last = positions == 1 || !x.is_contiguous();
        let cells = match channels_last && groups.is_none() {
            true => Cells { samples: 1, channels, positions: samples * positions, channels_last },
            false => Cells { samples, channels, positions, channels_last },
        };
        let order = [0]
            .into_iter()
            .chain(2..x.dims.len())
            .chain([1])
            .filter(|_| channels_last && positions > 1);
        (Norm { cells, groups, eps: self.eps }, order.collect())
    }
}

impl Kernel for ChannelNorm {
    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let (settings, inputs) = (*self, all.all()?);
        let (norm, order) = self.plan(inputs[0]);
        let x = inputs[0].in_order(&order);
        let wide = |at: usize| inputs[at].contiguous().iter().map(|&it| it.into()).collect();
        let moments = match self.over {
            Statistics::Given => Moments { mean: wide(3), variance: wide(4) },
            _ => norm.moments(&x),
        };
        let values = norm.forward(&x, &moments, &inputs[1].contiguous(), &inputs[2].contiguous());
        let narrow = |numbers: &Vec<f64>| {
            from_floats(numbers.iter().map(|&it| it as f32).collect(), &[numbers.len()])
        };
        let found = [&moments.mean, &moments.variance]
            .into_iter()
            .filter(|_| self.over == Statistics::Batch);
        let y = from_packed(Packed { values, order }, inputs[0].dims);
        let outputs: Result<Outputs> = [y].into_iter().chain(found.map(narrow)).collect();
        with_backward(outputs, move |pass| {
            let slices = pass.lock();
            let (x, weight) = (slices.input(0)?, slices.input(1)?.contiguous());
            let (norm, order) = settings.plan(x);
            let (numbers, grad) = (x.in_order(&order), slices.grad(0)?.in_order(&order));
            let all = norm.backward(
                &numbers,
                &moments,
                settings.over != Statistics::Given,
                &weight,
                &grad,
            );
            let mut all = [(all.input, order), (all.weight, Vec::new()), (all.bias, Vec::new())];
            pass.each(|input| {
                let (values, order) = std::mem::take(&mut all[input]);
                from_packed(Packed { values, order }, pass.dims(input))
            })
        })
    }

    fn is_composed(&self) -> bool {
        true
    }
}
