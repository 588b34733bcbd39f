//! The two gradients, from those numbers of the output's gradient that are not zero.
//!
//! Each such number scales a whole window: of the input, to be added to one channel's weights, or
//! of one channel's weights, to be added to the input. Vectors run along a window's rows, across
//! pixels, so this also suits an input with too few channels to fill one.

use super::sums::{Terms, VECTORS, WORD, by_channel, by_pixel};
use super::windows::{Slab, Windows};
use super::{Convolution, winograd};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::image::{Size, pieces};
use crate::isa::Isa;
use crate::level::Available;
use crate::threads::in_parts;

/// A window cut into vectors. The last one in each stretch of memory may have lanes to spare.
struct Cut {
    level: Available,
    /// Where each vector is from the window's corner.
    in_image: Vec<usize>,
    /// Where each is when they lie side by side, as the weights do here.
    in_weights: Vec<usize>,
    /// Where each of a channel's weights is among those.
    weights: Vec<usize>,
}

impl Cut {
    /// The pixels in each stretch, the level for it, and the vectors in a window.
    fn plan(shape: &Convolution) -> (usize, Available, usize) {
        let pixels = if shape.sweeps[1].dilation == 1 { shape.sweeps[1].size } else { 1 };
        let len = pixels * shape.input.channels;
        let level = Available::current().for_lanes(len);
        (pixels, level, shape.taps() / pixels * len.div_ceil(level.lanes()))
    }

    fn new(shape: &Convolution, windows: &Windows) -> Self {
        let ((pixels, level, _), channels) = (Self::plan(shape), shape.input.channels);
        let (lanes, taps) = (level.lanes(), windows.terms(1));
        let stretch = (pixels * channels).next_multiple_of(lanes);
        let vectors = |&start: &usize| (start..start + stretch).step_by(lanes);
        let in_image = Vec::from_iter(taps.iter().step_by(pixels).flat_map(vectors));
        let in_weights = Vec::from_iter((0..in_image.len()).map(|vector| vector * lanes));
        let first = Vec::from_iter(
            (0..taps.len()).map(|tap| tap / pixels * stretch + tap % pixels * channels),
        );
        let weights =
            (0..channels).flat_map(|channel| first.iter().map(move |tap| tap + channel)).collect();
        Self { level, in_image, in_weights, weights }
    }

    /// The numbers in all the vectors.
    fn len(&self) -> usize {
        self.in_image.len() * self.level.lanes()
    }
}

/// The cost for each window, in multiply-adds of the tiles, if its numbers are in so many `sums`.
fn cost(shape: &Convolution, grad: &[f32], sums: f32) -> f32 {
    const SAMPLES: usize = 512;
    /// Starting and storing a sum, and the branch at its end that the processor cannot foresee.
    const SUM: f32 = 7.;
    // Multiples of the golden ratio fall evenly on the channels and the pixels, whatever their counts.
    let place =
        |sample: u64| (((sample * 0x9e37_79b9 % (1 << 32)) * grad.len() as u64) >> 32) as usize;
    let nonzero =
        (0..SAMPLES as u64).filter(|&sample| grad.get(place(sample)) != Some(&0.)).count();
    let terms = (nonzero * shape.output.channels) as f32 / SAMPLES as f32;
    let (_, level, vectors) = Cut::plan(shape);
    let speed = dispatch!(simd at level => simd.skip_below());
    let handicap = if winograd::suits(shape) { winograd::GAIN } else { 1. };
    vectors.next_multiple_of(VECTORS / 2) as f32 * (terms / speed + SUM * sums) * handicap
}

fn vectors_in(channels: usize) -> usize {
    channels.div_ceil(Available::current().for_lanes(channels).lanes())
}

/// A plain matrix product skips zeros by itself.
fn is_possible(shape: &Convolution) -> bool {
    shape.groups == 1 && !super::pixels::suits(shape) && !Windows::of(shape).leaves_gaps_out()
}

pub(super) fn suits_input(shape: &Convolution, grad: &[f32]) -> bool {
    let Convolution { input, output, sweeps: [down, across], .. } = *shape;
    let reached =
        input.pixels() as f32 / output.pixels() as f32 / down.stride as f32 / across.stride as f32;
    let on_tiles =
        reached * shape.taps() as f32 * (output.channels * vectors_in(input.channels)) as f32;
    is_possible(shape) && cost(shape, grad, output.channels.div_ceil(WORD) as f32) < on_tiles
}

pub(super) fn suits_weights(shape: &Convolution, grad: &[f32]) -> bool {
    let channels = shape.output.channels;
    let on_tiles = (shape.terms() * vectors_in(channels)) as f32;
    is_possible(shape) && cost(shape, grad, channels as f32 / WORD as f32) < on_tiles
}

pub(super) fn to_input(
    shape: &Convolution,
    grad: &[f32],
    weights: &[f32],
    bias: &[f32],
) -> Vec<f32> {
    /// So many windows' part of the image stays in the cache while each vector has its turn.
    const WINDOWS: usize = 256;
    let (windows, Convolution { input, output, .. }) = (Windows::of(shape), *shape);
    let (cut, line) = (Cut::new(shape, &windows), windows.line());
    let mut packed = Buffer::zeros(output.channels * cut.len());
    for (from, to) in weights.chunks(shape.terms()).zip(packed.chunks_mut(cut.len())) {
        from.iter().zip(&cut.weights).for_each(|(&weight, &place)| to[place] = weight);
    }
    let filters = Vec::from_iter((0..output.channels).map(|channel| channel * cut.len()));
    let (down, across) = (windows.down.stride * line, windows.across.stride * input.channels);
    let corner = |window| window / output.width * down + window % output.width * across;
    let corners = Vec::from_iter((0..output.height * output.width).map(corner));
    let out = Fresh::new(input.numbers());
    in_parts(input.count, 1, shape.work(), |images| {
        let (mut padded, mut sums) =
            (Buffer::zeros(windows.down.extent() * line + Buffer::LINE), Vec::new());
        for image in images {
            padded.fill(0.);
            let blocks = grad[image * output.each()..].chunks(WINDOWS * output.channels);
            for (corners, grad) in corners.chunks(WINDOWS).zip(blocks) {
                for channels in pieces(0..output.channels, WORD) {
                    let (grad, sources) = (&grad[channels.start..], &filters[channels.clone()]);
                    by_pixel(grad, output.channels, channels.len(), corners, &mut sums);
                    let terms = Terms {
                        factors: grad,
                        step: 1,
                        numbers: &packed,
                        sources,
                        vectors: &cut.in_weights,
                    };
                    terms.add(cut.level, &sums, &mut padded, &cut.in_image);
                }
            }
            // SAFETY: each image has its own stretch.
            crop(&windows, &padded, bias, unsafe {
                out.stretch(image * input.each()..(image + 1) * input.each()).zeroed()
            })
        }
    });
    // SAFETY: the images cover it.
    unsafe { out.finish() }
}

/// Writes what `padded` has of an image, plus the bias, over its zeros.
fn crop(windows: &Windows, padded: &[f32], bias: &[f32], image: &mut [f32]) {
    let Size { height, width, channels, .. } = windows.source;
    let ((rows, _), (cols, _)) = (windows.down.inside(height), windows.across.inside(width));
    for (from, to) in padded
        .chunks(windows.line())
        .skip(rows.start)
        .take(rows.len())
        .zip(image.chunks_mut(width * channels))
    {
        to[..cols.len() * channels]
            .copy_from_slice(&from[cols.start * channels..cols.end * channels]);
    }
    if !bias.is_empty() {
        image
            .chunks_mut(channels)
            .for_each(|pixel| pixel.iter_mut().zip(bias).for_each(|(x, bias)| *x += bias));
    }
}

pub(super) fn to_weights(shape: &Convolution, x: &[f32], grad: &[f32]) -> Vec<f32> {
    let (windows, Size { width, channels, .. }) = (Windows::of(shape), shape.output);
    let cut = Cut::new(shape, &windows);
    let packed = shape.sum_over(windows.slabs(), channels * cut.len(), &|part, packed| {
        let (mut slab, mut sums) = (Slab::default(), Vec::new());
        for rows in part.map(|index| windows.rows(index)) {
            windows.fill(&mut slab, rows.clone(), x);
            let blocks = grad[rows.start * width * channels..rows.end * width * channels]
                .chunks(WORD * channels);
            for (sources, grad) in slab.corners.chunks(WORD).zip(blocks) {
                by_channel(grad, channels, cut.len(), &mut sums);
                let terms = Terms {
                    factors: grad,
                    step: channels,
                    numbers: &slab.numbers,
                    sources,
                    vectors: &cut.in_image,
                };
                terms.add(cut.level, &sums, packed, &cut.in_weights);
            }
        }
    });
    let mut gradient = crate::room(channels * shape.terms());
    packed
        .chunks(cut.len())
        .for_each(|filter| gradient.extend(cut.weights.iter().map(|&place| filter[place])));
    gradient
}
