//! One layer of an RNN, a GRU or an LSTM over a whole sequence, in one direction.
//!
//! Time goes by in stretches of about a hundred rows. A stretch has one product for all of its inputs,
//! and going back one for each gradient. Only the product with the state is made step by step. The
//! weights are packed once. Samples meet only in the weights' gradients, so threads share them out.

mod backward;
mod cell;
mod forward;
mod trace;

pub use backward::Gradients;
pub use cell::Cell;
pub use trace::Trace;

use crate::tensor::{Layout, Strided};
use crate::threads;
use std::ops::Range;

/// The rows in a stretch: enough for good products, and few enough to stay in cache.
const STRETCH: usize = 128;

/// A layer, with its weights as PyTorch stores them.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    /// What a step computes.
    pub cell: Cell,
    /// The size of the state.
    pub hidden: usize,
    /// `[gates × hidden, inputs]`
    pub weight_ih: &'a [f32],
    /// `[gates × hidden, hidden]`
    pub weight_hh: &'a [f32],
    /// Whether time runs from the end.
    pub reverse: bool,
    /// How many steps each sample has, or nothing if all have all. Past its end a sample keeps its
    /// state, its input is not read, and its output is zero.
    pub lengths: &'a [usize],
}

/// The state between two steps, or its gradient. Each part is `[batch, hidden]`.
#[derive(Clone, Debug)]
pub struct State {
    /// The output of the last step.
    pub h: Vec<f32>,
    /// An LSTM's memory. It is empty for the others.
    pub c: Vec<f32>,
}

/// A layer with the sizes of one batch.
#[derive(Clone, Copy)]
struct Run<'a> {
    layer: Layer<'a>,
    steps: usize,
    batch: usize,
    inputs: usize,
    /// The rows of each weight.
    width: usize,
    /// The length of a row of what a stretch has seen, and of its gates.
    seen_len: usize,
    gates_len: usize,
}

impl<'a> Run<'a> {
    fn new(layer: Layer<'a>, x: Strided, state: &State) -> Self {
        let &[steps, batch, inputs] = x.dims else { panic!("a sequence has three dimensions") };
        let (hidden, width) = (layer.hidden, layer.cell.gates() * layer.hidden);
        assert!(x.count() > 0 && hidden > 0 && [0, batch].contains(&layer.lengths.len()));
        assert!(layer.weight_ih.len() == width * inputs && layer.weight_hh.len() == width * hidden);
        assert!(state.h.len() == batch * hidden);
        assert!(state.c.len() == if layer.cell == Cell::Lstm { state.h.len() } else { 0 });
        Self {
            layer,
            steps,
            batch,
            inputs,
            width,
            seen_len: inputs + hidden,
            gates_len: layer.cell.kept() * hidden,
        }
    }

    /// Room for a row of `width` for each step of each sample. Those that no sample reaches are zeros.
    fn room_like(&self, x: Strided, width: usize) -> Layout<2> {
        let layout = Layout::like(x, width);
        if self.layer.lengths.iter().any(|&length| length < self.steps) {
            // SAFETY: nothing else has it yet.
            unsafe { layout.numbers.stretch(0..layout.numbers.len()).zeroed() };
        }
        layout
    }

    /// The steps of each stretch, counted in the order in which they are taken.
    fn stretches(
        &self,
    ) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + use<> {
        let (steps, size) = (self.steps, (STRETCH / self.batch).max(1));
        (0..steps).step_by(size).map(move |first| first..steps.min(first + size))
    }

    /// The position in the sequence of a step, if the sample reaches it.
    #[inline(always)]
    fn time(&self, step: usize, sample: usize) -> Option<usize> {
        let time = if self.layer.reverse { self.steps - 1 - step } else { step };
        self.layer.lengths.get(sample).is_none_or(|&length| time < length).then_some(time)
    }

    /// Cuts a stretch into a part for each thread. Also returns how many rows each but the last has.
    fn parts<'s>(
        &self,
        steps: Range<usize>,
        state: &'s mut State,
    ) -> (impl ExactSizeIterator<Item = Part<'s>> + use<'s>, usize) {
        /// With fewer rows, a product waits for its weights.
        const FEWEST_SAMPLES: usize = 4;
        let (batch, hidden) = (self.batch, self.layer.hidden);
        let terms = (steps.len() * batch).saturating_mul(self.width * self.seen_len);
        let size = batch.div_ceil(threads::worth(terms)).max(FEWEST_SAMPLES);
        let (rows, mut memories) = (size * steps.len(), state.c.chunks_mut(size * hidden));
        let parts = state.h.chunks_mut(size * hidden).enumerate().map(move |(index, h)| Part {
            samples: index * size..batch.min((index + 1) * size),
            steps: steps.clone(),
            h,
            c: memories.next().unwrap_or_default(),
        });
        (parts, rows)
    }
}

/// Some samples during one stretch, with their state or its gradient.
struct Part<'a> {
    samples: Range<usize>,
    steps: Range<usize>,
    h: &'a mut [f32],
    c: &'a mut [f32],
}

impl Part<'_> {
    /// The sample and the step of each row.
    fn rows(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let steps = self.steps.clone();
        self.samples.clone().flat_map(move |sample| steps.clone().map(move |step| (sample, step)))
    }
}

/// Where the row at `time` and `sample` of a result is.
#[inline(always)]
fn row_of(layout: &Layout<2>, time: usize, sample: usize) -> Range<usize> {
    let start = time * layout.strides[0] + sample * layout.strides[1];
    start..start + layout.width
}

/// Copies the row at `time` and `sample` of a sequence.
#[inline(always)]
fn read_row(x: Strided, time: usize, sample: usize, row: &mut [f32]) {
    let from = &x.data[time * x.strides[0] + sample * x.strides[1]..];
    match x.strides[2] {
        1 => row.copy_from_slice(&from[..row.len()]),
        step => row.iter_mut().enumerate().for_each(|(at, to)| *to = from[at * step]),
    }
}
