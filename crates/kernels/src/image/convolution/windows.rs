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
}

impl Axis {
    fn of(sweep: Sweep, count: usize) -> Self {
        let taps = Vec::from_iter((0..sweep.size).map(|tap| tap * sweep.dilation));
        Self { count, stride: sweep.stride, start: -(sweep.padding as isize), taps }
    }

    /// The windows over the output that give the input's places `first`, `first + stride` and so on,
    /// below `len`. Only some of the kernel's taps reach those: their numbers come second.
    pub fn backward(sweep: Sweep, first: usize, len: usize) -> (Self, Vec<usize>) {
        let reach = |tap: usize| (first + sweep.padding) as isize - (tap * sweep.dilation) as isize;
        let stride = sweep.stride as isize;
        let used = Vec::from_iter((0..sweep.size).filter(|&tap| reach(tap) % stride == 0));
        let start = used.last().map_or(0, |&tap| reach(tap) / stride);
        let taps = Vec::from_iter(used.iter().map(|&tap| (reach(tap) / stride - start) as usize));
        (Self { count: (len - first).div_ceil(sweep.stride), stride: 1, start, taps }, used)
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
        let windows = Self { source, down, across, pitch: source.channels };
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

    fn rows_in_a_slab(&self) -> usize {
        const WINDOWS: usize = 384;
        (WINDOWS / self.down.stride.min(2) / self.across.stride.min(2)).div_ceil(self.across.count)
    }

    pub fn slabs(&self) -> usize {
        (self.source.count * self.down.count).div_ceil(self.rows_in_a_slab())
    }

    /// The rows of windows in a slab.
    pub fn rows(&self, slab: usize) -> Range<usize> {
        let size = self.rows_in_a_slab();
        slab * size..(self.source.count * self.down.count).min((slab + 1) * size)
    }

    /// Copies what lies under these `rows` of windows.
    pub fn fill(&self, slab: &mut Slab, rows: Range<usize>, images: &[f32]) {
        let Self { source, ref down, ref across, pitch } = *self;
        let (line, height, channels) = (self.line(), down.extent(), source.channels);
        // The padded images stand one below the other.
        let top = |row: usize| row / down.count * height + row % down.count * down.stride;
        let lines = top(rows.start)..top(rows.end - 1) + down.span();
        let ((filled, first_row), (cols, first_col)) =
            (down.inside(source.height), across.inside(source.width));
        let numbers = slab.numbers.resized(lines.len() * line + Buffer::LINE);
        // Short rows take less time in one sweep than with two more calls each.
        if filled.len() < height || cols.len() < across.extent() {
            numbers.fill(0.);
        }
        let (mut image, mut at) = (lines.start / height, lines.start % height);
        for to in numbers.chunks_exact_mut(line).take(lines.len()) {
            let row =
                filled.contains(&at).then(|| image * source.height + first_row + at - filled.start);
            (image, at) = if at + 1 < height { (image, at + 1) } else { (image + 1, 0) };
            let Some(row) = row else { continue };
            let from =
                &images[(row * source.width + first_col) * channels..][..cols.len() * channels];
            let to = &mut to[cols.start * pitch..cols.end * pitch];
            if pitch == channels {
                to.copy_from_slice(from)
            } else {
                to.chunks_mut(pitch)
                    .zip(from.chunks(channels))
                    .for_each(|(to, from)| to[..channels].copy_from_slice(from))
            }
        }
        slab.corners.clear();
        for row in rows {
            let start = (top(row) - lines.start) * line;
            slab.corners.extend((0..across.count).map(|col| start + col * across.stride * pitch));
        }
    }
}
