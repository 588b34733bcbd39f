//! A 3 × 3 convolution with 16 multiplications for four outputs, where the plain sums take 36.
//!
//! This is Winograd's F(2 × 2, 3 × 3), from Lavin and Gray, "Fast Algorithms for Convolutional Neural
//! Networks" (2015). A block of 4 × 4 pixels and a filter are each turned into 16 sums, which are
//! multiplied in pairs. Over all the channels that makes 16 matrix products. No pixel affects a
//! window that it is not in. But pixels are added before they are scaled, so a result's error follows the
//! largest pixel and the largest weight of its window, even where those two never meet in the plain sums.

use super::tiles::{Batch, Gathered, Target, Tiling};
use super::transforms::{Squares, Transform};
use super::windows::{Axis, Slab, Windows};
use super::{Convolution, multiples};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::image::Size;
use crate::isa::Isa;
use crate::threads::in_parts;
use crate::vector::Vector;

const PLANES: usize = 16;
/// About how many times as fast it is as the plain sums, with its transforms.
pub(super) const GAIN: f32 = 1.7;

/// The transforms pay only with enough channels, and enough blocks for each filter.
pub(super) fn suits(shape: &Convolution) -> bool {
    let Convolution { input, output, sweeps, groups } = *shape;
    let wide = |it: Size| it.channels >= 16 && it.height.min(it.width) >= 3;
    let plain = sweeps.iter().all(|it| (it.size, it.stride, it.dilation) == (3, 1, 1));
    plain && groups == 1 && wide(input) && wide(output) && output.pixels() >= 384
}

/// Windows of this `side` over `source`, one for each 2 × 2 pixels of `result`.
fn blocks(source: Size, result: Size, side: usize, start: [isize; 2]) -> Windows {
    let axis = |len: usize, start| Axis::new(len.div_ceil(2), 2, start, (0..side).collect());
    Windows::new(source, axis(result.height, start[0]), axis(result.width, start[1]))
}

/// How far apart a block's planes are, and the blocks. A gap spreads those over the cache's sets.
fn steps(channels: usize) -> [usize; 2] {
    let plane = channels.next_multiple_of(Buffer::LINE);
    [PLANES * plane + Buffer::LINE, plane]
}

/// Transforms the blocks of pixels at `corners`, and lays them out by [`steps`].
fn pixels<'a>(
    tiling: Tiling,
    windows: &Windows,
    slab: &Slab,
    corners: &[usize],
    to: &'a mut Buffer,
) -> &'a [f32] {
    let from =
        Squares { numbers: &slab.numbers, corners, strides: [windows.line(), windows.pitch] };
    let (channels, steps) = (windows.source.channels, steps(windows.source.channels));
    let (room, width) =
        (to.resized(corners.len() * steps[0]), channels.next_multiple_of(tiling.level.lanes()));
    dispatch!(simd at tiling.level => Transform::Pixels.each(simd, from, width, room, steps));
    to
}

pub(super) fn pack(shape: &Convolution, tiling: Tiling, weights: &[f32]) -> Buffer {
    filters(tiling, weights, &multiples(shape.terms(), 1), shape.terms())
}

pub(super) fn forward(
    shape: &Convolution,
    x: &[f32],
    filters: (Tiling, &[f32]),
    bias: &[f32],
) -> Vec<f32> {
    let windows =
        blocks(shape.input, shape.output, 4, shape.sweeps.map(|it| -(it.padding as isize)));
    correlate(&windows, x, filters, bias, shape.output, shape.work())
}

pub(super) fn to_input(
    shape: &Convolution,
    grad: &[f32],
    weights: &[f32],
    bias: &[f32],
) -> Vec<f32> {
    let windows =
        blocks(shape.output, shape.input, 4, shape.sweeps.map(|it| it.padding as isize - 2));
    let flipped = multiples(shape.output.channels, shape.terms())
        .into_iter()
        .flat_map(|at| (at..at + 9).rev());
    let tiling = Tiling::new(shape.input.channels, false);
    let filters = filters(tiling, weights, &Vec::from_iter(flipped), 9);
    correlate(&windows, grad, (tiling, &filters), bias, shape.input, shape.work())
}

/// The right operands of the 16 products. The arguments are those of [`Tiling::pack`].
fn filters(tiling: Tiling, weights: &[f32], terms: &[usize], step: usize) -> Buffer {
    let (depth, mut packed) = (terms.len() / 9, Buffer::zeros(terms.len() * tiling.padded()));
    tiling.pack(weights, terms, step, &mut packed);
    let mut planes = Buffer::zeros(PLANES * depth * tiling.padded());
    for (left, width) in tiling.panels() {
        let (corners, to) = (&multiples(depth, 9 * width), &mut planes[left * PLANES * depth..]);
        let from = Squares {
            numbers: &packed[left * terms.len()..],
            corners,
            strides: [3 * width, width],
        };
        dispatch!(simd at tiling.level => Transform::Filter.each(simd, from, width, to, [width, depth * width]))
    }
    planes
}

fn correlate(
    windows: &Windows,
    images: &[f32],
    (tiling, filters): (Tiling, &[f32]),
    bias: &[f32],
    result: Size,
    work: usize,
) -> Vec<f32> {
    let (inputs, out) = (windows.source.channels, Fresh::new(result.numbers()));
    // A few blocks stay in the L1 cache between the stages, but large filters must serve many.
    let at_once = 12 * (filters.len() >> 15).clamp(1, 8);
    let ([a_step, a_plane], [c_step, c_plane]) = (steps(inputs), steps(result.channels));
    let (terms, a_rows, c_rows) =
        (multiples(inputs, 1), multiples(at_once, a_step), multiples(at_once, c_step));
    let batch = Batch { count: PLANES, a_step: a_plane, c_step: c_plane };
    let mut padded_bias = bias.to_vec();
    padded_bias.resize(c_plane, 0.);
    in_parts(windows.slabs(), 1, work, |part| {
        let (mut slab, mut a, mut c) =
            (Slab::default(), Buffer::default(), Buffer::zeros(at_once * c_step));
        let (out, bias) = (&out, &padded_bias[..]);
        for rows in part.map(|index| windows.rows(index)) {
            windows.fill(&mut slab, rows.clone(), images);
            let mut places = Places::new(result, rows.start);
            for corners in slab.corners.chunks(at_once) {
                let (numbers, count) =
                    (pixels(tiling, windows, &slab, corners, &mut a), corners.len());
                let target = Target {
                    start: c.as_mut_ptr(),
                    rows: &c_rows[..count],
                    bias: &[],
                    accumulate: false,
                };
                // SAFETY: `c` has a row for each plane of each block.
                unsafe {
                    tiling.multiply(
                        Gathered { numbers, rows: &a_rows[..count], terms: &terms },
                        filters,
                        target,
                        batch,
                    )
                };
                let (c, places) = (&c[..count * c_step], &mut places);
                dispatch!(simd at tiling.level => for planes in c.chunks(c_step) {
                    // SAFETY: the planes and the bias are whole vectors, and each slab has blocks of its own.
                    unsafe { places.write_next(simd, planes, bias, out) }
                })
            }
        }
    });
    // SAFETY: the blocks cover it.
    unsafe { out.finish() }
}

/// Walks over the result in blocks of 2 × 2 pixels, which are cut short at an odd edge.
struct Places {
    size: Size,
    image: usize,
    row: usize,
    col: usize,
}

impl Places {
    fn new(size: Size, row_of_blocks: usize) -> Self {
        let rows = size.height.div_ceil(2);
        Self { size, image: row_of_blocks / rows, row: row_of_blocks % rows * 2, col: 0 }
    }

    /// # Safety
    /// `out` has this size and another block, which nothing else uses. `bias` has the channels in
    /// whole vectors, and `planes` has 16 times its length.
    #[inline(always)]
    unsafe fn write_next<S: Isa>(&mut self, simd: S, planes: &[f32], bias: &[f32], out: &Fresh) {
        let Self { size: Size { height, width, channels, .. }, image, row, col } = *self;
        let corner = out.at(((image * height + row) * width + col) * channels);
        for first in (0..channels).step_by(S::LANES) {
            // SAFETY: the caller's promise.
            unsafe {
                let square = Transform::Output.read(
                    simd,
                    planes.as_ptr().add(first),
                    [4 * bias.len(), bias.len()],
                );
                let bias = Vector::read(simd, bias.as_ptr().add(first), S::LANES);
                for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    if row + down < height && col + across < width {
                        (square[down][across] + bias).write(
                            corner.add((down * width + across) * channels + first),
                            channels - first,
                        )
                    }
                }
            }
        }
        (self.image, self.row, self.col) = match (row + 2 < height, col + 2 < width) {
            (_, true) => (image, row, col + 2),
            (true, false) => (image, row + 2, 0),
            (false, false) => (image + 1, 0, 0),
        };
    }
}

pub(super) fn to_weights(shape: &Convolution, x: &[f32], grad: &[f32]) -> Vec<f32> {
    /// The blocks in a product. An odd count puts the planes in different sets of the cache.
    const AT_ONCE: usize = 49;
    let Convolution { input, output, sweeps, .. } = *shape;
    let (below, above) = (
        blocks(input, output, 4, sweeps.map(|it| -(it.padding as isize))),
        blocks(output, output, 2, [0; 2]),
    );
    let (tiling, [a_step, a_plane]) = (Tiling::new(output.channels, false), steps(input.channels));
    let ([c_step, c_plane], a_rows) = (steps(output.channels), multiples(input.channels, 1));
    let (terms, c_rows) = (multiples(AT_ONCE, a_step), multiples(input.channels, c_step));
    let batch = Batch { count: PLANES, a_step: a_plane, c_step: c_plane };
    let sums = shape.sum_over(below.slabs(), input.channels * c_step, &|part, sums| {
        let ([mut inputs, mut grads], [mut a, mut b]) = (<[Slab; 2]>::default(), <[Buffer; 2]>::default());
        for rows in part.map(|index| below.rows(index)) {
            below.fill(&mut inputs, rows.clone(), x);
            above.fill(&mut grads, rows, grad);
            for (under, corners) in inputs.corners.chunks(AT_ONCE).zip(grads.corners.chunks(AT_ONCE)) {
                let (numbers, count) = (pixels(tiling, &below, &inputs, under, &mut a), corners.len());
                let b = b.resized(PLANES * count * tiling.padded());
                for (left, width) in tiling.panels() {
                    let from = Squares { numbers: &grads.numbers[left..], corners, strides: [above.line(), above.pitch] };
                    let to = &mut b[left * PLANES * count..];
                    dispatch!(simd at tiling.level => Transform::OutputGradient.each(simd, from, width, to, [width, count * width]))
                }
                let target = Target { start: sums.as_mut_ptr(), rows: &c_rows, bias: &[], accumulate: true };
                // SAFETY: `sums` has a row for each plane of each input channel.
                unsafe { tiling.multiply(Gathered { numbers, rows: &a_rows, terms: &terms[..count] }, b, target, batch) }
            }
        }
    });
    let (from, width) = (
        Squares { numbers: &sums, corners: &c_rows, strides: [4 * c_plane, c_plane] },
        tiling.padded(),
    );
    let mut by_term = crate::zeros(shape.terms() * width);
    let to = &mut by_term[..];
    dispatch!(simd at tiling.level => Transform::FilterGradient.each(simd, from, width, to, [9 * width, width]));
    shape.by_channel(&by_term, width)
}
