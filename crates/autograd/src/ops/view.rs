//! Views: the same numbers seen another way, with no copy. A view's gradient is the opposite view.

use super::shape::inverse;
use crate::{Keeps, Operation, Outputs, Part, Parts, Pass, Result, Shape, Tensor, candle};
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum View {
    /// The very same tensor, with a node of its own.
    Alias,
    /// The input is contiguous, or has one dimension that becomes two.
    Reshape(Shape),
    Squeeze(usize),
    Unsqueeze(usize),
    Transpose(usize, usize),
    Permute(Vec<usize>),
    Broadcast(Shape),
    Cut(Cut),
}

/// Which piece of a tensor a view shows.
#[derive(Clone, Debug)]
pub enum Cut {
    /// A range in each of some dimensions.
    Ranges(Vec<(usize, Range<usize>)>),
    /// Windows along a dimension, which may overlap.
    Windows { dim: usize, size: usize, step: usize },
}

impl Operation for View {
    fn name(&self) -> &'static str {
        match self {
            Self::Alias => "alias",
            Self::Reshape(_) => "reshape",
            Self::Squeeze(_) => "squeeze",
            Self::Unsqueeze(_) => "unsqueeze",
            Self::Transpose(..) => "transpose",
            Self::Permute(_) => "permute",
            Self::Broadcast(_) => "broadcast",
            Self::Cut(Cut::Ranges(_)) => "narrow",
            Self::Cut(Cut::Windows { .. }) => "unfold",
        }
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let x = &inputs[0].data;
        let y = match self {
            Self::Alias => x.clone(),
            Self::Reshape(to) if x.is_contiguous() => x.reshape(to)?,
            Self::Reshape(to) => super::shape::split(x, to.dims())?,
            Self::Squeeze(dim) => x.squeeze(*dim)?,
            Self::Unsqueeze(dim) => x.unsqueeze(*dim)?,
            Self::Transpose(a, b) => x.transpose(*a, *b)?,
            Self::Permute(order) => x.permute(&**order)?,
            Self::Broadcast(to) => x.broadcast_as(to)?,
            Self::Cut(cut) => cut.of(x)?,
        };
        Ok(Tensor { hold: inputs[0].hold.clone(), ..y.into() }.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, from) = (pass.grad(), pass.dims(0));
        pass.each(|_| {
            Ok(Part::Whole(match self {
                Self::Alias => grad.clone(),
                Self::Reshape(_) => grad.reshape(from)?,
                Self::Squeeze(dim) => grad.unsqueeze(*dim)?,
                Self::Unsqueeze(dim) => grad.squeeze(*dim)?,
                Self::Transpose(a, b) => grad.transpose(*a, *b)?,
                Self::Permute(order) => grad.permute(inverse(order))?,
                // A number that stood for several gets the sum of their gradients.
                Self::Broadcast(_) => {
                    let added = grad.rank() - from.len();
                    let grew = |&dim: &usize| dim < added || grad.dims()[dim] != from[dim - added];
                    grad.sum(Vec::from_iter((0..grad.rank()).filter(grew)))?.reshape(from)?
                }
                Self::Cut(_) if grad.elem_count() == 0 => return Ok(Part::Zero),
                Self::Cut(cut) => return Ok(Part::Piece(cut.clone(), grad.clone())),
            }))
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

impl Cut {
    pub fn of(&self, x: &candle::Tensor) -> Result<candle::Tensor> {
        match self {
            Self::Ranges(ranges) => {
                ranges.iter().try_fold(x.clone(), |x, (dim, at)| x.narrow(*dim, at.start, at.len()))
            }
            &Self::Windows { dim, size, step } => x.unfold(dim, size, step.min(x.dims()[dim] + 1)),
        }
    }
}

impl Tensor {
    #[track_caller]
    pub(crate) fn alias(&self) -> Result<Self> {
        View::Alias.call(&[self])
    }
}
