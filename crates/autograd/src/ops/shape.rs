//! The same numbers in another shape or order. Nothing is copied unless it has to be.

use super::pieces::MOST_UNFOLDED;
use super::view::View;
use crate::dims::fitted;
use crate::internal::{check, ensure, error};
use crate::trace::skips;
use crate::{
    Dim, Dims, Keeps, Operation, Outputs, Parts, Pass, Result, Shape, Sizes, Tensor, candle,
};

/// New numbers, row after row.
pub struct Contiguous;

impl Operation for Contiguous {
    fn name(&self) -> &'static str {
        "copy"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        Ok(x[0].data.force_contiguous()?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| Ok(pass.grad().clone()))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

/// The permutation that undoes `order`.
pub fn inverse(order: &[usize]) -> Vec<usize> {
    let mut places = Vec::from_iter(0..order.len());
    places.sort_unstable_by_key(|&place| order[place]);
    places
}

/// The dimension of `from` that `to` has as two, if that is all the difference.
fn split_dim(from: &[usize], to: &[usize]) -> Option<usize> {
    let splits = |&dim: &usize| from[..dim] == to[..dim] && from[dim + 1..] == to[dim + 2..];
    let fits = to.len() == from.len() + 1 && !from.contains(&0);
    (0..from.len()).filter(|_| fits).find(splits).filter(|&dim| from[dim] <= MOST_UNFOLDED)
}

/// Windows that do not overlap split a dimension with no copy, whatever its stride.
pub(super) fn split(x: &candle::Tensor, to: &[usize]) -> Result<candle::Tensor> {
    let Some(dim) = split_dim(x.dims(), to) else { return x.reshape(to) };
    let order = Vec::from_iter((0..=dim).chain([x.rank()]).chain(dim + 1..x.rank()));
    x.unfold(dim, to[dim + 1], to[dim + 1])?.permute(order)
}

impl Tensor {
    /// The numbers, row after row, in another shape. One size may be -1 or `()`, which takes the rest.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::arange(0f32, 6., &Device::Cpu)?.reshape((2, -1))?;
    /// assert_eq!(x.to_vec2::<f32>()?, [[0., 1., 2.], [3., 4., 5.]]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn reshape<S: Sizes>(&self, shape: S) -> Result<Self> {
        self.reshape_to(&shape.sizes())
    }

    #[track_caller]
    fn reshape_to(&self, sizes: &[i128]) -> Result<Self> {
        let to = fitted(sizes, self.elem_count())
            .map_err(|fault| error!("cannot reshape {:?} to {sizes:?}; {fault}", self.dims()))?;
        if skips(to == *self.shape()) {
            return Ok(self.unchanged());
        }
        let is_view = self.is_contiguous() || split_dim(self.dims(), to.dims()).is_some();
        let x = if is_view { self } else { &self.force_contiguous()? };
        View::Reshape(to).call(&[x])
    }

    /// Joins the dimensions from `start_dim` to `end_dim`.
    #[track_caller]
    pub fn flatten<D1: Dim, D2: Dim>(&self, start_dim: D1, end_dim: D2) -> Result<Self> {
        let x = if self.rank() == 0 { &self.reshape(1)? } else { self };
        let (shape, dims) = (x.shape(), x.dims());
        let (start, end) =
            (start_dim.to_index(shape, "flatten")?, end_dim.to_index(shape, "flatten")?);
        ensure!(
            start <= end,
            "flatten cannot go from dimension {start} back to {end} of {dims:?}; swap them"
        );
        x.reshape(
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
        self.flatten(start_dim, -1)
    }

    /// All the numbers as a vector.
    #[track_caller]
    pub fn flatten_all(&self) -> Result<Self> {
        self.flatten(0, -1)
    }

    /// With `dims` joined, in their order, as the last dimension.
    #[track_caller]
    pub(super) fn merged(&self, dims: &[usize]) -> Result<Self> {
        let others = Vec::from_iter((0..self.rank()).filter(|dim| !dims.contains(dim)));
        let sizes = others.iter().map(|&dim| self.dims()[dim]).chain([self.count_over(dims)]);
        self.permute([&others, dims].concat())?.reshape(Vec::from_iter(sizes))
    }

    /// Drops `dim`, if its size is 1.
    #[track_caller]
    pub fn squeeze<D: Dim>(&self, dim: D) -> Result<Self> {
        match self.rank() {
            0 => dim.to_indexes(self.shape(), "squeeze").map(|_| self.unchanged()),
            _ => match dim.to_index(self.shape(), "squeeze")? {
                dim if self.dims()[dim] != 1 => Ok(self.unchanged()),
                dim => View::Squeeze(dim).call(&[self]),
            },
        }
    }

    /// Inserts a dimension of size 1.
    ///
    /// ```
    /// # use tealight_autograd::randn;
    /// let column = randn(5)?.unsqueeze(-1)?;
    /// assert_eq!((column.dims(), column.squeeze(1)?.dims()), (&[5, 1][..], &[5][..]));
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn unsqueeze<D: Dim>(&self, dim: D) -> Result<Self> {
        View::Unsqueeze(dim.to_index_plus_one(self.shape(), "unsqueeze")?).call(&[self])
    }

    /// Swaps the last two dimensions. A vector stays as it is.
    #[track_caller]
    pub fn t(&self) -> Result<Self> {
        if self.rank() < 2 { Ok(self.unchanged()) } else { self.transpose(-2, -1) }
    }

    /// Swaps two dimensions.
    ///
    /// ```
    /// # use tealight_autograd::randn;
    /// assert_eq!(randn((2, 3, 4))?.transpose(-2, -1)?.dims(), [2, 4, 3]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn transpose<D1: Dim, D2: Dim>(&self, dim1: D1, dim2: D2) -> Result<Self> {
        let shape = if self.rank() == 0 { &Shape::from(1) } else { self.shape() };
        match (dim1.to_index(shape, "transpose")?, dim2.to_index(shape, "transpose")?) {
            (a, b) if a == b => Ok(self.unchanged()),
            (a, b) => View::Transpose(a, b).call(&[self]),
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
        View::Permute(order).call(&[self])
    }

    /// Repeats the dimensions of size 1, and adds leading ones, with no copy. A -1 leaves a size as it is.
    #[track_caller]
    pub fn broadcast_as<S: Sizes>(&self, shape: S) -> Result<Self> {
        self.broadcast_to(&shape.sizes())
    }

    #[track_caller]
    fn broadcast_to(&self, sizes: &[i128]) -> Result<Self> {
        let (from, added) = (self.dims(), sizes.len().checked_sub(self.rank()));
        let size = |(dim, &size): (usize, &i128)| match dim.checked_sub(added?).map(|dim| from[dim])
        {
            Some(own) if size == -1 || size == own as i128 => Some(own),
            Some(1) | None => usize::try_from(size).ok(),
            Some(_) => None,
        };
        let to = added.and(sizes.iter().enumerate().map(size).collect::<Option<Vec<_>>>());
        let to = to.ok_or_else(|| {
            error!("cannot broadcast {from:?} to {sizes:?}; counted from the end, only a size of 1 can become another")
        })?;
        if skips(to == from) {
            return Ok(self.unchanged());
        }
        check::countable(&to)?;
        View::Broadcast(to.into()).call(&[self])
    }

    /// PyTorch's name for [`broadcast_as`](Self::broadcast_as).
    #[track_caller]
    pub fn expand<S: Sizes>(&self, shape: S) -> Result<Self> {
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
        Contiguous.call(&[self])
    }

    /// A copy, like PyTorch's `clone`.
    #[track_caller]
    pub fn copy(&self) -> Result<Self> {
        self.force_contiguous()
    }
}
