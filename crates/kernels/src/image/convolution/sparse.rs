//! The two gradients, from those numbers of the output's gradient that are not zero.
//!
//! Each such number scales a whole window: of the input, to be added to one channel's weights, or
//! of one channel's weights, to be added to the input. Vectors run along a window's rows, across
//! pixels, so this also suits an input with too few channels to fill one.

use super::tiles::greatest;
use super::windows::{Slab, Windows};
use super::{Convolution, winograd};
use crate::Buffer;
use crate::image::{Fresh, Size, in_parts, pieces};
use crate::isa::Isa;
use crate::level::Available;
use crate::vector::Vector;

/// The terms of a sum are the bits of a word.
const WORD: usize = 64;
/// The vectors that are summed at once.
const VECTORS: usize = 10;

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

pub(super) fn suits_input(shape: &Convolution, grad: &[f32]) -> bool {
    let Convolution { input, output, sweeps: [down, across], groups } = *shape;
    let reached =
        input.pixels() as f32 / output.pixels() as f32 / down.stride as f32 / across.stride as f32;
    let on_tiles =
        reached * shape.taps() as f32 * (output.channels * vectors_in(input.channels)) as f32;
    groups == 1 && cost(shape, grad, output.channels.div_ceil(WORD) as f32) < on_tiles
}

pub(super) fn suits_weights(shape: &Convolution, grad: &[f32]) -> bool {
    let channels = shape.output.channels;
    let on_tiles = (shape.terms() * vectors_in(channels)) as f32;
    shape.groups == 1 && cost(shape, grad, channels as f32 / WORD as f32) < on_tiles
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
    in_parts(input.count, shape.work(), &|images| {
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
                out.zeroed(image * input.each()..(image + 1) * input.each())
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
    let mut gradient = Vec::with_capacity(channels * shape.terms());
    packed
        .chunks(cut.len())
        .for_each(|filter| gradient.extend(cut.weights.iter().map(|&place| filter[place])));
    gradient
}

/// A sum of scaled windows.
#[derive(Clone, Copy)]
struct Sum {
    /// A bit for each term whose factor is not zero.
    terms: u64,
    /// Where its first factor is.
    factors: usize,
    /// Where it is added.
    place: usize,
}

/// A sum for each of `places`, over the first `count` numbers of its pixel in `grad`.
fn by_pixel(grad: &[f32], channels: usize, count: usize, places: &[usize], sums: &mut Vec<Sum>) {
    #[inline(always)]
    fn zeros<S: Isa>(simd: S, numbers: &[f32]) -> u64 {
        let mut zeros = 0;
        for (index, lanes) in numbers.chunks(S::LANES).enumerate() {
            // SAFETY: the slice has that many numbers.
            zeros |= simd.zeros(unsafe { Vector::read(simd, lanes.as_ptr(), lanes.len()) }.lanes)
                << (index * S::LANES);
        }
        zeros
    }
    sums.clear();
    dispatch!(simd for count => for (pixel, &place) in places.iter().enumerate() {
        let terms = !zeros(simd, &grad[pixel * channels..][..count]) & (u64::MAX >> (WORD - count));
        sums.push(Sum { terms, factors: pixel * channels, place });
    })
}

/// A sum for each of the `channels`, over the pixels of `grad`. They are added `len` apart.
fn by_channel(grad: &[f32], channels: usize, len: usize, sums: &mut Vec<Sum>) {
    /// For each lane, a bit for each of up to 32 pixels.
    #[inline(always)]
    fn bits<S: Isa>(simd: S, grad: &[f32], channels: usize, first: usize) -> Vector<S> {
        let (zero, count) = (Vector::splat(simd, 0.), S::LANES.min(channels - first));
        let (mut bits, mut bit) = (simd.splat_u32s(0), simd.splat_u32s(1));
        for pixel in grad.chunks_exact(channels) {
            // SAFETY: the pixel has `count` numbers from `first`.
            let numbers = unsafe { Vector::read(simd, pixel.as_ptr().add(first), count) };
            let is_zero = simd.equal_f32s(numbers.lanes, zero.lanes);
            bits = simd.or_u32s(bits, simd.select_u32s(is_zero, simd.splat_u32s(0), bit));
            bit = simd.add_u32s(bit, bit);
        }
        zero.with(simd.transmute_f32s_u32s(bits))
    }
    sums.clear();
    let (low, high) = grad.split_at(grad.len().min(WORD / 2 * channels));
    dispatch!(simd for channels => while sums.len() < channels {
        let first = sums.len();
        let (low, high) = (bits(simd, low, channels, first), bits(simd, high, channels, first));
        for (channel, (low, high)) in (first..channels).zip(low.numbers().iter().zip(high.numbers())) {
            let terms = u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
            sums.push(Sum { terms, factors: channel, place: channel * len });
        }
    })
}

/// Term `t` of a sum is its factor `t * step`, times the `vectors` from `numbers[sources[t]]`.
#[derive(Clone, Copy)]
struct Terms<'a> {
    factors: &'a [f32],
    step: usize,
    numbers: &'a [f32],
    sources: &'a [usize],
    vectors: &'a [usize],
}

impl Terms<'_> {
    /// Adds each of `sums` to `out`, where its vectors lie at `targets` from its place.
    fn add(self, level: Available, sums: &[Sum], out: &mut [f32], targets: &[usize]) {
        let all = sums
            .iter()
            .fold([0; 2], |[factors, place], sum| [sum.factors.max(factors), sum.place.max(place)]);
        assert!(
            sums.iter().fold(0, |terms, sum| terms | sum.terms).leading_zeros() as usize
                + self.sources.len()
                >= WORD
        );
        assert!(all[0] + (self.sources.len() - 1) * self.step < self.factors.len());
        assert!(
            greatest(self.sources) + greatest(self.vectors) + level.lanes() <= self.numbers.len()
        );
        assert!(all[1] + greatest(targets) + level.lanes() <= out.len());
        let out = out.as_mut_ptr();
        for (vectors, targets) in self.vectors.chunks(VECTORS).zip(targets.chunks(VECTORS)) {
            let terms = &Self { vectors, ..self };
            // SAFETY: the checks above.
            dispatch!(simd at level => unsafe {
                match vectors.len() > VECTORS / 2 {
                    true => terms.add_vectors::<_, VECTORS>(simd, sums, out, targets),
                    false => terms.add_vectors::<_, { VECTORS / 2 }>(simd, sums, out, targets),
                }
            })
        }
    }

    /// # Safety
    /// The checks of [`add`](Self::add) hold, and there are from 1 to `V` vectors.
    #[inline(always)]
    unsafe fn add_vectors<S: Isa, const V: usize>(
        &self,
        simd: S,
        sums: &[Sum],
        out: *mut f32,
        targets: &[usize],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut vectors = [self.numbers.as_ptr(); V];
            for (v, vector) in vectors.iter_mut().enumerate() {
                *vector = crate::address::in_register(
                    vector.add(self.vectors[v.min(self.vectors.len() - 1)]),
                );
            }
            for &Sum { mut terms, factors, place } in sums.iter().filter(|sum| sum.terms != 0) {
                let (mut totals, factors) =
                    ([Vector::splat(simd, 0.); V], self.factors.as_ptr().add(factors));
                while terms != 0 {
                    let term = terms.trailing_zeros() as usize;
                    let (factor, source) =
                        (*factors.add(term * self.step), *self.sources.get_unchecked(term));
                    for v in 0..V {
                        totals[v] = Vector::read(simd, vectors[v].add(source), S::LANES)
                            .mul_add(factor, totals[v]);
                    }
                    terms &= terms - 1;
                }
                for (v, &total) in totals.iter().enumerate() {
                    let Some(target) = targets.get(v) else { break };
                    let to = out.add(place + target);
                    (Vector::read(simd, to, S::LANES) + total).write(to, S::LANES)
                }
            }
        }
    }
}
