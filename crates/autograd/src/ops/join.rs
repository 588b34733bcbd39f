//! Making larger tensors of smaller ones.

use crate::candle::{self, shape::Dim};
use crate::internal::{check, ensure, error};
use crate::{Keeps, Operation, Outputs, Parts, Pass, Result, Shape, Tensor};

struct Cat {
    dim: usize,
    /// Where each input starts.
    starts: Vec<usize>,
}

impl Operation for Cat {
    fn name(&self) -> &'static str {
        "cat"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let mut dims = x[0].dims().to_vec();
        dims[self.dim] = x.iter().map(|x| x.dims()[self.dim]).sum();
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
    #[track_caller]
    pub fn cat<A: AsRef<Self>, D: Dim>(args: &[A], dim: D) -> Result<Self> {
        let first = first("cat", args)?;
        let dim = dim.to_index(first.shape(), "cat")?;
        let (all, mut starts, mut end) =
            (Vec::from_iter(args.iter().map(A::as_ref)), Vec::new(), 0);
        for (place, x) in all.iter().enumerate() {
            check::operands("cat", first, x)?;
            let (a, b) = (first.dims(), x.dims());
            ensure!(
                a.len() == b.len() && a[..dim] == b[..dim] && a[dim + 1..] == b[dim + 1..],
                "cat got the shape {a:?} first and {b:?} at position {place}; they may differ only in dimension {dim}"
            );
            starts.push(end);
            end += b[dim];
        }
        Cat { dim, starts }.call(&all)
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

    /// The coordinates of a grid whose axes are these vectors. `xy_indexing` swaps the first two dimensions.
    #[track_caller]
    pub fn meshgrid<A: AsRef<Self>>(args: &[A], xy_indexing: bool) -> Result<Vec<Self>> {
        let sizes = args.iter().map(|axis| axis.as_ref().dims1()).collect::<Result<Vec<_>>>()?;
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
        let dim = dim.to_index(self.shape(), "roll")?;
        let len = self.dims()[dim];
        let wrapped = i64::from(shift).rem_euclid(len.max(1) as i64) as usize;
        Self::cat(
            &[self.narrow(dim, len - wrapped, wrapped)?, self.narrow(dim, 0, len - wrapped)?],
            dim,
        )
    }

    /// A copy in which `src` takes the place of as much of `dim` as it covers, from `start`.
    #[track_caller]
    pub fn slice_scatter<D: Dim>(&self, src: &Self, dim: D, start: usize) -> Result<Self> {
        let dim = dim.to_index(self.shape(), "slice_scatter")?;
        let end = self.range("slice_scatter", dim, start, src.dim(dim)?)?.end;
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
    pub fn slice_assign<D: std::ops::RangeBounds<usize>>(
        &self,
        ranges: &[D],
        src: &Self,
    ) -> Result<Self> {
        let (given, dims) = (ranges.len(), self.dims());
        ensure!(
            given == dims.len(),
            "slice_assign got {given} ranges for the shape {dims:?}; give one for each dimension"
        );
        let block =
            ranges.iter().enumerate().map(|(dim, range)| self.bounded("slice_assign", dim, range));
        let block = block.collect::<Result<Vec<_>>>()?;
        let sizes = Vec::from_iter(block.iter().map(|range| range.len()));
        ensure!(
            sizes == src.dims(),
            "slice_assign got the shape {:?} for a block of {sizes:?}; make them equal",
            src.dims()
        );
        let (mut src, mut mask) =
            (src.clone(), Self::ones(sizes, crate::DType::U8, self.device())?);
        for (dim, range) in block.iter().enumerate() {
            src = src.pad_with_zeros(dim, range.start, dims[dim] - range.end)?;
            mask = mask.pad_with_zeros(dim, range.start, dims[dim] - range.end)?;
        }
        mask.where_cond(&src, self)
    }
}
