//! Making larger tensors of smaller ones.

use super::operand::{Number, Operand, Side, common_dtype};
use crate::internal::{bail, check, ensure, error};
use crate::{
    DType, Dim, Keeps, Operation, Outputs, Parts, Pass, Position, Result, Shape, Tensor, candle,
};
use std::ops::{Bound, RangeBounds};

pub struct Cat {
    pub dim: usize,
    /// Where each input starts.
    pub starts: Vec<usize>,
}

impl Operation for Cat {
    fn name(&self) -> &'static str {
        "cat"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let mut dims = x[0].dims().to_vec();
        dims[self.dim] = x.iter().map(|x| x.dims()[self.dim]).sum();
        check::room(&dims, x[0].dtype(), x[0].device())?;
        let filled = x.iter().filter(|x| x.elem_count() > 0).map(|x| x.contiguous());
        Ok(match &*filled.collect::<Result<Vec<_>>>()? {
            [] => Tensor::zeros(dims, x[0].dtype(), x[0].device())?,
            [only] => only.force_contiguous()?,
            all => {
                candle::Tensor::cat(&Vec::from_iter(all.iter().map(|x| &x.data)), self.dim)?.into()
            }
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| {
            pass.grad().narrow(self.dim, self.starts[input], pass.dims(input)[self.dim])
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

fn first<'a, A: AsRef<Tensor>>(name: &str, all: &'a [A]) -> Result<&'a Tensor> {
    all.first().map(A::as_ref).ok_or_else(|| error!("{name} got no tensors; give at least one"))
}

impl Tensor {
    /// Joins tensors along `dim`. Their other sizes are equal.
    ///
    /// ```
    /// # use tealight_autograd::{Tensor, randn};
    /// let (a, b) = (randn((2, 3))?, randn((2, 3))?);
    /// assert_eq!(Tensor::cat(&[&a, &b], -1)?.dims(), [2, 6]);
    /// assert_eq!(Tensor::stack(&[&a, &b], -1)?.dims(), [2, 3, 2]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn cat<A: AsRef<Self>, D: Dim>(args: &[A], dim: D) -> Result<Self> {
        let (given, mut first) = (Vec::from_iter(args.iter().map(A::as_ref)), first("cat", args)?);
        // As in PyTorch, an empty vector goes with any shape, so that a loop can start from one.
        let counts = |x: &&Self| x.dims() != [0];
        first = given.iter().copied().find(counts).unwrap_or(first);
        let (dim, dtype) = (dim.to_index(first.shape(), "cat")?, common_dtype("cat", &given)?);
        let (mut all, mut starts, mut end) = (Vec::new(), Vec::new(), 0);
        for (place, x) in given.iter().enumerate().filter(|(_, x)| counts(x) || first.rank() == 1) {
            let (a, b) = (first.dims(), x.dims());
            ensure!(
                a.len() == b.len() && a[..dim] == b[..dim] && a[dim + 1..] == b[dim + 1..],
                "cat got the shape {a:?} first and {b:?} at position {place}; they may differ only in dimension {dim}"
            );
            all.push(x.to_dtype(dtype)?);
            starts.push(end);
            end += b[dim];
        }
        Cat { dim, starts }.call(&Vec::from_iter(&all))
    }

    /// Joins tensors of one shape along a new dimension.
    #[track_caller]
    pub fn stack<A: AsRef<Self>, D: Dim>(args: &[A], dim: D) -> Result<Self> {
        let (first, mut layers) = (first("stack", args)?.shape(), Vec::new());
        let dim = dim.to_index_plus_one(first, "stack")?;
        for (place, x) in args.iter().map(A::as_ref).enumerate() {
            let shape = x.shape();
            ensure!(
                shape == first,
                "stack got the shape {first:?} first and {shape:?} at position {place}; all must be equal"
            );
            layers.push(x.unsqueeze(dim)?);
        }
        Self::cat(&layers, dim)
    }

    /// Adds `left` zeros before and `right` zeros after, along `dim`.
    #[track_caller]
    pub fn pad_with_zeros<D: Dim>(&self, dim: D, left: usize, right: usize) -> Result<Self> {
        let zero = Self::zeros((), self.dtype(), self.device())?;
        self.pad(dim.to_index(self.shape(), "pad_with_zeros")?, (&zero, left), (&zero, right))
    }

    /// Repeats the first place of `dim` another `left` times, and the last `right` times.
    #[track_caller]
    pub fn pad_with_same<D: Dim>(&self, dim: D, left: usize, right: usize) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "pad_with_same")?;
        let (dims, len) = (self.dims(), self.dims()[dim]);
        ensure!(
            len > 0,
            "pad_with_same has nothing to repeat in dimension {dim} of {dims:?}; use pad_with_zeros"
        );
        self.pad(dim, (&self.narrow(dim, 0, 1)?, left), (&self.narrow(dim, len - 1, 1)?, right))
    }

    #[track_caller]
    fn pad(&self, dim: usize, before: (&Self, usize), after: (&Self, usize)) -> Result<Self> {
        if before.1 == 0 && after.1 == 0 {
            return Ok(self.unchanged());
        }
        let dims = |len| [&self.dims()[..dim], &[len], &self.dims()[dim + 1..]].concat();
        Self::cat(
            &[&before.0.broadcast_as(dims(before.1))?, self, &after.0.broadcast_as(dims(after.1))?],
            dim,
        )
    }

    /// Tiles the tensor so many times along each dimension. More counts than dimensions add leading ones.
    #[track_caller]
    pub fn repeat<S: Into<Shape>>(&self, shape: S) -> Result<Self> {
        let mut counts = shape.into().into_dims();
        counts.resize(counts.len().max(self.rank()), 1);
        let dims = [&vec![1; counts.len() - self.rank()], self.dims()].concat();
        let spread = Vec::from_iter(dims.iter().flat_map(|&len| [1, len]));
        let tiled = Vec::from_iter(dims.iter().zip(counts).flat_map(|(&len, count)| [count, len]));
        let tiles = self.reshape(spread)?.broadcast_as(&*tiled)?;
        tiles
            .force_contiguous()?
            .reshape(Vec::from_iter(tiled.chunks(2).map(|pair| pair[0] * pair[1])))
    }

    /// Repeats each place of `dim`, next to itself. `repeats` is a number, or a vector with one for each place.
    #[track_caller]
    pub fn repeat_interleave<D: Dim>(&self, repeats: impl Operand, dim: D) -> Result<Self> {
        let x = if self.rank() == 0 { &self.reshape(1)? } else { self };
        let (dim, dims) = (dim.to_index(x.shape(), "repeat_interleave")?, x.dims());
        let repeats = match repeats.side()? {
            Side::Tensor(repeats) => repeats,
            Side::Number(Number { whole: Some(count @ 0..), .. }) => {
                let mut sizes = vec![-1; dims.len() + 1];
                sizes[dim + 1] = count;
                return x.unsqueeze(dim + 1)?.broadcast_as(sizes)?.flatten(dim, dim + 1);
            }
            Side::Number(Number { value, .. }) => {
                bail!("repeat_interleave cannot repeat {value} times; give a whole number from 0")
            }
        };
        let counts = repeats.broadcast_as(dims[dim]).ok().filter(|_| repeats.dtype().is_int());
        let counts = counts.ok_or_else(|| {
            error!("repeat_interleave got the counts {repeats:?} for dimension {dim} of {dims:?}; give an integer for each place")
        })?;
        let counts =
            counts.to_dtype(DType::U32).map_err(|fault| error!("in repeat_interleave, {fault}"))?;
        let places = Self::arange(0, counts.sum_all()?.to_scalar::<i64>()?, counts.device())?;
        x.index_select(&counts.cumsum(0)?.searchsorted_right(&places)?, dim)
    }

    /// The coordinates of a grid whose axes are these vectors. `xy_indexing` swaps the first two dimensions.
    #[track_caller]
    pub fn meshgrid<A: AsRef<Self>>(args: &[A], xy_indexing: bool) -> Result<Vec<Self>> {
        let shapes = Vec::from_iter(args.iter().map(|axis| axis.as_ref().dims()));
        ensure!(
            shapes.iter().all(|dims| dims.len() <= 1),
            "meshgrid got the shapes {shapes:?}; give vectors or single numbers"
        );
        let sizes = Vec::from_iter(shapes.iter().map(|dims| dims.iter().product::<usize>()));
        let mut grids = Vec::new();
        for (dim, axis) in args.iter().enumerate() {
            let line =
                Vec::from_iter((0..sizes.len()).map(|it| if it == dim { sizes[dim] } else { 1 }));
            let grid = axis.as_ref().reshape(line)?.broadcast_as(&*sizes)?;
            grids.push(
                if xy_indexing && sizes.len() > 1 { grid.transpose(0, 1)? } else { grid }
                    .force_contiguous()?,
            );
        }
        Ok(grids)
    }

    /// Moves the numbers `shift` places on along `dim`. Those that leave one end enter at the other.
    #[track_caller]
    pub fn roll<D: Dim>(&self, shift: i32, dim: D) -> Result<Self> {
        self.along("roll", dim, |x, dim| {
            let len = x.dims()[dim];
            let wrapped = i64::from(shift).rem_euclid(len.max(1) as i64) as usize;
            Self::cat(
                &[x.narrow(dim, len - wrapped, wrapped)?, x.narrow(dim, 0, len - wrapped)?],
                dim,
            )
        })
    }

    /// A copy in which `src` takes the place of as much of `dim` as it covers, from `start`.
    #[track_caller]
    pub fn slice_scatter<D: Dim>(&self, src: &Self, dim: D, start: impl Position) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "slice_scatter")?;
        let std::ops::Range { start, end } =
            self.range("slice_scatter", dim, start.signed(), src.dim(dim)?)?;
        Self::cat(
            &[&self.narrow(dim, 0, start)?, src, &self.narrow(dim, end, self.dims()[dim] - end)?],
            dim,
        )
    }

    /// [`slice_scatter`](Self::slice_scatter) along the first dimension.
    #[track_caller]
    pub fn slice_scatter0(&self, src: &Self, start: usize) -> Result<Self> {
        self.slice_scatter(src, 0, start)
    }

    /// A copy in which `src` takes the place of a block, given by a range for each dimension.
    #[track_caller]
    pub fn slice_assign<D: RangeBounds<usize>>(&self, ranges: &[D], src: &Self) -> Result<Self> {
        let (given, dims) = (ranges.len(), self.dims());
        ensure!(
            given == dims.len(),
            "slice_assign got {given} ranges for the shape {dims:?}; give one for each dimension"
        );
        let block = ranges.iter().enumerate().map(|(dim, range)| {
            let start = match range.start_bound() {
                Bound::Included(&start) => start,
                Bound::Excluded(&start) => start.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let end = match range.end_bound() {
                Bound::Included(&end) => end.saturating_add(1),
                Bound::Excluded(&end) => end,
                Bound::Unbounded => dims[dim],
            };
            self.range("slice_assign", dim, start.signed(), end.saturating_sub(start))
        });
        let block = block.collect::<Result<Vec<_>>>()?;
        let sizes = Vec::from_iter(block.iter().map(|range| range.len()));
        ensure!(
            sizes == src.dims(),
            "slice_assign got the shape {:?} for a block of {sizes:?}; make them equal",
            src.dims()
        );
        let (mut src, mut mask) = (src.clone(), Self::ones(sizes, DType::U8, self.device())?);
        for (dim, range) in block.iter().enumerate() {
            src = src.pad_with_zeros(dim, range.start, dims[dim] - range.end)?;
            mask = mask.pad_with_zeros(dim, range.start, dims[dim] - range.end)?;
        }
        mask.where_cond(&src, self)
    }
}
