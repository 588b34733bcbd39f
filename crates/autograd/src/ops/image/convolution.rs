//! Convolution: the filters times the patches of an image.
//!
//! The sum of `output * conv(input, weights)` is linear in each of the three. Its gradient for any one
//! is a product of the other two, and those three products are a convolution and its two gradients.
//! So one operation gives any of them, and differentiates into itself to any order.

use super::dims_of;
use super::windows::Patches;
use crate::internal::check;
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::image::Convolution;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Weights,
    Output,
}

/// It takes the two other roles in the order of `takes`, and then perhaps a bias.
#[derive(Clone, Copy)]
pub struct Convolve {
    pub name: &'static str,
    pub shape: Convolution,
    pub gives: Role,
}

impl Convolve {
    fn takes(&self) -> [Role; 2] {
        match self.gives {
            Role::Output => [Role::Input, Role::Weights],
            Role::Input => [Role::Output, Role::Weights],
            Role::Weights => [Role::Input, Role::Output],
        }
    }

    pub fn weight_dims(&self) -> [usize; 4] {
        let Convolution { input, output, sweeps, groups } = self.shape;
        [output.channels, input.channels / groups, sweeps[0].size, sweeps[1].size]
    }

    /// The windows in the padded input.
    fn patches(&self) -> Patches {
        let Convolution { input, output, sweeps, .. } = self.shape;
        let places =
            [(sweeps[0], output.height), (sweeps[1], output.width)].map(|(sweep, count)| {
                let of_tap = |tap| {
                    (0..count).map(|window| window * sweep.stride + tap * sweep.dilation).collect()
                };
                (0..sweep.size).map(of_tap).collect()
            });
        Patches {
            places,
            image: [input.height + 2 * sweeps[0].padding, input.width + 2 * sweeps[1].padding],
        }
    }

    /// The result, given a way to take the patches of a padded image, and its transpose.
    pub fn through(
        &self,
        x: &[&Tensor],
        patches_of: impl Fn(&Tensor) -> Result<Tensor>,
        added_up: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let Convolution { input, output, sweeps: [down, across], groups } = self.shape;
        let ([_, inputs, rows, cols], batch) = (self.weight_dims(), input.count);
        let (outputs, terms, windows) =
            (output.channels / groups, inputs * rows * cols, output.height * output.width);
        check::countable(&[batch, groups, terms, windows])?;
        // Each of the three as a matrix for each group.
        let filters = |weights: &Tensor| weights.reshape((groups, outputs, terms));
        let results = |y: &Tensor| y.reshape((batch, groups, outputs, windows));
        let patches = |x: &Tensor| {
            let x = x.pad_with_zeros(2, down.padding, down.padding)?.pad_with_zeros(
                3,
                across.padding,
                across.padding,
            )?;
            patches_of(&x)?.reshape((batch, groups, terms, windows))
        };
        let product = match self.gives {
            Role::Output => filters(x[1])?.matmul(&patches(x[0])?)?.reshape(dims_of(output))?,
            Role::Weights => {
                results(x[1])?.matmul(&patches(x[0])?.t()?)?.sum(0)?.reshape(self.weight_dims())?
            }
            Role::Input => {
                let patches = filters(x[1])?.t()?.matmul(&results(x[0])?)?;
                let patches = patches.reshape((batch, input.channels, rows * cols * windows))?;
                let padded = added_up(&patches)?;
                padded.narrow(2, down.padding, input.height)?.narrow(
                    3,
                    across.padding,
                    input.width,
                )?
            }
        };
        match x.get(2) {
            Some(bias) => product + bias.reshape((bias.elem_count(), 1, 1))?,
            None => Ok(product),
        }
    }

    pub fn gradient(&self, pass: &Pass, index: usize) -> Result<Tensor> {
        if index == 2 {
            return pass.grad().sum((0, 2, 3));
        }
        let (rule, other) = (Self { gives: self.takes()[index], ..*self }, pass.input(1 - index)?);
        rule.call(&rule.takes().map(|role| if role == self.gives { pass.grad() } else { &other }))
    }
}

impl Operation for Convolve {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (patches, added_up) =
            (|x: &Tensor| self.patches().of(x), |x: &Tensor| self.patches().added_up(x));
        Ok(self.through(x, patches, added_up)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|index| self.gradient(pass, index))
    }
}
