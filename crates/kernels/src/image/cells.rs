//! The two passes that the norms are made of: sums over each channel, and a linear function of each.

use super::{pieces, product};
use crate::Buffer;
use crate::fresh::Fresh;
use crate::isa::Isa;
use crate::threads::{NUMBER, in_parts};
use crate::vector::{Span, Vector, for_spans};
use std::ops::Range;
use std::sync::OnceLock;

/// A batch seen as cells. A cell is one channel of one sample, and they are numbered sample by sample.
#[derive(Clone, Copy, Debug)]
pub struct Cells {
    /// The samples in the batch.
    pub samples: usize,
    /// The cells in a sample.
    pub channels: usize,
    /// The numbers in a cell.
    pub positions: usize,
    /// Whether a sample is `[positions, channels]` in memory, and not `[channels, positions]`.
    pub channels_last: bool,
}

/// The numbers of a cell become `(x - centre) * slope + grad * gain + shift`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub centre: f32,
    pub slope: f32,
    pub gain: f32,
    pub shift: f32,
}

/// About so many numbers are summed in `f32`, and those sums in `f64`.
const BLOCK: usize = 1 << 14;

impl Cells {
    pub(super) fn count(self) -> usize {
        self.samples * self.channels
    }

    fn numbers(self) -> usize {
        product(&[self.samples, self.channels, self.positions])
    }

    /// Where a number of a cell is.
    pub(super) fn place(self, cell: usize, position: usize) -> usize {
        match self.channels_last {
            true => {
                (cell / self.channels * self.positions + position) * self.channels
                    + cell % self.channels
            }
            false => cell * self.positions + position,
        }
    }

    /// After so many numbers of a channels-last sample, a few channels come round to the same lanes.
    fn period(self) -> usize {
        let repeats = Buffer::LINE >> self.channels.trailing_zeros().min(Buffer::LINE.ilog2());
        if self.channels < 4 * Buffer::LINE { self.channels * repeats } else { self.channels }
    }

    /// Stretches of memory that cover the batch, each with the cells that it has numbers of: a part
    /// of a channels-last sample, or else whole cells.
    fn blocks(self) -> Vec<(Range<usize>, Range<usize>)> {
        let Self { channels, positions, .. } = self;
        if !self.channels_last {
            let cells = pieces(0..self.count(), BLOCK.div_ceil(positions));
            return cells
                .map(|cells| (cells.start * positions..cells.end * positions, cells))
                .collect();
        }
        let (each, size) = (channels * positions, (BLOCK / self.period()).max(64) * self.period());
        let of_sample = |at: usize| {
            pieces(at * each..(at + 1) * each, size)
                .map(move |it| (it, at * channels..(at + 1) * channels))
        };
        (0..self.samples).flat_map(of_sample).collect()
    }

    /// The sum of each cell.
    pub fn sums(self, x: &[f32]) -> Vec<f32> {
        self.totals(x, &vec![0.; self.count()], None)
            .iter()
            .map(|totals| totals[0] as f32)
            .collect()
    }

    /// For each cell, `Σ a` and `Σ a (x - centre)`, where `a` is `grad`, or else `x - centre`.
    pub(super) fn totals(self, x: &[f32], centres: &[f32], grad: Option<&[f32]>) -> Vec<[f64; 2]> {
        assert!(x.len() == self.numbers() && grad.is_none_or(|grad| grad.len() == x.len()));
        let blocks = self.blocks();
        let results = vec![OnceLock::new(); blocks.len()];
        in_parts(blocks.len(), 1, x.len() * NUMBER, |part| {
            for ((numbers, cells), result) in blocks[part.clone()].iter().zip(&results[part]) {
                let (x, centres) = (&x[numbers.clone()], &centres[cells.clone()]);
                let grad = grad.map(|grad| &grad[numbers.clone()]);
                result.get_or_init(|| dispatch!(simd => match (self.channels_last, grad) {
                    (true, None) => column_totals(simd, x, None, centres, self.period()),
                    (true, Some(grad)) => column_totals(simd, x, Some(grad), centres, self.period()),
                    (false, _) => row_totals(simd, x, grad, centres),
                }));
            }
        });
        let mut totals = vec![[0.; 2]; self.count()];
        for ((_, cells), result) in blocks.into_iter().zip(results) {
            for (total, part) in
                totals[cells].iter_mut().zip(result.into_inner().unwrap_or_default())
            {
                *total = [total[0] + part[0], total[1] + part[1]];
            }
        }
        totals
    }

    /// Each cell's [`Line`] of its numbers.
    pub(super) fn apply(self, lines: &[Line], x: &[f32], grad: Option<&[f32]>) -> Vec<f32> {
        assert!(x.len() == self.numbers() && grad.is_none_or(|grad| grad.len() == x.len()));
        let (blocks, out, period) = (self.blocks(), Fresh::new(x.len()), self.period());
        in_parts(blocks.len(), 1, x.len() * NUMBER, |part| {
            let (blocks, out, mut columns) = (&blocks[part], &out, Columns::default());
            dispatch!(simd => for (numbers, cells) in blocks {
                let lines = &lines[cells.clone()];
                if self.channels_last {
                    let [centre, slope, gain, shift] = columns.of(lines, cells.start, period);
                    for row in pieces(numbers.clone(), period) {
                        // SAFETY: the row is within the batch, and no longer than the columns.
                        for_spans!(simd, span in row.len() => unsafe {
                            let line = [span.read(centre), span.read(slope), span.read(gain), span.read(shift)];
                            write_line(span, row.start, line, x, grad, out)
                        })
                    }
                } else {
                    for (row, it) in pieces(numbers.clone(), self.positions).zip(lines) {
                        let zero = Vector::splat(simd, 0.);
                        let line = [zero.filled(it.centre), zero.filled(it.slope), zero.filled(it.gain), zero.filled(it.shift)];
                        // SAFETY: the row is within the batch.
                        for_spans!(simd, span in row.len() => unsafe { write_line(span, row.start, line, x, grad, out) })
                    }
                }
            })
        });
        // SAFETY: the blocks cover it.
        unsafe { out.finish() }
    }
}

/// The four numbers of a sample's lines, each repeated along a period.
#[derive(Default)]
struct Columns {
    numbers: Buffer,
    first_cell: Option<usize>,
}

impl Columns {
    fn of(&mut self, lines: &[Line], first_cell: usize, period: usize) -> [*const f32; 4] {
        let numbers = self.numbers.resized(4 * period);
        if self.first_cell.replace(first_cell) != Some(first_cell) {
            for (at, line) in lines.iter().cycle().take(period).enumerate() {
                let fields = [line.centre, line.slope, line.gain, line.shift];
                (0..4).for_each(|field| numbers[field * period + at] = fields[field]);
            }
        }
        [0, 1, 2, 3].map(|field| numbers[field * period..].as_ptr())
    }
}

/// # Safety
/// From `start`, the span is within `x`, `grad` and `out`, and no other thread writes it.
#[inline(always)]
unsafe fn write_line<S: Isa>(
    span: Span<S>,
    start: usize,
    [centre, slope, gain, shift]: [Vector<S>; 4],
    x: &[f32],
    grad: Option<&[f32]>,
    out: &Fresh,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut y = (span.read(x.as_ptr().add(start)) - centre).mul_add(slope, shift);
        if let Some(grad) = grad {
            y = span.read(grad.as_ptr().add(start)).mul_add(gain, y);
        }
        span.write(out.at(start), y)
    }
}

/// [`Cells::totals`] for numbers whose channels take turns.
#[inline(always)]
fn column_totals<S: Isa>(
    simd: S,
    x: &[f32],
    grad: Option<&[f32]>,
    centres: &[f32],
    period: usize,
) -> Vec<[f64; 2]> {
    /// So many rows are summed in registers.
    const ROWS: usize = 8;
    let repeated = centres.repeat(period / centres.len());
    let (mut firsts, mut seconds, mut start) = (vec![0.; period], vec![0.; period], 0);
    while start < x.len() {
        let (rows, width) =
            (((x.len() - start) / period).clamp(1, ROWS), period.min(x.len() - start));
        for_spans!(simd, span in width => {
            let (centre, zero) = (span.load(&repeated), Vector::splat(simd, 0.));
            let (mut first, mut second) = (zero, zero);
            for at in (0..rows).map(|row| start + row * period) {
                // SAFETY: `x` has these rows, and `grad` is as long.
                let centred = unsafe { span.read(x.as_ptr().add(at)) } - centre;
                // SAFETY: as above.
                let a = if let Some(grad) = grad { unsafe { span.read(grad.as_ptr().add(at)) } } else { centred };
                (first, second) = (first + a, a.mul_add(centred, second));
            }
            let (first, second) = (first + span.load(&firsts), second + span.load(&seconds));
            span.store(&mut firsts, first);
            span.store(&mut seconds, second)
        });
        start += rows * width;
    }
    let mut totals = vec![[0.; 2]; centres.len()];
    for (firsts, seconds) in firsts.chunks(centres.len()).zip(seconds.chunks(centres.len())) {
        for (total, (&first, &second)) in totals.iter_mut().zip(firsts.iter().zip(seconds)) {
            *total = [total[0] + f64::from(first), total[1] + f64::from(second)];
        }
    }
    totals
}

/// [`Cells::totals`] for cells that follow one another.
#[inline(always)]
fn row_totals<S: Isa>(simd: S, x: &[f32], grad: Option<&[f32]>, centres: &[f32]) -> Vec<[f64; 2]> {
    /// So many vectors are summed in `f32`.
    const VECTORS: usize = 64;
    let (mut totals, len) = (vec![[0.; 2]; centres.len()], x.len() / centres.len());
    for (cell, (total, &centre)) in totals.iter_mut().zip(centres).enumerate() {
        for piece in pieces(cell * len..(cell + 1) * len, VECTORS * S::LANES) {
            let (x, grad) = (&x[piece.clone()], grad.map(|grad| &grad[piece]));
            let (mut first, mut second) = (Vector::splat(simd, 0.), Vector::splat(simd, 0.));
            for_spans!(simd, span in x.len() => {
                let centred = span.only(span.load(x) - centre);
                let a = if let Some(grad) = grad { span.load(grad) } else { centred };
                (first, second) = (first + a, a.mul_add(centred, second));
            });
            *total = [total[0] + f64::from(first.sum()), total[1] + f64::from(second.sum())];
        }
    }
    totals
}
