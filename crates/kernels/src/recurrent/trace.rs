//! What the forward pass leaves for the backward pass.

use crate::Buffer;
use std::sync::{Mutex, PoisonError};

/// The gates and the inputs of every step.
#[derive(Debug, Default)]
pub struct Trace(pub(super) Vec<Stretch>);

/// Each sample's rows: one for each step, in the order in which they were taken.
#[derive(Debug)]
pub(super) struct Stretch {
    /// The step's input, and the state that it started from.
    pub seen: Buffer,
    /// What the cell keeps.
    pub gates: Buffer,
}

/// Stretches that are done with. Zeroing new ones, and faulting their pages in, would take a twentieth
/// of a short sequence's time and more of a long one's.
static SPARE: Mutex<Vec<[Buffer; 2]>> = Mutex::new(Vec::new());

impl Stretch {
    /// With unspecified sizes and contents.
    pub fn new() -> Self {
        let [seen, gates] =
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        Self { seen, gates }
    }
}

impl Drop for Stretch {
    fn drop(&mut self) {
        /// 64 MiB
        const MOST_NUMBERS: usize = 1 << 24;
        const MOST_STRETCHES: usize = 256;
        let (mut spare, own) = (
            SPARE.lock().unwrap_or_else(PoisonError::into_inner),
            [&mut self.seen, &mut self.gates].map(std::mem::take),
        );
        if spare.len() < MOST_STRETCHES
            && spare.iter().flatten().chain(&own).map(Buffer::capacity).sum::<usize>()
                <= MOST_NUMBERS
        {
            spare.push(own)
        }
    }
}
