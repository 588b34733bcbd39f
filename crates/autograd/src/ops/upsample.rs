//! Resizing images and signals, one dimension at a time.

use super::in_f32;
use crate::internal::{check, ensure};
use crate::{Device, Result, Tensor};

/// `x` has a batch, channels and as many more dimensions as `sizes`, none of them empty.
fn check_sizes(name: &str, x: &Tensor, sizes: &[usize]) -> Result<()> {
    let (dims, rank) = (x.dims(), sizes.len() + 2);
    ensure!(
        dims.len() == rank && !dims[2..].contains(&0) && !sizes.contains(&0),
        "{name} cannot resize {dims:?} to {sizes:?}; it takes {rank} dimensions, with the batch and the channels first, and sizes of at least 1"
    );
    check::countable(&[&dims[..2], sizes].concat()).map(drop)
}

#[track_caller]
fn nearest(name: &'static str, x: &Tensor, sizes: &[usize]) -> Result<Tensor> {
    check_sizes(name, x, sizes)?;
    let mut resized = x.clone();
    for (dim, &size) in (2..).zip(sizes) {
        // In `f32`, as PyTorch has it, since rounding decides some of the places.
        let (last, ratio) = (x.dims()[dim] - 1, x.dims()[dim] as f32 / size as f32);
        resized =
            resized.take(name, dim, (0..size).map(|at| last.min((at as f32 * ratio) as usize)))?;
    }
    Ok(resized)
}

/// Blends the two nearest places of `dim`. `ratio` is the old size over the new, as the caller meant it.
fn linear(x: &Tensor, dim: usize, size: usize, ratio: f64, align_corners: bool) -> Result<Tensor> {
    let last = x.dims()[dim] - 1;
    let source = |at: usize| match align_corners {
        true => (at * last) as f64 / (size - 1).max(1) as f64,
        false => ((at as f64 + 0.5) * ratio - 0.5).clamp(0., last as f64),
    };
    let neighbour = |by| {
        x.take("upsample_bilinear2d", dim, (0..size).map(|at| last.min(source(at) as usize + by)))
    };
    let shares = Tensor::from_iter((0..size).map(|at| source(at).fract()), &Device::Cpu)?;
    let line = if dim == 2 { vec![size, 1] } else { vec![size] };
    let shares = shares.to_dtype(x.dtype())?.to_device(x.device())?.reshape(line)?;
    (neighbour(0)? * (1. - &shares))? + neighbour(1)? * shares
}

#[track_caller]
fn bilinear(
    x: &Tensor,
    sizes: [usize; 2],
    scales: Option<[f64; 2]>,
    align_corners: bool,
) -> Result<Tensor> {
    check::floating("upsample_bilinear2d", x)?;
    check_sizes("upsample_bilinear2d", x, &sizes)?;
    let ratio = |axis: usize| match (x.dims()[2 + axis], scales) {
        (len, Some(scales)) if len != sizes[axis] => scales[axis].recip(),
        (len, _) => len as f64 / sizes[axis] as f64,
    };
    in_f32(x, |x| {
        linear(
            &linear(x, 3, sizes[1], ratio(1), align_corners)?,
            2,
            sizes[0],
            ratio(0),
            align_corners,
        )
    })
}

impl Tensor {
    /// Resizes `[batch, channels, length]` by repeating or dropping numbers.
    #[track_caller]
    pub fn upsample_nearest1d(&self, target_size: usize) -> Result<Self> {
        nearest("upsample_nearest1d", self, &[target_size])
    }

    /// Resizes `[batch, channels, height, width]` by repeating or dropping numbers.
    #[track_caller]
    pub fn upsample_nearest2d(&self, target_h: usize, target_w: usize) -> Result<Self> {
        nearest("upsample_nearest2d", self, &[target_h, target_w])
    }

    /// The same as [`upsample_nearest1d`](Self::upsample_nearest1d).
    #[track_caller]
    pub fn interpolate1d(&self, target_size: usize) -> Result<Self> {
        self.upsample_nearest1d(target_size)
    }

    /// The same as [`upsample_nearest2d`](Self::upsample_nearest2d).
    #[track_caller]
    pub fn interpolate2d(&self, target_h: usize, target_w: usize) -> Result<Self> {
        self.upsample_nearest2d(target_h, target_w)
    }

    /// Resizes `[batch, channels, height, width]` by blending the four nearest numbers.
    #[track_caller]
    pub fn upsample_bilinear2d(
        &self,
        target_h: usize,
        target_w: usize,
        align_corners: bool,
    ) -> Result<Self> {
        bilinear(self, [target_h, target_w], None, align_corners)
    }

    /// [`upsample_bilinear2d`](Self::upsample_bilinear2d) by factors. The sizes are rounded down.
    #[track_caller]
    pub fn upsample_bilinear2d_with_scale(
        &self,
        scale_h: f64,
        scale_w: f64,
        align_corners: bool,
    ) -> Result<Self> {
        let scaled =
            |dim, scale| (self.dims().get(dim).map_or(0., |&len| len as f64) * scale) as usize;
        bilinear(
            self,
            [scaled(2, scale_h), scaled(3, scale_w)],
            Some([scale_h, scale_w]),
            align_corners,
        )
    }
}
