//! What the forward pass leaves for the backward pass.

use super::Run;
use crate::{Buffer, room};
use std::ops::Range;

/// The gates and the inputs of every step, stretch after stretch. Each is one block of memory, which goes
/// back to the system whole if it is large.
#[derive(Debug, Default)]
pub struct Trace([Rows; 2]);

/// Each sample's rows: one for each step, in the order in which they were taken.
pub(super) struct Stretch<'a> {
    /// The step's input, and the state that it started from.
    pub seen: &'a [f32],
    /// What the cell keeps.
    pub gates: &'a [f32],
}

#[derive(Debug, Default)]
struct Rows {
    numbers: Vec<f32>,
    /// The first number that starts a cache line.
    start: usize,
    width: usize,
}

impl Rows {
    fn place(&self, rows: &Range<usize>) -> Range<usize> {
        self.start + rows.start * self.width..self.start + rows.end * self.width
    }
}

impl Trace {
    /// With room for so many `rows`.
    pub(super) fn new(run: Run, rows: usize) -> Self {
        Self([run.seen_len, run.gates_len].map(|width| {
            let numbers = room::<f32>(rows.saturating_mul(width).saturating_add(Buffer::LINE));
            Rows { start: Buffer::to_next_line(&numbers), numbers, width }
        }))
    }

    /// These rows of `seen` and of `gates`. They are zeroed only now, so that they are still in the cache.
    pub(super) fn rows_mut(&mut self, rows: Range<usize>) -> [&mut [f32]; 2] {
        self.0.each_mut().map(|all| {
            let place = all.place(&rows);
            all.numbers.resize(place.end.max(all.numbers.len()), 0.);
            &mut all.numbers[place]
        })
    }

    pub(super) fn stretch(&self, rows: Range<usize>) -> Stretch<'_> {
        let [seen, gates] = self.0.each_ref().map(|all| &all.numbers[all.place(&rows)]);
        Stretch { seen, gates }
    }
}
