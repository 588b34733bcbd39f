//! `x.i(..)`, which is PyTorch's `x[..]`.

use super::Cut;
use crate::internal::ensure;
use crate::{Device, Result, Tensor};
use std::ops::{self, Bound, Range, RangeBounds};

/// What [`Tensor::i`] takes: a position, a range, a list of positions, or a tuple with one of those
/// for each of the first dimensions.
pub trait Index {
    /// Appends what it says of each dimension.
    #[doc(hidden)]
    fn spell(self, into: &mut Vec<Subscript>) -> Result<()>;
}

pub enum Subscript {
    At(usize),
    Between(Bound<usize>, Bound<usize>),
    List(Tensor),
}

macro_rules! subscripts {
    ($($($kind:ty),* => |$it:ident| $subscript:expr;)*) => {$($(
        impl Index for $kind {
            fn spell(self, into: &mut Vec<Subscript>) -> Result<()> {
                let $it = self;
                into.push($subscript);
                Ok(())
            }
        }
    )*)*};
}

subscripts! {
    usize => |at| Subscript::At(at);
    &Tensor => |list| Subscript::List(list.clone());
    &[u32], Vec<u32> => |list| Subscript::List(Tensor::from_iter(list.iter().copied(), &Device::Cpu)?);
    Range<usize>, ops::RangeFrom<usize>, ops::RangeFull, ops::RangeInclusive<usize>, ops::RangeTo<usize>,
    ops::RangeToInclusive<usize> => |range| Subscript::Between(range.start_bound().cloned(), range.end_bound().cloned());
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Index, $($rest: Index),*> Index for ($first, $($rest),*) {
            #[allow(non_snake_case, reason = "each part is named after its type")]
            fn spell(self, into: &mut Vec<Subscript>) -> Result<()> {
                let ($first, $($rest),*) = self;
                $first.spell(into)?;
                $($rest.spell(into)?;)*
                Ok(())
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G);

impl Tensor {
    /// Picks from the first dimensions. A position drops its dimension; a range or a list keeps it.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[[0u8, 1, 2], [3, 4, 5]], &Device::Cpu)?;
    /// assert_eq!(x.i((1, ..2))?.to_vec1::<u8>()?, [3, 4]);
    /// assert_eq!(x.i((.., vec![2, 0]))?.to_vec2::<u8>()?, [[2, 0], [5, 3]]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn i(&self, index: impl Index) -> Result<Self> {
        let mut subscripts = Vec::new();
        index.spell(&mut subscripts)?;
        let (given, dims) = (subscripts.len(), self.dims());
        ensure!(
            given <= dims.len(),
            "i got {given} indices for the shape {dims:?}; give at most {}",
            dims.len()
        );
        // One cut for all dimensions, so that its gradient is only as large as the result.
        let mut ranges = Vec::new();
        for (dim, subscript) in subscripts.iter().enumerate() {
            match *subscript {
                Subscript::At(at) => ranges.push((dim, self.range("i", dim, at, 1)?)),
                Subscript::Between(start, end) => {
                    ranges.push((dim, self.bounded("i", dim, &(start, end))?))
                }
                Subscript::List(_) => {}
            }
        }
        let mut picked = self.cut("i", Cut::Ranges(ranges))?;
        for (dim, subscript) in subscripts.iter().enumerate().rev() {
            picked = match subscript {
                Subscript::At(_) => picked.squeeze(dim)?,
                Subscript::Between(..) => picked,
                Subscript::List(list) => picked.index_select(list, dim)?,
            };
        }
        Ok(picked)
    }

    pub(super) fn bounded(
        &self,
        name: &str,
        dim: usize,
        range: &impl RangeBounds<usize>,
    ) -> Result<Range<usize>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.dims()[dim],
        };
        self.range(name, dim, start, end.saturating_sub(start))
    }
}
