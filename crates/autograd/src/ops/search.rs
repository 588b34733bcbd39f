//! Finding and counting numbers. The shapes of most of these results depend on the values.

use super::operand::{Growth, paired, promoted};
use super::sort::keys;
use crate::internal::{bail, check, ensure, numbers};
use crate::{DType, Operation, Outputs, Result, Tensor};

/// Each gives integers, and so has no gradient.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// A row of coordinates for each place where a mask is set.
    Nonzero,
    /// How often each integer from 0 comes in a vector.
    Bincount,
    /// For each row of the second input, where its numbers belong in the same row of the first.
    Sorted { right: bool },
}

impl Operation for Search {
    fn name(&self) -> &'static str {
        match self {
            Self::Nonzero => "nonzero",
            Self::Bincount => "bincount",
            Self::Sorted { .. } => "searchsorted",
        }
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let x = inputs[0];
        Ok(match *self {
            Self::Nonzero => {
                let mask = numbers::<u8>(x)?;
                let dims = [mask.iter().filter(|&&it| it != 0).count(), x.rank()];
                let (mut found, layout) = (
                    Vec::with_capacity(check::size(&dims)?),
                    crate::candle::Layout::contiguous(x.shape()),
                );
                for at in (0..mask.len()).filter(|&at| mask[at] != 0) {
                    found.extend(
                        x.dims()
                            .iter()
                            .zip(layout.stride())
                            .map(|(len, stride)| (at / stride % len) as u32),
                    );
                }
                Tensor::from_vec(found, dims, x.device())?
            }
            Self::Bincount => {
                let all = numbers::<i64>(x)?;
                if let Some(at) = all.iter().position(|&bin| bin < 0) {
                    bail!("bincount got {} at position {at}; it counts integers from 0", all[at])
                }
                let bins = all
                    .iter()
                    .max()
                    .map_or(0, |&last| usize::try_from(last).map_or(usize::MAX, |last| last + 1));
                let mut counts = vec![0i64; check::room(&[bins], DType::I64, &crate::Device::Cpu)?];
                all.into_iter().for_each(|bin| counts[bin as usize] += 1);
                Tensor::from_vec(counts, bins, x.device())?
            }
            Self::Sorted { right } => {
                let (rows, len, wanted) = (keys(x)?, x.dim(-1)?, inputs[1]);
                let each = if x.rank() == 1 { wanted.elem_count() } else { wanted.dim(-1)? };
                let place = |(at, key): (usize, i64)| {
                    rows[at / each * len..][..len]
                        .partition_point(|&it| it < key || (right && it == key))
                        as u32
                };
                let places = keys(wanted)?.into_iter().enumerate().map(place).collect();
                Tensor::from_vec(places, wanted.shape(), x.device())?
            }
        }
        .into())
    }
}

impl Tensor {
    /// The coordinates (`u32`) of each number that is not zero, as `[count, dimensions]`.
    #[track_caller]
    pub fn nonzero(&self) -> Result<Self> {
        Search::Nonzero.call(&[&self.ne(0)?])
    }

    /// A vector of the numbers where `mask` is not zero. The two may broadcast.
    #[track_caller]
    pub fn masked_select(&self, mask: &Self) -> Result<Self> {
        let dtype = mask.dtype();
        ensure!(
            dtype.is_int(),
            "masked_select got a mask of {dtype:?}; make it with a comparison, such as ne(0.)"
        );
        let [x, mask] = paired("masked_select", self, &mask.ne(0)?, Growth::BothSides)?;
        x.to_dtype(self.dtype())?.i(&mask.ne(0)?)
    }

    /// The different numbers, in rising order, as a constant.
    #[track_caller]
    pub fn unique(&self) -> Result<Self> {
        let sorted = self.detach().flatten_all()?.sort(0)?.0;
        sorted.i(&sorted.starts_of_runs()?)
    }

    /// A mask of the numbers of a vector that differ from the one before, and of the first.
    #[track_caller]
    fn starts_of_runs(&self) -> Result<Self> {
        self.ne(self.roll(1, 0))?.logical_or(&self.places(0)?.eq(0)?)
    }

    /// [`unique`](Self::unique), then where each number of this tensor is in that (`u32`), and then how
    /// often each comes: PyTorch's `return_inverse` and `return_counts`.
    #[track_caller]
    pub fn unique_with_counts(&self) -> Result<(Self, Self, Self)> {
        let (sorted, order) = self.detach().flatten_all()?.sort(0)?;
        let is_first = sorted.starts_of_runs()?;
        let groups = (is_first.cumsum(0)? - 1)?.to_dtype(DType::U32)?;
        let inverse = groups.scatter(&order, &groups, 0)?.reshape(self.shape())?;
        Ok((sorted.i(&is_first)?, inverse, groups.bincount()?))
    }

    /// How often each integer from 0 to the greatest comes in this vector, as `i64`. For weights or a
    /// fixed length, use [`index_add`](Self::index_add).
    #[track_caller]
    pub fn bincount(&self) -> Result<Self> {
        let (dtype, dims) = (self.dtype(), self.dims());
        ensure!(
            dtype.is_int() && dims.len() == 1,
            "bincount takes a vector of integers, but got {dtype:?} of shape {dims:?}; use to_dtype and flatten_all"
        );
        Search::Bincount.call(&[self])
    }

    /// Where (`u32`) each of `values` would go in this sorted vector, before its equals. If this has more
    /// dimensions, each of its rows is searched for the same row of `values`.
    #[track_caller]
    pub fn searchsorted(&self, values: &Self) -> Result<Self> {
        self.search(values, false)
    }

    /// [`searchsorted`](Self::searchsorted) that goes after the equals: `right=True`.
    #[track_caller]
    pub fn searchsorted_right(&self, values: &Self) -> Result<Self> {
        self.search(values, true)
    }

    #[track_caller]
    fn search(&self, values: &Self, right: bool) -> Result<Self> {
        let (own, given) = (self.dims(), values.dims());
        let rows = |dims: &[usize]| dims.split_last().map(|(_, rows)| rows.to_vec());
        ensure!(
            own.len() == 1 || (own.len() > 1 && rows(own) == rows(given)),
            "searchsorted got values of shape {given:?} for the shape {own:?}; search a vector, or give a row of values for each row"
        );
        Search::Sorted { right }.call(&promoted("searchsorted", self, values)?.each_ref())
    }
}
