//! Convolution and its two gradients.
//!
//! Let `P` be the matrix with a row for each window, holding the numbers that the window covers.
//! Then the output is `P W`, and the weights' gradient is `Pᵀ dY`. `P` is never built: in a padded
//! copy of a few rows, each of its elements lies at a window's offset plus a tap's, so two tables of
//! offsets stand for it, and swapping them transposes it. The input's gradient is a convolution
//! too, one for each remainder of the stride.
//!
//! Other ways take over where they cost less. For a 1 × 1 filter, `P` is the image itself. `winograd`
//! saves over half of the multiplications of a 3 × 3 filter. `sparse` skips the zeros that make up most
//! of `dY` after ReLU and max pooling.

mod dense;
mod pixels;
mod sparse;
mod sums;
mod tiles;
mod transforms;
mod windows;
mod winograd;

use super::{Size, pieces, product};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::sums::{Carried, RUN};
use crate::threads::{NUMBER, in_parts};
use std::ops::Range;

/// How a window moves along one dimension of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// The numbers in the window.
    pub size: usize,
    /// How far it moves at a time.
    pub stride: usize,
    /// How far before the image it starts.
    pub padding: usize,
    /// How far apart its numbers are.
    pub dilation: usize,
}

/// The shape of a convolution. Its weights are `[outputs, inputs / groups, height, width]`.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    /// Whatever a window covers outside the input is zero.
    pub input: Size,
    /// It has a pixel for each window.
    pub output: Size,
    /// Down, and across.
    pub sweeps: [Sweep; 2],
    /// Into how many independent parts the channels are cut.
    pub groups: usize,
}

/// A way to compute one of the three products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Windows of one pixel, which are the rows of a plain matrix.
    Pixels,
    /// Tiles that read the windows through tables of offsets.
    Tiles,
    /// Winograd's, for a 3 × 3 filter.
    Winograd,
    /// Without the zeros in the output's gradient.
    Sparse,
}

/// A copy of the weights, from [`Convolution::pack`].
pub struct Filters {
    plan: Plan,
    numbers: Buffer,
}

/// All that their layout depends on.
#[derive(PartialEq)]
struct Plan {
    is_winograd: bool,
    tiling: tiles::Tiling,
    sizes: [usize; 4],
}

impl Filters {
    /// Whether they are laid out as this convolution would have them now.
    pub fn suit(&self, shape: &Convolution) -> bool {
        self.plan == shape.plan()
    }
}

impl Convolution {
    /// The output. `bias` has a number for each of its channels, or none.
    pub fn forward(&self, x: &[f32], weights: &[f32], bias: &[f32]) -> Vec<f32> {
        self.check([Some(x), Some(weights), None]);
        assert!(bias.is_empty() || bias.len() == self.output.channels);
        match self.route() {
            Route::Pixels => pixels::forward(self, x, weights, bias),
            _ => self.forward_packed(x, &self.pack(weights), bias),
        }
    }

    /// The weights as the tiles read them, to be used many times.
    pub fn pack(&self, weights: &[f32]) -> Filters {
        self.check([None, Some(weights), None]);
        let plan = self.plan();
        let numbers = match plan.is_winograd {
            true => winograd::pack(self, plan.tiling, weights),
            false => dense::pack(self, plan.tiling, weights),
        };
        Filters { plan, numbers }
    }

    /// How many numbers [`pack`](Self::pack) makes.
    pub fn packed_len(&self) -> usize {
        let Plan { is_winograd, tiling, .. } = self.plan();
        let terms = if is_winograd { self.terms() / 9 * 16 } else { self.terms() };
        terms * tiling.padded() * (self.output.channels / tiling.cols)
    }

    /// [`forward`](Self::forward), with filters that [suit](Filters::suit) it.
    pub fn forward_packed(
        &self,
        x: &[f32],
        Filters { plan, numbers }: &Filters,
        bias: &[f32],
    ) -> Vec<f32> {
        self.check([Some(x), None, None]);
        assert!(*plan == Plan { tiling: plan.tiling, ..self.plan() });
        assert!(bias.is_empty() || bias.len() == self.output.channels);
        match plan.is_winograd {
            true => winograd::forward(self, x, (plan.tiling, numbers), bias),
            false => dense::forward(self, x, (plan.tiling, numbers), bias),
        }
    }

    fn plan(&self) -> Plan {
        let is_winograd = winograd::suits(self);
        let sizes = [self.groups, self.input.channels, self.output.channels, self.taps()];
        Plan { is_winograd, tiling: dense::tiling(self), sizes }
    }

    /// The input's gradient, given the output's. With a `bias`, it is a transposed convolution layer.
    pub fn to_input(&self, grad: &[f32], weights: &[f32], bias: &[f32]) -> Vec<f32> {
        self.check([None, Some(weights), Some(grad)]);
        assert!(bias.is_empty() || bias.len() == self.input.channels);
        match self.route_to_input(grad) {
            Route::Pixels => pixels::to_input(self, grad, weights, bias),
            Route::Sparse => sparse::to_input(self, grad, weights, bias),
            Route::Winograd => winograd::to_input(self, grad, weights, bias),
            Route::Tiles => dense::to_input(self, grad, weights, bias),
        }
    }

    /// The weights' gradient, given the output's.
    pub fn to_weights(&self, x: &[f32], grad: &[f32]) -> Vec<f32> {
        self.check([Some(x), None, Some(grad)]);
        match self.route_to_weights(grad) {
            Route::Pixels => pixels::to_weights(self, x, grad),
            Route::Sparse => sparse::to_weights(self, x, grad),
            Route::Winograd => winograd::to_weights(self, x, grad),
            Route::Tiles => dense::to_weights(self, x, grad),
        }
    }

    /// How [`forward`](Self::forward) goes.
    pub fn route(&self) -> Route {
        match () {
            _ if pixels::suits(self) => Route::Pixels,
            _ if winograd::suits(self) => Route::Winograd,
            _ => Route::Tiles,
        }
    }

    /// How [`to_input`](Self::to_input) goes.
    pub fn route_to_input(&self, grad: &[f32]) -> Route {
        if sparse::suits_input(self, grad) { Route::Sparse } else { self.route() }
    }

    /// How [`to_weights`](Self::to_weights) goes.
    pub fn route_to_weights(&self, grad: &[f32]) -> Route {
        if sparse::suits_weights(self, grad) { Route::Sparse } else { self.route() }
    }

    fn check(&self, slices: [Option<&[f32]>; 3]) {
        let Self { input, output, sweeps, groups } = *self;
        assert!(
            input.count == output.count
                && input.channels % groups == 0
                && output.channels % groups == 0
        );
        // No sum or product of two settings overflows.
        let settings =
            sweeps.map(|it| [it.size, it.stride, it.padding.saturating_add(1), it.dilation]);
        assert!(settings.as_flattened().iter().all(|setting| (1..1 << 29).contains(setting)));
        sweeps.iter().for_each(|it| _ = product(&[it.size, it.dilation]));
        let lens = [input.numbers(), product(&[output.channels, self.terms()]), output.numbers()];
        assert!(
            slices
                .iter()
                .zip(lens)
                .all(|(slice, len)| slice.is_none_or(|slice| slice.len() == len))
        );
    }

    /// The pixels in a window.
    fn taps(&self) -> usize {
        product(&self.sweeps.map(|sweep| sweep.size))
    }

    /// The weights of one output channel.
    fn terms(&self) -> usize {
        product(&[self.input.channels / self.groups, self.taps()])
    }

    /// In multiply-adds of a large product, which go at twice the speed.
    fn work(&self) -> usize {
        self.output.numbers().saturating_mul(self.terms().max(NUMBER / 2) * 2)
    }

    /// Weights in PyTorch's order, from a row of this `width` for each term.
    fn by_channel(&self, by_term: &[f32], width: usize) -> Vec<f32> {
        let mut weights = crate::zeros(self.output.channels * self.terms());
        for terms in pieces(0..self.terms(), Buffer::LINE) {
            let rows = &by_term[terms.start * width..terms.end * width];
            for (channel, filter) in weights.chunks_exact_mut(self.terms()).enumerate() {
                filter[terms.clone()]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(term, weight)| *weight = rows[term * width + channel]);
            }
        }
        weights
    }

    /// The sum of `len` numbers over all the slabs, to which `add` adds those of some.
    ///
    /// How they are grouped depends on the shape alone, so the threads do not change the rounding.
    fn sum_over(
        &self,
        slabs: usize,
        len: usize,
        add: &(dyn Fn(Range<usize>, &mut [f32]) + Sync),
    ) -> Vec<f32> {
        // Each group's own sums cost memory, and should cost under a hundredth of the time.
        let room = (self.work() / NUMBER / 128).min(1 << 23);
        let groups = slabs.min(1 << (room / len).clamp(2, 16).ilog2());
        let sums = Fresh::new(product(&[groups, len]));
        in_parts(groups, 1, self.work(), |part| {
            for group in part {
                // SAFETY: each group has its own stretch.
                let sums = unsafe { sums.stretch(group * len..(group + 1) * len).zeroed() };
                let (own, mut carried) =
                    (group * slabs / groups..(group + 1) * slabs / groups, Carried::default());
                for run in pieces(own.clone(), RUN) {
                    if run.start > own.start {
                        carried.take(sums)
                    }
                    add(run, sums)
                }
                carried.give_back(sums)
            }
        });
        // SAFETY: the groups cover it.
        let mut sums = unsafe { sums.finish() };
        let (total, others) = sums.split_at_mut(len);
        others.chunks(len).for_each(|other| crate::add_scaled(total, 1., other));
        sums.truncate(len);
        sums
    }
}

fn multiples(count: usize, of: usize) -> Vec<usize> {
    (0..count).map(|index| index * of).collect()
}
