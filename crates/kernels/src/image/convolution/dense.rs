//! The three products on tiles.

use super::tiles::{Batch, Gathered, Target, Tiling};
use super::windows::{Axis, Slab, Windows};
use super::{Convolution, multiples};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::image::Size;
use crate::threads::in_parts;

/// The products that take the channels of one image to those of another.
#[derive(Clone, Copy)]
struct Groups {
    count: usize,
    /// The channels that each product sums over.
    channels: usize,
    tiling: Tiling,
}

impl Groups {
    /// Groups of one channel make one product together, with a lane for each.
    fn new(groups: usize, from: Size, to: Size) -> Self {
        let depthwise = groups > 1 && from.channels == groups && to.channels == groups;
        let count = if depthwise { 1 } else { groups };
        Self {
            count,
            channels: from.channels / groups,
            tiling: Tiling::new(to.channels / count, depthwise),
        }
    }

    /// Each group's right operand, one after the other. See [`Tiling::pack`].
    fn pack(self, weights: &[f32], terms: &[usize], step: usize) -> Buffer {
        let len = terms.len() * self.tiling.padded();
        let mut packed = Buffer::zeros(self.count * len);
        for (from, to) in
            weights.chunks(weights.len() / self.count).zip(packed.chunks_mut(len.max(1)))
        {
            self.tiling.pack(from, terms, step, to)
        }
        packed
    }
}

/// Windows times weights, written to a grid of the result's pixels.
struct Correlation<'a> {
    windows: Windows,
    groups: Groups,
    packed: &'a [f32],
    bias: &'a [f32],
    result: Size,
    /// The grid's first row and column, and how far apart its rows and columns are.
    first: [usize; 2],
    step: [usize; 2],
}

impl Correlation<'_> {
    /// # Safety
    /// `out` has the size of the result, which holds a grid with a pixel for each window.
    unsafe fn run(&self, images: &[f32], out: &Fresh, work: usize) {
        let Self { ref windows, groups, result, first, step, .. } = *self;
        let (terms, cols) = (windows.terms(groups.channels), groups.tiling.cols);
        let len = self.packed.len() / groups.count;
        in_parts(windows.slabs(), 1, work, |part| {
            let (mut slab, mut places) = (Slab::default(), Vec::new());
            for rows in part.map(|index| windows.rows(index)) {
                windows.fill(&mut slab, rows.clone(), images);
                places.clear();
                for (image, row) in
                    rows.map(|row| (row / windows.down.count, row % windows.down.count))
                {
                    let start = (image * result.height + first[0] + row * step[0]) * result.width
                        + first[1];
                    places.extend(
                        (0..windows.across.count)
                            .map(|col| (start + col * step[1]) * result.channels),
                    );
                }
                for group in 0..groups.count {
                    let numbers = &slab.numbers[group * groups.channels..];
                    let a = Gathered { numbers, rows: &slab.corners, terms: &terms };
                    let bias = self.bias.get(group * cols..(group + 1) * cols).unwrap_or_default();
                    let target = Target {
                        start: out.at(group * cols),
                        rows: &places,
                        bias,
                        accumulate: false,
                    };
                    // SAFETY: the caller's promise, and each slab has pixels of its own.
                    unsafe {
                        groups.tiling.multiply(
                            a,
                            &self.packed[group * len..][..len],
                            target,
                            Batch::ONE,
                        )
                    }
                }
            }
        })
    }
}

pub(super) fn tiling(shape: &Convolution) -> Tiling {
    Groups::new(shape.groups, shape.input, shape.output).tiling
}

pub(super) fn pack(shape: &Convolution, tiling: Tiling, weights: &[f32]) -> Buffer {
    let groups = Groups { tiling, ..Groups::new(shape.groups, shape.input, shape.output) };
    groups.pack(weights, &multiples(shape.terms(), 1), shape.terms())
}

pub(super) fn forward(
    shape: &Convolution,
    x: &[f32],
    (tiling, packed): (Tiling, &[f32]),
    bias: &[f32],
) -> Vec<f32> {
    let (result, groups) =
        (shape.output, Groups { tiling, ..Groups::new(shape.groups, shape.input, shape.output) });
    let (windows, out) = (Windows::of(shape).spread(), Fresh::new(result.numbers()));
    let correlation =
        Correlation { windows, groups, packed, bias, result, first: [0; 2], step: [1; 2] };
    // SAFETY: the grid is the whole output.
    unsafe {
        correlation.run(x, &out, shape.work());
        out.finish()
    }
}

pub(super) fn to_input(
    shape: &Convolution,
    grad: &[f32],
    weights: &[f32],
    bias: &[f32],
) -> Vec<f32> {
    let (result, groups) = (shape.input, Groups::new(shape.groups, shape.output, shape.input));
    let (out, step) = (Fresh::new(result.numbers()), shape.sweeps.map(|sweep| sweep.stride));
    for top in 0..step[0].min(result.height) {
        for left in 0..step[1].min(result.width) {
            let (down, rows) = Axis::backward(shape.sweeps[0], top, result.height);
            let (across, cols) = Axis::backward(shape.sweeps[1], left, result.width);
            let mut terms = Vec::new();
            for channel in 0..groups.channels {
                for start in
                    rows.iter().map(|row| channel * shape.terms() + row * shape.sweeps[1].size)
                {
                    terms.extend(cols.iter().map(|col| start + col));
                }
            }
            let packed = &groups.pack(weights, &terms, shape.taps());
            let (windows, first) = (Windows::new(shape.output, down, across).spread(), [top, left]);
            let correlation = Correlation { windows, groups, packed, bias, result, first, step };
            // SAFETY: `Axis::backward` counts the places of the grid that are within the input.
            unsafe { correlation.run(grad, &out, shape.work() / step[0] / step[1]) }
        }
    }
    // SAFETY: each pixel is on one of the grids.
    unsafe { out.finish() }
}

pub(super) fn to_weights(shape: &Convolution, x: &[f32], grad: &[f32]) -> Vec<f32> {
    /// The most windows that a tile takes at once. What they cover then stays in the L1 cache, beside
    /// a panel of their gradients.
    const AT_ONCE: usize = 128;
    let (windows, groups) =
        (Windows::of(shape).spread(), Groups::new(shape.groups, shape.input, shape.output));
    let (tiling, Size { width, channels, .. }) = (groups.tiling, shape.output);
    // In the order of memory, the rows of a tile share cache lines.
    let mut terms =
        Vec::from_iter(windows.terms(groups.channels).into_iter().zip((0..).step_by(channels)));
    terms.sort_unstable();
    let (terms, places): (Vec<usize>, Vec<usize>) = terms.into_iter().unzip();
    let pixels = multiples(AT_ONCE, channels);
    let sums = shape.sum_over(windows.slabs(), terms.len() * channels, &|part, sums| {
        let (mut slab, mut packed) = (Slab::default(), Buffer::default());
        for rows in part.map(|index| windows.rows(index)) {
            windows.fill(&mut slab, rows.clone(), x);
            let size = slab.corners.len().div_ceil(slab.corners.len().div_ceil(AT_ONCE));
            for (corners, grad) in slab
                .corners
                .chunks(size)
                .zip(grad[rows.start * width * channels..].chunks(size * channels))
            {
                let packed = packed.resized(corners.len() * tiling.padded());
                for group in 0..groups.count {
                    tiling.pack(&grad[group * tiling.cols..], &pixels[..corners.len()], 1, packed);
                    let a = Gathered {
                        numbers: &slab.numbers[group * groups.channels..],
                        rows: &terms,
                        terms: corners,
                    };
                    let start = sums[group * tiling.cols..].as_mut_ptr();
                    let target = Target { start, rows: &places, bias: &[], accumulate: true };
                    // SAFETY: `sums` has a row of all the channels for each term.
                    unsafe { tiling.multiply(a, packed, target, Batch::ONE) }
                }
            }
        }
    });
    shape.by_channel(&sums, channels)
}
