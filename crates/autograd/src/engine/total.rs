//! Adding up a tensor's gradient, which gets a part from each operation that used the tensor.

use super::node::Slot;
use super::{Part, mode};
use crate::kernels::add_in_place;
use crate::ops::{pieces::assemble, view::Cut};
use crate::{Result, Tensor};

#[derive(Default)]
pub(super) struct Total {
    sum: Option<Tensor>,
    /// Whether `sum` may be written. A part may share its numbers with another gradient, and a sum on
    /// the tape, for a higher derivative, must stay as it was recorded.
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
            (Part::Whole(part), Some(sum)) if self.is_own && add_in_place(sum, &part)? => {}
            (Part::Whole(part), Some(sum)) => {
                (self.sum, self.is_own) = (Some(sum.add(&part)?), !mode::is_recording())
            }
        }
        Ok(())
    }

    pub fn finish(mut self, of: &Slot) -> Result<Tensor> {
        if !self.pieces.is_empty() {
            let whole = assemble(&of.dims, std::mem::take(&mut self.pieces))?;
            self.add(whole.into())?;
        }
        self.sum.map_or_else(|| Tensor::spread(0.into(), &of.dims, of.dtype, &of.device), Ok)
    }
}
