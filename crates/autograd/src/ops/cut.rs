//! Pieces of a tensor, and putting their gradients back together.

use crate::candle::{self, Layout, shape::Dim};
use crate::internal::{check, ensure, from_floats};
use crate::{Form, Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor};
use std::ops::Range;
use tealight_kernels::tensor::{Strided, add_into};

/// Candle counts windows in `f32`, which is exact up to here.
pub(super) const MOST_UNFOLDED: usize = 1 << 22;

/// Which piece of a tensor a view shows.
#[derive(Clone, Debug)]
pub enum Cut {
    /// A range in each of some dimensions.
    Ranges(Vec<(usize, Range<usize>)>),
    /// Windows along a dimension, which may overlap.
    Windows { dim: usize, size: usize, step: usize },
}

impl Cut {
    fn of(&self, x: &candle::Tensor) -> Result<candle::Tensor> {
        match self {
            Self::Ranges(ranges) => {
                ranges.iter().try_fold(x.clone(), |x, (dim, at)| x.narrow(*dim, at.start, at.len()))
            }
            &Self::Windows { dim, size, step } => x.unfold(dim, size, step),
        }
    }

    /// Where the piece starts in a contiguous tensor, and its strides there.
    fn place(&self, whole: &Layout) -> (usize, Vec<usize>) {
        let mut strides = whole.stride().to_vec();
        match *self {
            Self::Ranges(ref ranges) => {
                (ranges.iter().map(|(dim, at)| at.start * strides[*dim]).sum(), strides)
            }
            Self::Windows { dim, step, .. } => {
                strides.push(strides[dim]);
                strides[dim] *= step;
                (0, strides)
            }
        }
    }
}

/// A tensor of shape `dims` that is the sum of `pieces`, each in its place.
pub(crate) fn assemble(dims: &[usize], pieces: Vec<(Cut, Tensor)>) -> Result<Tensor> {
    let (cuts, pieces): (_, Vec<_>) = pieces.into_iter().unzip();
    Assemble { dims: dims.to_vec(), cuts }.call(&Vec::from_iter(&pieces))
}

struct Assemble {
    dims: Vec<usize>,
    cuts: Vec<Cut>,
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
        pass.each(|piece| pass.grad().cut("narrow", self.cuts[piece].clone()))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, pieces: &[Strided]) -> Result<Outputs> {
        let (whole, mut sums) =
            (Layout::contiguous(&*self.dims), vec![0.; self.dims.iter().product()]);
        for (cut, &piece) in self.cuts.iter().zip(pieces) {
            let (start, strides) = cut.place(&whole);
            add_into(&mut sums[start..], &strides, piece);
        }
        Ok(from_floats(sums, &self.dims)?.into())
    }
}

impl Tensor {
    #[track_caller]
    pub(super) fn cut(&self, name: &'static str, cut: Cut) -> Result<Self> {
        let back = cut.clone();
        let piece = move |grad: &Self| match grad.elem_count() {
            0 => Ok(Part::Zero),
            _ => Ok(Part::Piece(back.clone(), grad.clone())),
        };
        self.viewed(name, move |x| cut.of(x), piece)
    }

    /// `start..start + len`, if `dim` has it.
    pub(super) fn range(
        &self,
        name: &str,
        dim: usize,
        start: usize,
        len: usize,
    ) -> Result<Range<usize>> {
        let (dims, end) = (self.dims(), start.saturating_add(len));
        ensure!(
            end <= dims[dim],
            "{name} got {}, which is out of range for dimension {dim} of the shape {dims:?}; stay below {}",
            if len == 1 {
                format!("the index {start}")
            } else {
                format!("the indices {start}..{end}")
            },
            dims[dim]
        );
        Ok(start..end)
    }

    /// `len` places of `dim`, from `start`. Many slices of one tensor cost no more than their own sizes.
    #[track_caller]
    pub fn narrow<D: Dim>(&self, dim: D, start: usize, len: usize) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "narrow")?;
        match self.range("narrow", dim, start, len)? {
            _ if len == self.dims()[dim] => Ok(self.unchanged()),
            range => self.cut("narrow", Cut::Ranges(vec![(dim, range)])),
        }
    }

    /// Row `index`, without the first dimension.
    #[track_caller]
    pub fn get(&self, index: usize) -> Result<Self> {
        if self.rank() == 0 && index == 0 {
            Ok(self.unchanged())
        } else {
            self.get_on_dim(0, index)
        }
    }

    /// Place `index` of `dim`, without that dimension.
    #[track_caller]
    pub fn get_on_dim<D: Dim>(&self, dim: D, index: usize) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "get")?;
        self.cut("get", Cut::Ranges(vec![(dim, self.range("get", dim, index, 1)?)]))?.squeeze(dim)
    }

    /// Cuts `dim` into `chunks` pieces whose sizes differ by at most 1, the larger first. PyTorch's
    /// `chunk` may leave the last one much shorter; [`split`](Self::split) does that.
    #[track_caller]
    pub fn chunk<D: Dim>(&self, chunks: usize, dim: D) -> Result<Vec<Self>> {
        check::positive("the number of chunks", chunks)?;
        let dim = dim.to_index(self.shape(), "chunk")?;
        let (len, mut pieces) = (self.dims()[dim], Vec::new());
        let start = |piece: usize| piece * (len / chunks) + piece.min(len % chunks);
        for piece in 0..chunks.min(len) {
            pieces.push(self.narrow(dim, start(piece), start(piece + 1) - start(piece))?);
        }
        Ok(pieces)
    }

    /// Cuts `dim` into pieces of `size`, the last one perhaps shorter.
    #[track_caller]
    pub fn split<D: Dim>(&self, size: usize, dim: D) -> Result<Vec<Self>> {
        check::positive("the size of split's pieces", size)?;
        let dim = dim.to_index(self.shape(), "split")?;
        let (len, mut pieces) = (self.dims()[dim], Vec::new());
        for start in (0..len.max(1)).step_by(size) {
            pieces.push(self.narrow(dim, start, size.min(len - start))?);
        }
        Ok(pieces)
    }

    /// Windows of `size` that start `step` apart along `dim`. A new last dimension runs through each.
    #[track_caller]
    pub fn unfold<D: Dim>(&self, dim: D, size: usize, step: usize) -> Result<Self> {
        check::positive("the step of unfold", step)?;
        let dim = dim.to_index(self.shape(), "unfold")?;
        let (dims, len) = (self.dims(), self.dims()[dim]);
        ensure!(
            size <= len,
            "unfold cannot fit a window of {size} in dimension {dim} of {dims:?}; make it smaller"
        );
        if len <= MOST_UNFOLDED {
            return self.cut("unfold", Cut::Windows { dim, size, step: step.min(len + 1) });
        }
        let count = (len - size) / step + 1;
        check::countable(&[count, size])?;
        let places = (0..count).flat_map(|window| window * step..window * step + size);
        let windows = self
            .take("unfold", dim, places)?
            .reshape([&dims[..dim], &[count, size], &dims[dim + 1..]].concat())?;
        windows
            .permute(Vec::from_iter((0..=dims.len()).filter(|&it| it != dim + 1).chain([dim + 1])))
    }
}
