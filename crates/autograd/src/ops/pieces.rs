//! Pieces of a tensor, and putting their gradients back together.

use super::view::{Cut, View};
use crate::dims::from_start;
use crate::internal::{as_one_call, bail, check, ensure};
use crate::trace::skips;
use crate::{Dim, Keeps, Operation, Outputs, Parts, Pass, Position, Result, Tensor, candle};
use std::ops::Range;

/// Candle counts windows in `f32`, which is exact up to here.
pub(super) const MOST_UNFOLDED: usize = 1 << 22;

/// A tensor of shape `dims` that is the sum of `pieces`, each in its place.
pub fn assemble(dims: &[usize], pieces: Vec<(Cut, Tensor)>) -> Result<Tensor> {
    let (cuts, pieces): (_, Vec<_>) = pieces.into_iter().unzip();
    Assemble { dims: dims.to_vec(), cuts }.call(&Vec::from_iter(&pieces))
}

pub struct Assemble {
    pub dims: Vec<usize>,
    pub cuts: Vec<Cut>,
}

impl Operation for Assemble {
    fn name(&self) -> &'static str {
        "assemble"
    }

    fn forward(&self, pieces: &[&Tensor]) -> Result<Outputs> {
        let (count, device) = (self.dims.iter().product::<usize>(), pieces[0].device());
        let positions = candle::Tensor::arange(0, count as u32, device)?.reshape(&*self.dims)?;
        let places = self.cuts.iter().map(|cut| Tensor::from(cut.of(&positions)?).flatten_all());
        let places = Tensor::cat(&places.collect::<Result<Vec<_>>>()?, 0)?;
        let terms = Tensor::cat(
            &pieces.iter().map(|piece| piece.flatten_all()).collect::<Result<Vec<_>>>()?,
            0,
        )?;
        let zeros = Tensor::zeros(count, terms.dtype(), device)?;
        Ok(zeros.index_add(&places, &terms, 0)?.reshape(&*self.dims)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|piece| pass.grad().cut(self.cuts[piece].clone()))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

impl Tensor {
    #[track_caller]
    pub(super) fn cut(&self, cut: Cut) -> Result<Self> {
        View::Cut(cut).call(&[self])
    }

    /// `len` places of `dim` from `start`, if it has them.
    pub(super) fn range(
        &self,
        name: &str,
        dim: usize,
        start: i128,
        len: usize,
    ) -> Result<Range<usize>> {
        let (dims, size) = (self.dims(), self.dims()[dim]);
        let first = from_start(start, size).or((start == size as i128).then_some(size));
        match first.filter(|&first| len <= size - first) {
            Some(first) => Ok(first..first + len),
            None => bail!(
                "{name} got {}, which is out of range for dimension {dim} of the shape {dims:?}; stay below {size}, and at or above -{size}",
                match len {
                    1 => format!("the index {start}"),
                    _ => format!("the indices {start}..{}", start + len as i128),
                }
            ),
        }
    }

    /// `len` places of `dim`, from `start`. Many slices of one tensor cost no more than their own sizes.
    #[track_caller]
    pub fn narrow<D: Dim>(&self, dim: D, start: impl Position, len: usize) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "narrow")?;
        match self.range("narrow", dim, start.signed(), len)? {
            _ if skips(len == self.dims()[dim]) => Ok(self.unchanged()),
            range => self.cut(Cut::Ranges(vec![(dim, range)])),
        }
    }

    /// Row `index`, without the first dimension.
    #[track_caller]
    pub fn get(&self, index: impl Position) -> Result<Self> {
        if self.rank() == 0 && index.signed() == 0 {
            Ok(self.unchanged())
        } else {
            self.get_on_dim(0, index)
        }
    }

    /// Place `index` of `dim`, without that dimension.
    #[track_caller]
    pub fn get_on_dim<D: Dim>(&self, dim: D, index: impl Position) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "get")?;
        self.cut(Cut::Ranges(vec![(dim, self.range("get", dim, index.signed(), 1)?)]))?.squeeze(dim)
    }

    /// Cuts `dim` into at most `chunks` pieces of one size, the last one perhaps shorter.
    #[track_caller]
    pub fn chunk<D: Dim>(&self, chunks: usize, dim: D) -> Result<Vec<Self>> {
        check::positive("the number of chunks", chunks)?;
        match self.dims()[dim.to_index(self.shape(), "chunk")?] {
            0 => self.tensor_split(chunks, dim),
            len => self.split(len.div_ceil(chunks), dim),
        }
    }

    /// Cuts `dim` into exactly `sections` pieces whose sizes differ by at most 1, the larger first.
    #[track_caller]
    pub fn tensor_split<D: Dim>(&self, sections: usize, dim: D) -> Result<Vec<Self>> {
        const MOST_SECTIONS: usize = 1 << 24;
        ensure!(
            (1..=MOST_SECTIONS).contains(&sections),
            "tensor_split cannot make {sections} pieces; ask for 1 to {MOST_SECTIONS}"
        );
        let len = self.dims()[dim.to_index(self.shape(), "tensor_split")?];
        let size = |piece| len / sections + usize::from(piece < len % sections);
        self.split_with_sizes(&Vec::from_iter((0..sections).map(size)), dim)
    }

    /// Cuts `dim` into pieces of `size`, the last one perhaps shorter.
    #[track_caller]
    pub fn split<D: Dim>(&self, size: usize, dim: D) -> Result<Vec<Self>> {
        check::positive("the size of split's pieces", size)?;
        let len = self.dims()[dim.to_index(self.shape(), "split")?];
        let sizes = (0..len.max(1)).step_by(size).map(|start| size.min(len - start));
        self.split_with_sizes(&Vec::from_iter(sizes), dim)
    }

    /// Cuts `dim` into pieces of these sizes, which add up to its own.
    #[track_caller]
    pub fn split_with_sizes<D: Dim>(&self, sizes: &[usize], dim: D) -> Result<Vec<Self>> {
        let dim = dim.to_index(self.shape(), "split")?;
        let (dims, mut start, mut pieces) = (self.dims(), 0, Vec::new());
        ensure!(
            sizes.iter().try_fold(0usize, |sum, &size| sum.checked_add(size)) == Some(dims[dim]),
            "split got the sizes {sizes:?} for dimension {dim} of {dims:?}; they must add up to {}",
            dims[dim]
        );
        for &size in sizes {
            pieces.push(self.narrow(dim, start, size)?);
            start += size;
        }
        Ok(pieces)
    }

    /// Each place of `dim`, without that dimension.
    #[track_caller]
    pub fn unbind<D: Dim>(&self, dim: D) -> Result<Vec<Self>> {
        let dim = dim.to_index(self.shape(), "unbind")?;
        as_one_call(|| (0..self.dims()[dim]).map(|place| self.get_on_dim(dim, place)).collect())
    }

    /// Windows of `size` that start `step` apart along `dim`. A new last dimension runs through each.
    #[track_caller]
    pub fn unfold<D: Dim>(&self, dim: D, size: usize, step: usize) -> Result<Self> {
        check::positive("the step of unfold", step)?;
        if self.rank() == 0 {
            return self.reshape(1)?.unfold(dim, size, step)?.get(0);
        }
        let dim = dim.to_index(self.shape(), "unfold")?;
        let (dims, len) = (self.dims(), self.dims()[dim]);
        ensure!(
            size <= len,
            "unfold cannot fit a window of {size} in dimension {dim} of {dims:?}; make it smaller"
        );
        let count = (len - size) / step + 1;
        let windows = [&dims[..dim], &[count, size], &dims[dim + 1..]].concat();
        check::countable(&windows)?;
        if len <= MOST_UNFOLDED {
            return self.cut(Cut::Windows { dim, size, step });
        }
        check::size(&[count, size])?;
        let places = (0..count).flat_map(|window| window * step..window * step + size);
        let order = (0..=dims.len()).filter(|&it| it != dim + 1).chain([dim + 1]);
        self.take(dim, places)?.reshape(windows)?.permute(Vec::from_iter(order))
    }
}
