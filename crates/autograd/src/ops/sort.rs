//! Sorting. The order is a constant, and the sorted numbers are gathered by it.

use super::scatter::Gather;
use crate::internal::{ensure, numbers};
use crate::{Dim, Operation, Outputs, Result, Tensor};

/// The positions (`u32`) of the first `count` numbers in sorted order along `dim`. Ties keep their
/// order, and NaN is greatest.
pub struct Order {
    pub dim: usize,
    pub descending: bool,
    pub count: usize,
}

/// Integers that compare as the numbers of `x` do, with NaN above everything.
pub(super) fn keys(x: &Tensor) -> Result<Vec<i64>> {
    let key = |x: f64| {
        let size = if x.is_nan() { i64::MAX } else { x.abs().to_bits() as i64 };
        if x < 0. { -size } else { size }
    };
    if x.dtype().is_int() { numbers(x) } else { Ok(numbers(x)?.into_iter().map(key).collect()) }
}

impl Operation for Order {
    fn name(&self) -> &'static str {
        "argsort"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (&Self { dim, descending, count }, mut order) = (self, Vec::new());
        let rows = x[0].transpose(dim, -1)?;
        for row in keys(&rows)?.chunks(x[0].dims()[dim].max(1)) {
            let mut pairs = Vec::from_iter(
                row.iter().map(|&key| if descending { !key } else { key }).zip(0u32..),
            );
            if count < pairs.len() {
                pairs.select_nth_unstable(count);
            }
            pairs[..count].sort_unstable();
            order.extend(pairs[..count].iter().map(|&(_, at)| at));
        }
        let order = Tensor::from_vec(order, rows.dims_with(rows.rank() - 1, count), rows.device())?;
        Ok(order.transpose(dim, -1)?.contiguous()?.into())
    }
}

impl Tensor {
    /// The first `count` in sorted order, or all, and their positions.
    #[track_caller]
    fn sorted(
        &self,
        name: &str,
        dim: impl Dim,
        descending: bool,
        count: Option<usize>,
    ) -> Result<(Self, Self)> {
        let order = self.order(name, dim, descending, count)?;
        let values = self.along(name, dim, |x, dim| {
            Gather(dim)
                .call(&[x, &order.reshape(x.dims_with(dim, count.unwrap_or(x.dims()[dim])))?])
        });
        Ok((values?, order))
    }

    #[track_caller]
    fn order(
        &self,
        name: &str,
        dim: impl Dim,
        descending: bool,
        count: Option<usize>,
    ) -> Result<Self> {
        self.detach().along(name, dim, |x, dim| {
            let (dims, count) = (x.dims(), count.unwrap_or(x.dims()[dim]));
            ensure!(
                count <= dims[dim],
                "{name} cannot take {count} from dimension {dim} of {dims:?}; take at most {}",
                dims[dim]
            );
            Order { dim, descending, count }.call(&[x])
        })
    }

    /// The numbers in rising order along `dim`, and the positions (`u32`) that they had. Ties keep
    /// their order, and NaN is greatest.
    #[track_caller]
    pub fn sort<D: Dim>(&self, dim: D) -> Result<(Self, Self)> {
        self.sorted("sort", dim, false, None)
    }

    /// [`sort`](Self::sort) in falling order.
    #[track_caller]
    pub fn sort_descending<D: Dim>(&self, dim: D) -> Result<(Self, Self)> {
        self.sorted("sort", dim, true, None)
    }

    /// The positions that [`sort`](Self::sort) gives.
    #[track_caller]
    pub fn argsort<D: Dim>(&self, dim: D) -> Result<Self> {
        self.order("argsort", dim, false, None)
    }

    /// The positions that [`sort_descending`](Self::sort_descending) gives.
    #[track_caller]
    pub fn argsort_descending<D: Dim>(&self, dim: D) -> Result<Self> {
        self.order("argsort", dim, true, None)
    }

    /// [`argsort`](Self::argsort) of the last dimension, rising if `asc` and otherwise falling.
    #[track_caller]
    pub fn arg_sort_last_dim(&self, asc: bool) -> Result<Self> {
        self.order("argsort", -1, !asc, None)
    }

    /// [`sort`](Self::sort) of the last dimension, rising if `asc` and otherwise falling.
    #[track_caller]
    pub fn sort_last_dim(&self, asc: bool) -> Result<(Self, Self)> {
        self.sorted("sort", -1, !asc, None)
    }

    /// The `k` greatest numbers along `dim`, greatest first, and their positions.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let (values, positions) = Tensor::new(&[1f32, 5., 3.], &Device::Cpu)?.topk(2, 0)?;
    /// assert_eq!((values.to_vec1::<f32>()?, positions.to_vec1::<u32>()?), (vec![5., 3.], vec![1, 2]));
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn topk<E: Dim>(&self, k: usize, dim: E) -> Result<(Self, Self)> {
        self.sorted("topk", dim, true, Some(k))
    }
}
