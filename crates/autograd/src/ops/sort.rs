//! Sorting. The order is a constant, and the sorted numbers are gathered by it.

use crate::candle::shape::Dim;
use crate::internal::{ensure, numbers};
use crate::{D, Result, Tensor};

/// An integer that sorts as `x` does, with NaN above everything.
fn rank(x: f64) -> i64 {
    let size = if x.is_nan() { i64::MAX } else { x.abs().to_bits() as i64 };
    if x < 0. { -size } else { size }
}

impl Tensor {
    /// The positions (`u32`) that would sort the last dimension. Ties keep their order, and NaN is greatest.
    pub fn arg_sort_last_dim(&self, asc: bool) -> Result<Self> {
        let width = self.dims()[D::Minus1.to_index(self.shape(), "sort")?];
        let keys = match self.dtype().is_float() {
            true => numbers(self)?.into_iter().map(rank).collect(),
            false => numbers::<i64>(self)?,
        };
        let mut order = Vec::with_capacity(keys.len());
        for row in keys.chunks(width.max(1)) {
            let start = order.len();
            order.extend(0..width as u32);
            order[start..]
                .sort_by_key(|&at| if asc { row[at as usize] } else { !row[at as usize] });
        }
        Self::from_vec(order, self.shape(), self.device())
    }

    /// The last dimension sorted, and the positions that the numbers had.
    #[track_caller]
    pub fn sort_last_dim(&self, asc: bool) -> Result<(Self, Self)> {
        let order = self.arg_sort_last_dim(asc)?;
        Ok((self.gather(&order, D::Minus1)?, order))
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
        let (dim, dims) = (dim.to_index(self.shape(), "topk")?, self.dims());
        ensure!(
            k <= dims[dim],
            "topk cannot take {k} from dimension {dim} of {dims:?}; take at most {}",
            dims[dim]
        );
        let order = self.detach().transpose(dim, D::Minus1)?.arg_sort_last_dim(false)?;
        let positions = order.transpose(dim, D::Minus1)?.narrow(dim, 0, k)?.contiguous()?;
        Ok((self.gather(&positions, dim)?, positions))
    }
}
