//! Adding up a tensor's gradient, which gets a part from each operation that used the tensor.

use super::node::Output;
use super::{Part, mode};
use crate::internal::{add_in_place, fits_kernels};
use crate::ops::{Cut, assemble};
use crate::{Result, Tensor};

#[derive(Default)]
pub(super) struct Total {
    sum: Option<Tensor>,
    /// Whether `sum` was made here. A part may share its numbers with another gradient.
    is_own: bool,
    /// These wait and are put together once, so that each costs its own size and not the whole's.
    pieces: Vec<(Cut, Tensor)>,
}

impl Total {
    pub fn is_zero(&self) -> bool {
        self.sum.is_none() && self.pieces.is_empty()
    }

    pub fn add(&mut self, part: Part) -> Result<()> {
        match (part, &self.sum) {
            (Part::Nothing | Part::Zero, _) => {}
            (Part::Piece(cut, piece), _) => self.pieces.push((cut, piece)),
            (Part::Whole(part), None) => self.sum = Some(part),
            (Part::Whole(part), Some(sum)) if self.is_own => add_in_place(sum, &part)?,
            (Part::Whole(part), Some(sum)) => {
                // A sum on the tape, for a higher derivative, must stay as it was recorded.
                self.is_own = !mode::is_recording() && fits_kernels(sum) && sum.elem_count() > 0;
                self.sum = Some((sum + part)?);
            }
        }
        Ok(())
    }

    pub fn finish(mut self, of: &Output) -> Result<Tensor> {
        if !self.pieces.is_empty() {
            let whole = assemble(&of.dims, std::mem::take(&mut self.pieces))?;
            self.add(whole.into())?;
        }
        self.sum.map_or_else(|| of.zeros(), Ok)
    }
}
