//! The same numbers in another shape or order. Nothing is copied unless it has to be.

use crate::candle::shape::{Dim, Dims, ShapeWithOneHole};
use crate::internal::{Locked, check, ensure, error, fits_kernels, from_floats};
use crate::{D, Result, Shape, Tensor};

/// The permutation that undoes `order`.
pub(crate) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut places = Vec::from_iter(0..order.len());
    places.sort_unstable_by_key(|&place| order[place]);
    places
}

impl Tensor {
    /// The numbers, row after row, in another shape. One size may be `()`, which takes the rest.
    #[track_caller]
    pub fn reshape<S: ShapeWithOneHole>(&self, shape: S) -> Result<Self> {
        let (from, count) = (self.shape().clone(), self.elem_count());
        let to = shape.into_shape(count).map_err(|cause| match cause {
            crate::Error::ShapeMismatch { shape, .. } => {
                error!("cannot reshape {from:?} to {shape:?}; the sizes must multiply to {count}")
            }
            cause => error!("cannot reshape {from:?}: {cause}"),
        })?;
        if to == from {
            return Ok(self.unchanged());
        }
        check::countable(to.dims())?;
        if let Some(dim) = split_dim(from.dims(), to.dims()).filter(|_| !self.is_contiguous()) {
            // Windows that do not overlap split a dimension with no copy, whatever its stride.
            let size = to.dims()[dim + 1];
            let order = Vec::from_iter((0..=dim).chain([from.rank()]).chain(dim + 1..from.rank()));
            let split =
                move |x: &crate::candle::Tensor| x.unfold(dim, size, size)?.permute(&*order);
            return self.viewed("reshape", split, move |grad| grad.reshape(&from));
        }
        self.contiguous()?.viewed(
            "reshape",
            move |x| x.reshape(&to),
            move |grad| grad.reshape(&from),
        )
    }

    /// Joins the dimensions from `start_dim` to `end_dim`.
    #[track_caller]
    pub fn flatten<D1: Dim, D2: Dim>(&self, start_dim: D1, end_dim: D2) -> Result<Self> {
        if self.rank() == 0 {
            return self.reshape(1);
        }
        let (start, end) = (
            start_dim.to_index(self.shape(), "flatten")?,
            end_dim.to_index(self.shape(), "flatten")?,
        );
        let dims = self.dims();
        ensure!(
            start <= end,
            "flatten cannot go from dimension {start} back to {end} of {dims:?}; swap them"
        );
        self.reshape(
            [&dims[..start], &[dims[start..=end].iter().product()], &dims[end + 1..]].concat(),
        )
    }

    /// Joins the dimensions up to `end_dim`.
    #[track_caller]
    pub fn flatten_to<E: Dim>(&self, end_dim: E) -> Result<Self> {
        self.flatten(0, end_dim)
    }

    /// Joins the dimensions from `start_dim` on.
    #[track_caller]
    pub fn flatten_from<S: Dim>(&self, start_dim: S) -> Result<Self> {
        self.flatten(start_dim, D::Minus1)
    }

    /// All the numbers as a vector.
    #[track_caller]
    pub fn flatten_all(&self) -> Result<Self> {
        self.flatten(0, D::Minus1)
    }

    /// Drops `dim`, if its size is 1.
    #[track_caller]
    pub fn squeeze<D: Dim>(&self, dim: D) -> Result<Self> {
        match dim.to_index(self.shape(), "squeeze")? {
            dim if self.dims()[dim] != 1 => Ok(self.unchanged()),
            dim => self.viewed("squeeze", move |x| x.squeeze(dim), move |grad| grad.unsqueeze(dim)),
        }
    }

    /// Inserts a dimension of size 1.
    #[track_caller]
    pub fn unsqueeze<D: Dim>(&self, dim: D) -> Result<Self> {
        let dim = dim.to_index_plus_one(self.shape(), "unsqueeze")?;
        self.viewed("unsqueeze", move |x| x.unsqueeze(dim), move |grad| grad.squeeze(dim))
    }

    /// Swaps the last two dimensions.
    #[track_caller]
    pub fn t(&self) -> Result<Self> {
        self.transpose(D::Minus2, D::Minus1)
    }

    /// Swaps two dimensions.
    #[track_caller]
    pub fn transpose<D1: Dim, D2: Dim>(&self, dim1: D1, dim2: D2) -> Result<Self> {
        match (dim1.to_index(self.shape(), "transpose")?, dim2.to_index(self.shape(), "transpose")?)
        {
            (a, b) if a == b => Ok(self.unchanged()),
            (a, b) => self.viewed(
                "transpose",
                move |x| x.transpose(a, b),
                move |grad| grad.transpose(a, b),
            ),
        }
    }

    /// Puts the dimensions in this order.
    #[track_caller]
    pub fn permute<D: Dims>(&self, dims: D) -> Result<Self> {
        let order = dims.to_indexes(self.shape(), "permute")?;
        ensure!(
            order.len() == self.rank(),
            "permute got {order:?} for the shape {:?}; name each dimension once",
            self.dims()
        );
        let back = inverse(&order);
        self.viewed("permute", move |x| x.permute(&*order), move |grad| grad.permute(&*back))
    }

    /// Repeats the dimensions of size 1, and adds leading ones, with no copy.
    #[track_caller]
    pub fn broadcast_as<S: Into<Shape>>(&self, shape: S) -> Result<Self> {
        let to = shape.into();
        if to == *self.shape() {
            return Ok(self.unchanged());
        }
        check::countable(to.dims())?;
        let from = self.shape().clone();
        self.viewed(
            "broadcast",
            move |x| x.broadcast_as(&to),
            move |grad| {
                let added = grad.rank() - from.rank();
                let grew =
                    |&dim: &usize| dim < added || grad.dims()[dim] != from.dims()[dim - added];
                grad.sum(Vec::from_iter((0..grad.rank()).filter(grew)))?.reshape(&from)
            },
        )
    }

    /// PyTorch's name for [`broadcast_as`](Self::broadcast_as).
    #[track_caller]
    pub fn expand<S: Into<Shape>>(&self, shape: S) -> Result<Self> {
        self.broadcast_as(shape)
    }

    /// Adds these leading dimensions, with no copy.
    #[track_caller]
    pub fn broadcast_left<S: Into<Shape>>(&self, left_shape: S) -> Result<Self> {
        self.broadcast_as(left_shape.into().extend(self.dims()))
    }

    /// The tensor with its numbers row after row in memory, copied only if they are not.
    #[track_caller]
    #[inline]
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.unchanged()) } else { self.force_contiguous() }
    }

    /// A copy with its numbers row after row in memory. It stays on the tape.
    #[track_caller]
    pub fn force_contiguous(&self) -> Result<Self> {
        let copy = |x: &Self| match x.elem_count() {
            0 => x.zeros_like(),
            _ if fits_kernels(x) => {
                from_floats(Locked::new([&x.data]).of(&x.data)?.contiguous().into_owned(), x.dims())
            }
            _ => Ok(x.data.force_contiguous()?.into()),
        };
        self.mapped("copy", copy, |grad| Ok(grad.clone()))
    }

    /// A copy, like PyTorch's `clone`.
    #[track_caller]
    pub fn copy(&self) -> Result<Self> {
        self.force_contiguous()
    }
}

/// The dimension of `from` that `to` has as two, if that is all the difference.
fn split_dim(from: &[usize], to: &[usize]) -> Option<usize> {
    let splits = |&dim: &usize| from[..dim] == to[..dim] && from[dim + 1..] == to[dim + 2..];
    let fits = to.len() == from.len() + 1 && !from.contains(&0);
    (0..from.len())
        .filter(|_| fits)
        .find(splits)
        .filter(|&dim| from[dim] <= super::cut::MOST_UNFOLDED)
}
