//! Where the windows lie, and padded copies of the rows under a few hundred of them.

use super::{Convolution, Sweep};
use crate::Buffer;
use crate::image::{Size, product};
use std::ops::Range;

/// The windows along one dimension.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub count: usize,
    pub stride: usize,
    /// Where the first one starts in the image. Before the image, it is negative.
    pub start: isize,
    /// Each tap's distance from its window's start.
    pub taps: Vec<usize>,
    /// The stride and the taps in the image, if a copy leaves out what lies between the taps.
    apart: Option<(usize, Vec<usize>)>,
}

impl Axis {
    pub fn new(count: usize, stride: usize, start: isize, taps: Vec<usize>) -> Self {
        Self { count, stride, start, taps, apart: None }
    }

    /// If a copy for so many `windows` would be over `limit` times as long as their taps, each window's
    /// taps are copied side by side instead. A large dilation or stride then costs nothing.
    fn without_gaps(self, windows: usize, limit: usize) -> Self {
        let (size, len) = (self.taps.len(), (windows - 1).saturating_mul(self.stride));
        if size == 0 || len.saturating_add(self.span()) <= product(&[windows, size, limit]) {
            return self;
        }
        Self {
            stride: size,
            taps: (0..size).collect(),
            apart: Some((self.stride, self.taps)),
            ..self
        }
    }

    /// The place in an image of this `len` that a place in the copy stands for.
    fn source(&self, place: usize, len: usize) -> Option<usize> {
        let place = match &self.apart {
            Some((stride, taps)) => (place / taps.len())
                .saturating_mul(*stride)
                .saturating_add(taps[place % taps.len()]),
            None => place,
        };
        place.checked_add_signed(self.start).filter(|&place| place < len)
    }

    fn of(sweep: Sweep, count: usize) -> Self {
        let taps = Vec::from_iter((0..sweep.size).map(|tap| tap * sweep.dilation));
        Self::new(count, sweep.stride, -(sweep.padding as isize), taps)
    }

    /// The windows over the output that give the input's places `first`, `first + stride` and so on,
    /// below `len`. Only some of the kernel's taps reach those: their numbers come second.
    pub fn backward(sweep: Sweep, first: usize, len: usize) -> (Self, Vec<usize>) {
        let reach = |tap: usize| (first + sweep.padding) as isize - (tap * sweep.dilation) as isize;
        let stride = sweep.stride as isize;
        let used = Vec::from_iter((0..sweep.size).filter(|&tap| reach(tap) % stride == 0));
        let start = used.last().map_or(0, |&tap| reach(tap) / stride);
        let taps = Vec::from_iter(used.iter().map(|&tap| (reach(tap) / stride - start) as usize));
        (Self::new((len - first).div_ceil(sweep.stride), 1, start, taps), used)
    }

    fn span(&self) -> usize {
        self.taps.iter().max().map_or(1, |last| last + 1)
    }

    /// From the first window's start to the last one's end.
    pub fn extent(&self) -> usize {
        product(&[self.count, self.stride]) - self.stride + self.span()
    }

    /// The places within the extent that an image of this `len` fills, and the first one's in the image.
    pub fn inside(&self, len: usize) -> (Range<usize>, usize) {
        let place = |at: isize| (at - self.start).clamp(0, self.extent() as isize) as usize;
        (place(0)..place(len as isize), self.start.clamp(0, len as isize) as usize)
    }
}

/// The windows over a batch. Their rows are numbered through all of its images.
pub(super) struct Windows {
    pub source: Size,
    pub down: Axis,
    pub across: Axis,
    /// How far apart the pixels are in a padded copy.
    pub pitch: usize,
    rows_in_a_slab: usize,
}

/// A padded copy of the rows under some windows, small enough for the L2 cache.
#[derive(Default)]
pub(super) struct Slab {
    /// A vector can be read from any number of a window.
    pub numbers: Buffer,
    /// Where each window starts.
    pub corners: Vec<usize>,
}

impl Windows {
    pub fn new(source: Size, down: Axis, across: Axis) -> Self {
        const WINDOWS: usize = 384;
        let rows_in_a_slab =
            (WINDOWS / down.stride.min(2) / across.stride.min(2)).div_ceil(across.count);
        // Rows are copied one by one anyway, but a row's pixels in one piece.
        let (rows, cols) = (rows_in_a_slab.min(down.count), across.count);
        let (down, across) = (down.without_gaps(rows, 1), across.without_gaps(cols, 2));
        let windows = Self { source, down, across, pitch: source.channels, rows_in_a_slab };
        product(&[
            source.count,
            windows.down.extent(),
            windows.across.extent(),
            source.channels + Buffer::LINE,
        ]);
        windows
    }

    pub fn of(shape: &Convolution) -> Self {
        let [down, across] = shape.sweeps;
        Self::new(
            shape.input,
            Axis::of(down, shape.output.height),
            Axis::of(across, shape.output.width),
        )
    }

    /// With a gap between pixels whose size would put them all in the same few sets of the cache.
    pub fn spread(self) -> Self {
        let gap = if self.pitch.is_multiple_of(4 * Buffer::LINE) { Buffer::LINE } else { 0 };
        Self { pitch: self.pitch + gap, ..self }
    }

    /// How far apart the rows are in a padded copy.
    pub fn line(&self) -> usize {
        self.across.extent() * self.pitch
    }

    /// The offsets from a window's corner of its first `channels`, in the order of PyTorch's weights.
    pub fn terms(&self, channels: usize) -> Vec<usize> {
        let (line, mut terms) = (self.line(), Vec::new());
        for channel in 0..channels {
            for down in &self.down.taps {
                terms.extend(
                    self.across
                        .taps
                        .iter()
                        .map(|across| down * line + across * self.pitch + channel),
                );
            }
        }
        terms
    }

    pub fn leaves_gaps_out(&self) -> bool {
        self.down.apart.is_some() || self.across.apart.is_some()
    }

    pub fn slabs(&self) -> usize {
        (self.source.count * self.down.count).div_ceil(self.rows_in_a_slab)
    }

    /// The rows of windows in a slab.
    pub fn rows(&self, slab: usize) -> Range<usize> {
        let size = self.rows_in_a_slab;
        slab * size..(self.source.count * self.down.count).min((slab + 1) * size)
    }

    /// Copies what lies under these `rows` of windows.
    pub fn fill(&self, slab: &mut Slab, rows: Range<usize>, images: &[f32]) {
        let Self { source, ref down, ref across, pitch, .. } = *self;
        let (line, height, channels) = (self.line(), down.extent(), source.channels);
        // The padded images stand one below the other.
        let top = |row: usize| row / down.count * height + row % down.count * down.stride;
        let lines = top(rows.start)..top(rows.end - 1) + down.span();
        let (cols, first_col) = across.inside(source.width);
        let numbers = slab.numbers.resized(lines.len() * line + Buffer::LINE);
        // Short rows take less time in one sweep than with two more calls each.
        if self.leaves_gaps_out()
            || down.inside(source.height).0.len() < height
            || cols.len() < across.extent()
        {
            numbers.fill(0.);
        }
        let (mut image, mut at) = (lines.start / height, lines.start % height);
        for to in numbers.chunks_exact_mut(line).take(lines.len()) {
            let row = down.source(at, source.height).map(|row| image * source.height + row);
            (image, at) = if at + 1 < height { (image, at + 1) } else { (image + 1, 0) };
            let Some(row) = row else { continue };
            let from = &images[row * source.width * channels..];
            if pitch == channels && across.apart.is_none() {
                to[cols.start * pitch..cols.end * pitch]
                    .copy_from_slice(&from[first_col * channels..][..cols.len() * channels]);
                continue;
            }
            for (place, to) in to.chunks_mut(pitch).enumerate() {
                if let Some(col) = across.source(place, source.width) {
                    to[..channels].copy_from_slice(&from[col * channels..][..channels])
                }
            }
        }
        slab.corners.clear();
        for row in rows {
            let start = (top(row) - lines.start) * line;
            slab.corners.extend((0..across.count).map(|col| start + col * across.stride * pitch));
        }
    }
}
