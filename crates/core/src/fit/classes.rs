//! Where the classes lie in a model's scores, going by the shape of the labels.

use crate::internal::numbers;
use crate::{DType, Result, Tensor};

/// The label that cross-entropy passes by.
pub(super) const IGNORED: i64 = -100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Classes {
    /// `[batch, classes, ..]`, as in PyTorch.
    Second,
    /// `[batch, .., classes]`, as a model of sequences gives them.
    Last,
    /// The sizes fit both.
    Either,
}

impl Classes {
    /// None if the labels do not have one for each place, either way.
    pub fn of(scores: &[usize], labels: &[usize]) -> Option<Self> {
        let ([_, _, after @ ..], [_, places @ ..]) = (scores, labels) else { return None };
        let could_be_last = !after.is_empty() && scores[1..scores.len() - 1] == *places;
        match (after == places, could_be_last) {
            (true, true) => Some(Self::Either),
            (true, false) => Some(Self::Second),
            (false, true) => Some(Self::Last),
            (false, false) => None,
        }
    }

    /// Their dimension, in scores of this `rank`.
    pub fn dim(self, rank: usize) -> usize {
        if self == Self::Last { rank - 1 } else { 1 }
    }
}

/// How many of the `labels` are not ignored.
pub(super) fn counted(labels: &Tensor) -> Result<usize> {
    if labels.dtype() == DType::U32 {
        return Ok(labels.elem_count());
    }
    Ok(numbers::<i64>(labels)?.iter().filter(|&&label| label != IGNORED).count())
}
