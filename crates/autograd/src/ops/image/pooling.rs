//! Pooling: one number for each window of an image.

use super::resample::{Resample, Resampling};
use super::windows::{Patches, counts, sides};
use super::{as_images, both, check_images};
use crate::candle::ToUsize2;
use crate::internal::{check, ensure};
use crate::{Operation, Outputs, Result, Tensor};
use std::ops::Range;
use tealight_kernels::image::{Blend, Share, Sweep};

/// The rows of each row of windows, and the columns of each column. The padding is left out.
pub type Windows = [Vec<Range<usize>>; 2];

/// The settings of a pooling along one axis or two.
#[derive(Clone, Copy, Debug)]
pub struct Pooling<const AXES: usize> {
    /// The size of a window.
    pub kernel: [usize; AXES],
    /// How far it moves at a time.
    pub stride: [usize; AXES],
    /// How far it reaches past each side.
    pub padding: [usize; AXES],
}

impl<const AXES: usize> Pooling<AXES> {
    /// The greatest number of each window. The first of a tie gets the whole gradient.
    #[track_caller]
    pub fn max(self, name: &'static str, x: &Tensor) -> Result<Tensor> {
        let windows = self.windows(name, x)?;
        as_images(x, |x| MaxPool { name, windows, sweeps: self.sweeps() }.call(&[x]))
    }

    /// The mean of each window, in which the padding counts as zeros.
    #[track_caller]
    pub fn mean(self, name: &'static str, x: &Tensor) -> Result<Tensor> {
        means(name, x, self.windows(name, x)?, Some(self.sweeps()))
    }

    fn sweeps(self) -> [Sweep; 2] {
        let [sizes, strides, paddings] =
            [both(self.kernel, 1), both(self.stride, 1), both(self.padding, 0)];
        [0, 1].map(|at| Sweep {
            size: sizes[at],
            stride: strides[at],
            padding: paddings[at],
            dilation: 1,
        })
    }

    fn windows(self, name: &str, x: &Tensor) -> Result<Windows> {
        check_images(name, x, AXES)?;
        let sweeps = self.sweeps();
        ensure!(
            sweeps.iter().all(|sweep| sweep.padding <= sweep.size / 2),
            "{name} has a padding of {:?} for a kernel of {:?}; pad by at most half of the kernel",
            self.padding,
            self.kernel
        );
        let (counts, sides) = (counts(name, x.dims(), sweeps)?, sides(x.dims()));
        Ok([0, 1].map(|axis| {
            let Sweep { size, stride, padding, .. } = sweeps[axis];
            let window = |at: usize| {
                (at * stride).saturating_sub(padding)..sides[axis].min(at * stride + size - padding)
            };
            (0..counts[axis]).map(window).collect()
        }))
    }
}

/// The means of as many windows as `size` asks for, which cover the image and overlap if they must.
#[track_caller]
pub fn adaptive_avg_pool<const AXES: usize>(
    name: &'static str,
    x: &Tensor,
    size: [usize; AXES],
) -> Result<Tensor> {
    check_images(name, x, AXES)?;
    ensure!(!size.contains(&0), "{name} cannot give a size of {size:?}; it must be at least 1");
    check::size(&size)?;
    check::countable(&[&x.dims()[..2], &size].concat())?;
    let (counts, sides) = (both(size, 1), sides(x.dims()));
    let window = |axis: usize, at: usize| {
        at * sides[axis] / counts[axis]..((at + 1) * sides[axis]).div_ceil(counts[axis])
    };
    means(name, x, [0, 1].map(|axis| (0..counts[axis]).map(|at| window(axis, at)).collect()), None)
}

/// Each window's sum over the size of the `kernel`, or else over its own.
#[track_caller]
fn means(
    name: &'static str,
    x: &Tensor,
    windows: Windows,
    kernel: Option<[Sweep; 2]>,
) -> Result<Tensor> {
    check::floating(name, x)?;
    let blends = [0, 1].map(|axis| {
        let shares = windows[axis].iter().enumerate().flat_map(|(to, window)| {
            let weight = 1. / kernel.map_or(window.len(), |kernel| kernel[axis].size) as f64;
            window.clone().map(move |from| Share { from, to, weight })
        });
        Blend { from: sides(x.dims())[axis], to: windows[axis].len(), shares: shares.collect() }
    });
    let how = kernel.map_or(Resampling::Adaptive, Resampling::Pooled);
    as_images(x, |x| Resample { name, blends, how }.call(&[x]))
}

pub struct MaxPool {
    pub name: &'static str,
    pub windows: Windows,
    /// What the windows were made from.
    pub sweeps: [Sweep; 2],
}

impl MaxPool {
    /// Down and across: for each tap, its row or column in each window. A window that the edge cuts
    /// short repeats its last pixel.
    pub fn places(&self) -> [Vec<Vec<usize>>; 2] {
        self.windows.each_ref().map(|windows| {
            let taps = 0..windows.iter().map(Range::len).fold(1, usize::max);
            taps.map(|tap| windows.iter().map(|it| (it.start + tap).min(it.end - 1)).collect())
                .collect()
        })
    }
}

impl Operation for MaxPool {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let patches = Patches { places: self.places(), image: sides(x[0].dims()) }.of(x[0])?;
        Ok(patches.gather(&patches.argmax_keepdim(2)?, 2)?.squeeze(2)?.into())
    }
}

fn unpadded(kernel: impl ToUsize2, stride: impl ToUsize2) -> Pooling<2> {
    Pooling {
        kernel: kernel.to_usize2().into(),
        stride: stride.to_usize2().into(),
        padding: [0; 2],
    }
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
        unpadded(kernel_size, stride).mean("avg_pool2d", self)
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
        unpadded(kernel_size, stride).max("max_pool2d", self)
    }
}
