//! Pooling: one number for each patch of an image, `[batch, channels, height, width]`.

use super::convolution::{Sweep, patches};
use super::in_f32;
use crate::candle::ToUsize2;
use crate::{Result, Tensor};

fn sweeps(size: impl ToUsize2, stride: impl ToUsize2) -> [Sweep; 2] {
    let (size, stride) = (size.to_usize2(), stride.to_usize2());
    [(size.0, stride.0), (size.1, stride.1)].map(|(size, stride)| Sweep {
        size,
        stride,
        padding: 0,
        dilation: 1,
    })
}

impl Tensor {
    /// The mean of each window. The windows do not overlap.
    #[track_caller]
    pub fn avg_pool2d<T: ToUsize2>(&self, size: T) -> Result<Self> {
        let size = size.to_usize2();
        self.avg_pool2d_with_stride(size, size)
    }

    /// The mean of each window.
    #[track_caller]
    pub fn avg_pool2d_with_stride<T: ToUsize2>(&self, kernel_size: T, stride: T) -> Result<Self> {
        crate::internal::check::floating("avg_pool2d", self)?;
        in_f32(self, |x| patches("avg_pool2d", x, sweeps(kernel_size, stride))?.mean(2))
    }

    /// The greatest number of each window. The windows do not overlap.
    #[track_caller]
    pub fn max_pool2d<T: ToUsize2>(&self, size: T) -> Result<Self> {
        let size = size.to_usize2();
        self.max_pool2d_with_stride(size, size)
    }

    /// The greatest number of each window. The first of a tie gets the whole gradient.
    #[track_caller]
    pub fn max_pool2d_with_stride<T: ToUsize2>(&self, kernel_size: T, stride: T) -> Result<Self> {
        in_f32(self, |x| {
            let patches = patches("max_pool2d", x, sweeps(kernel_size, stride))?;
            patches.gather(&patches.argmax_keepdim(2)?, 2)?.squeeze(2)
        })
    }
}
