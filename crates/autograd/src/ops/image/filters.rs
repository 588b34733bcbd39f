//! The ways to ask for a convolution, and the checks on them.

use super::convolution::{Convolve, Role};
use super::windows::{counts, sides, span};
use super::{as_images, both, check_images, dims_of};
use crate::internal::{check, ensure};
use crate::{Operation, Result, Tensor};
use tealight_kernels::image::{Convolution, Size, Sweep};

/// The settings of a convolution along one axis or two.
#[derive(Clone, Copy, Debug)]
pub struct Filtering<const AXES: usize> {
    /// How far the filters move at a time.
    pub stride: [usize; AXES],
    /// The zeros on each side.
    pub padding: [usize; AXES],
    /// How far apart a filter's taps are.
    pub dilation: [usize; AXES],
    /// Into how many independent parts the channels are cut.
    pub groups: usize,
    /// It makes the convolution a transposed one, whose result is larger by so much.
    pub output_padding: Option<[usize; AXES]>,
}

impl<const AXES: usize> Filtering<AXES> {
    /// Convolves `x`. The weight is `[outputs, inputs / groups, ..]`, or if transposed `[inputs, outputs / groups, ..]`.
    #[track_caller]
    pub fn apply(
        self,
        name: &'static str,
        x: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<Tensor> {
        let channels = self.check(name, x, weight, bias)?;
        let (sizes, [height, width]) = (sides(weight.dims()), sides(x.dims()));
        let [strides, paddings, dilations] =
            [both(self.stride, 1), both(self.padding, 0), both(self.dilation, 1)];
        let sweeps = [0, 1].map(|at| Sweep {
            size: sizes[at],
            stride: strides[at],
            padding: paddings[at],
            dilation: dilations[at],
        });
        let given = Size { count: x.dims()[0], channels: x.dims()[1], height, width };
        let [height, width] = match self.output_padding {
            None => counts(name, x.dims(), sweeps)?,
            Some(extra) => transposed_sides(name, x.dims(), sweeps, both(extra, 0))?,
        };
        let result = Size { channels, height, width, ..given };
        let (gives, input, output) = match self.output_padding {
            None => (Role::Output, given, result),
            Some(_) => (Role::Input, result, given),
        };
        check::countable(&[
            input.channels,
            input.height.saturating_add(2 * paddings[0]),
            input.width.saturating_add(2 * paddings[1]),
        ])?;
        check::countable(&dims_of(result))?;
        let operation = Convolve {
            name,
            shape: Convolution { input, output, sweeps, groups: self.groups },
            gives,
        };
        as_images(x, |x| {
            let weight = if AXES == 1 { &weight.unsqueeze(2)? } else { weight };
            operation.call(&Vec::from_iter([x, weight].into_iter().chain(bias)))
        })
    }

    /// The channels of the result, if the three fit together.
    fn check(
        self,
        name: &str,
        x: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<usize> {
        check_images(name, x, AXES)?;
        check::alike((name, weight), ("the input", x))?;
        check::floating(name, x)?;
        let (image, filters, groups) = (x.dims(), weight.dims(), self.groups);
        ensure!(
            filters.len() == image.len() && !filters[..2].contains(&0),
            "{name} got a kernel of shape {filters:?} for an input of {image:?}; it needs {} dimensions, none of them empty",
            image.len()
        );
        ensure!(
            groups > 0 && filters[0].is_multiple_of(groups),
            "{name} has {groups} groups for a kernel of shape {filters:?}; the groups must divide {}",
            filters[0]
        );
        let (first, second) = (filters[0], filters[1] * groups);
        let (inputs, outputs) =
            if self.output_padding.is_some() { (first, second) } else { (second, first) };
        ensure!(
            image[1] == inputs,
            "{name} with a kernel of shape {filters:?} in {groups} group(s) takes {inputs} channels, but the input has shape {image:?}; its second size must be {inputs}"
        );
        let Some(bias) = bias else { return Ok(outputs) };
        ensure!(
            bias.dims() == [outputs],
            "{name} gives {outputs} channels, but its bias has shape {:?}; it must be [{outputs}]",
            bias.dims()
        );
        check::alike(("the weight", weight), ("the bias", bias)).map(|()| outputs)
    }
}

/// The height and the width of the image whose convolution has the shape `dims`.
fn transposed_sides(
    name: &str,
    dims: &[usize],
    sweeps: [Sweep; 2],
    extra: [usize; 2],
) -> Result<[usize; 2]> {
    let mut sides = sides(dims);
    for ((side, sweep), extra) in sides.iter_mut().zip(sweeps).zip(extra) {
        let (span, most) = (span(name, sweep)?, sweep.stride.max(sweep.dilation));
        ensure!(
            extra < most,
            "the output padding of {name} is {extra}; it must be below the stride or the dilation, {most}"
        );
        *side = (*side - 1)
            .saturating_mul(sweep.stride)
            .saturating_add(span + extra)
            .saturating_sub(2 * sweep.padding);
        ensure!(
            *side > 0,
            "{name} leaves nothing of an input of shape {dims:?} with a padding of {}; pad less",
            sweep.padding
        );
    }
    Ok(sides)
}
