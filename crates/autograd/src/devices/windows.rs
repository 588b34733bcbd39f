//! The windows of convolution and pooling, with no table of all their positions.

use crate::ops::image::{convolution::Convolve, pooling::MaxPool};
use crate::ops::scatter::Gather;
use crate::{Operation, Result, Tensor};
use tealight_kernels::image::{Convolution, Sweep};

pub fn convolve(convolve: &Convolve, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let Convolution { input, output, sweeps: [down, across], .. } = convolve.shape;
    let windows = |x: Tensor, dim, Sweep { size, stride, dilation, .. }| {
        x.unfold(dim, dilation * (size - 1) + 1, stride)?.unfold(-1, 1, dilation)?.squeeze(-1)
    };
    let patches =
        |x: &Tensor| windows(windows(x.clone(), 2, down)?, 3, across)?.permute([0, 1, 4, 5, 2, 3]);
    let added_up = |patches: &Tensor| {
        let dims =
            [input.count, input.channels, down.size, across.size, output.height, output.width];
        let fold = |x: &Tensor, dim, sweep: Sweep, len: usize| {
            folded(x, dim, [sweep.stride, sweep.dilation], len + 2 * sweep.padding)
        };
        let windows = patches.reshape(&dims[..])?.permute([0, 1, 4, 2, 5, 3])?;
        fold(&fold(&windows, 2, down, input.height)?, 3, across, input.width)
    };
    convolve.through(x, patches, added_up).map(Some)
}

/// The transpose of `unfold`. Dimension `dim` counts windows and the next their taps, and the two become
/// one of `len`. Taps that cannot meet are laid out together.
pub fn folded(x: &Tensor, dim: usize, [step, dilation]: [usize; 2], len: usize) -> Result<Tensor> {
    let (count, taps) = (x.dims()[dim], x.dims()[dim + 1]);
    let step = if count == 1 { taps } else { step };
    let together = if dilation == 1 { step } else { 1 };
    let layer = |first: usize| {
        let width = together.min(taps - first);
        let spaced = x.narrow(dim + 1, first, width)?.pad_with_zeros(dim + 1, 0, step - width)?;
        let (start, covered) = (first * dilation, (count - 1) * step + width);
        let line = spaced.flatten(dim, dim + 1)?.narrow(dim, 0, covered)?;
        line.pad_with_zeros(dim, start, len - start - covered)
    };
    (together..taps).step_by(together).try_fold(layer(0)?, |sum, first| sum + layer(first))
}

/// Rows are picked and then columns, so that the lists are as long as the sides.
pub fn max_pool(pool: &MaxPool, x: &[&Tensor]) -> Result<Option<Tensor>> {
    let ([down, across], (batch, channels, ..)) = (pool.places(), x[0].dims4()?);
    let (height, width) = (down[0].len(), across[0].len());
    let picked = x[0].take(2, down.concat())?.take(3, across.concat())?;
    let patches = picked
        .reshape(&[batch, channels, down.len(), height, across.len(), width][..])?
        .transpose(3, 4)?
        .flatten(2, 3)?;
    // These indices need no check.
    Gather(2).call(&[&patches, &patches.argmax_keepdim(2)?])?.squeeze(2).map(Some)
}
