//! Resizing images and signals.

use super::resample::{Resample, Resampling};
use super::windows::sides;
use super::{as_images, both, check_images};
use crate::internal::{check, ensure};
use crate::{Operation, Result, Tensor};
use tealight_kernels::image::{Blend, Share};

/// The most memory that a row or a column of the result costs in tables, counted in `f32`.
const SHARE: usize = 2 * size_of::<Share>() / size_of::<f32>();

/// How a resized image gets its pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// By repeating or dropping pixels.
    #[default]
    Nearest,
    /// By blending the nearest four.
    Bilinear,
    /// The same with PyTorch's `align_corners=True`: the corner pixels keep their values.
    BilinearAligned,
}

/// The new size, along one axis or two.
#[derive(Clone, Copy, Debug)]
pub enum Resize<const AXES: usize> {
    /// The size itself.
    To([usize; AXES]),
    /// Factors. The size is rounded down, but the pixels are placed as if it were not.
    By([f64; AXES]),
}

impl<const AXES: usize> Resize<AXES> {
    /// Resizes `x`.
    #[track_caller]
    pub fn apply(self, name: &'static str, x: &Tensor, mode: Interpolation) -> Result<Tensor> {
        check_images(name, x, AXES)?;
        let (dims, old) = (x.dims(), sides(x.dims()));
        let size = match self {
            Self::To(size) => size,
            Self::By(factors) => {
                std::array::from_fn(|axis| (dims[2 + axis] as f64 * factors[axis]) as usize)
            }
        };
        ensure!(
            !size.contains(&0),
            "{name} cannot resize {dims:?} to {size:?}; the sizes must be at least 1"
        );
        check::size(&[size.iter().fold(0usize, |sum, &it| sum.saturating_add(it)), SHARE])?;
        check::countable(&[&dims[..2], &size].concat())?;
        let blends = [0, 1].map(|axis| {
            let (from, to) = (old[axis], both(size, 1)[axis]);
            let ratio = match self {
                // PyTorch sets the factor aside where the nearest pixel is simply doubled.
                Self::By(_) if mode == Interpolation::Nearest && to == 2 * from => 0.5,
                Self::By(factors) if from != to => factors[axis.min(AXES - 1)].recip(),
                _ => from as f64 / to as f64,
            };
            mode.blend(from, to, ratio)
        });
        if x.dtype().is_int() && mode == Interpolation::Nearest {
            let pick = |x: Tensor, (dim, blend): (usize, &Blend)| {
                x.take(dim, blend.shares.iter().map(|share| share.from))
            };
            return as_images(x, |x| (2..).zip(&blends).try_fold(x.clone(), pick));
        }
        check::floating(name, x)?;
        let factors = match self {
            Self::To(_) => None,
            Self::By(factors) => Some([if AXES == 1 { 1. } else { factors[0] }, factors[AXES - 1]]),
        };
        as_images(x, |x| {
            Resample { name, blends, how: Resampling::Resized(mode, factors) }.call(&[x])
        })
    }
}

impl Interpolation {
    /// `ratio` is the old length over the new, as the caller meant it.
    fn blend(self, old: usize, new: usize, ratio: f64) -> Blend {
        let (last, mut shares) = (old - 1, Vec::new());
        for to in 0..new {
            let place = match self {
                // In `f32`, as PyTorch has it, since rounding decides some of the places.
                Self::Nearest => (to as f32 * ratio as f32).floor().into(),
                Self::Bilinear => (to as f64 + 0.5) * ratio - 0.5,
                Self::BilinearAligned => (to * last) as f64 / (new - 1).max(1) as f64,
            };
            let place = place.clamp(0., last as f64);
            let (from, next) = (place as usize, place.fract());
            shares.push(Share { from, to, weight: 1. - next });
            shares.extend((next > 0.).then_some(Share { from: from + 1, to, weight: next }));
        }
        Blend { from: old, to: new, shares }
    }

    fn bilinear(align_corners: bool) -> Self {
        if align_corners { Self::BilinearAligned } else { Self::Bilinear }
    }
}

impl Tensor {
    /// Resizes `[batch, channels, length]` by repeating or dropping numbers.
    #[track_caller]
    pub fn upsample_nearest1d(&self, target_size: usize) -> Result<Self> {
        Resize::To([target_size]).apply("upsample_nearest1d", self, Interpolation::Nearest)
    }

    /// Resizes `[batch, channels, height, width]` by repeating or dropping numbers.
    #[track_caller]
    pub fn upsample_nearest2d(&self, target_h: usize, target_w: usize) -> Result<Self> {
        Resize::To([target_h, target_w]).apply("upsample_nearest2d", self, Interpolation::Nearest)
    }

    /// Resizes `[batch, channels, height, width]` by blending the four nearest numbers.
    #[track_caller]
    pub fn upsample_bilinear2d(
        &self,
        target_h: usize,
        target_w: usize,
        align_corners: bool,
    ) -> Result<Self> {
        Resize::To([target_h, target_w]).apply(
            "upsample_bilinear2d",
            self,
            Interpolation::bilinear(align_corners),
        )
    }

    /// [`upsample_bilinear2d`](Self::upsample_bilinear2d) by factors. The sizes are rounded down.
    #[track_caller]
    pub fn upsample_bilinear2d_with_scale(
        &self,
        scale_h: f64,
        scale_w: f64,
        align_corners: bool,
    ) -> Result<Self> {
        Resize::By([scale_h, scale_w]).apply(
            "upsample_bilinear2d",
            self,
            Interpolation::bilinear(align_corners),
        )
    }
}
