//! Convolution: the patches of an image side by side, times the filters. Its transpose adds patches up.

use super::in_f32;
use crate::candle::conv::CudnnFwdAlgo;
use crate::internal::{bail, check, ensure};
use crate::{Result, Tensor};

/// How a window moves along one dimension of an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sweep {
    pub size: usize,
    pub stride: usize,
    pub padding: usize,
    pub dilation: usize,
}

impl Sweep {
    /// For the height of a signal, which has none.
    const FLAT: Self = Self { size: 1, stride: 1, padding: 0, dilation: 1 };

    fn check(self, name: &str) -> Result<()> {
        for (what, value) in
            [("kernel size", self.size), ("stride", self.stride), ("dilation", self.dilation)]
        {
            check::positive(&format!("the {what} of {name}"), value)?;
        }
        [[self.size, self.dilation], [self.stride, 1], [self.padding, 2]]
            .iter()
            .try_for_each(|it| check::size(it).map(drop))
    }

    /// From the window's first number to its last.
    fn span(self) -> usize {
        self.dilation * (self.size - 1) + 1
    }
}

/// Where each number of each window is in an image of this `width`: `[kernel h, kernel w, windows h, windows w]`.
fn positions(
    [down, across]: [Sweep; 2],
    [rows, cols]: [usize; 2],
    width: usize,
) -> impl Iterator<Item = usize> {
    let grid = move |(rows, dy): (usize, usize), (cols, dx): (usize, usize)| {
        (0..rows).flat_map(move |row| (0..cols).map(move |col| row * dy * width + col * dx))
    };
    let taps = grid((down.size, down.dilation), (across.size, across.dilation));
    taps.flat_map(move |tap| {
        grid((rows, down.stride), (cols, across.stride)).map(move |corner| corner + tap)
    })
}

/// The windows of `x`, as `[batch, channels, numbers in a window, windows h, windows w]`.
pub(super) fn patches(name: &'static str, x: &Tensor, sweeps: [Sweep; 2]) -> Result<Tensor> {
    let &[batch, channels, height, width] = x.dims() else {
        bail!(
            "{name} takes [batch, channels, height, width], but the input has shape {:?}",
            x.dims()
        )
    };
    let (mut counts, mut padded) = ([0; 2], x.clone());
    for (axis, (sweep, len)) in sweeps.into_iter().zip([height, width]).enumerate() {
        sweep.check(name)?;
        let (span, room) = (sweep.span(), len + 2 * sweep.padding);
        ensure!(
            span <= room,
            "the kernel of {name} spans {span}, but the padded input only {room} (shape {:?}); use a smaller kernel, or more padding",
            x.dims()
        );
        counts[axis] = (room - span) / sweep.stride + 1;
        padded = padded.pad_with_zeros(2 + axis, sweep.padding, sweep.padding)?;
    }
    let dims = [batch, channels, sweeps[0].size * sweeps[1].size, counts[0], counts[1]];
    check::countable(&dims)?;
    padded
        .flatten_from(2)?
        .take(name, 2, positions(sweeps, counts, padded.dims()[3]))?
        .reshape(&dims)
}

/// The input and the kernel both have `rank` dimensions, and the input has `channels` in `groups`.
fn check_filters(
    name: &str,
    x: &Tensor,
    kernel: &Tensor,
    rank: usize,
    groups: usize,
    transposed: bool,
) -> Result<()> {
    check::operands(name, x, kernel)?;
    check::floating(name, x)?;
    check::positive(&format!("the number of groups of {name}"), groups)?;
    let (image, filters) = (x.dims(), kernel.dims());
    ensure!(
        image.len() == rank && filters.len() == rank,
        "{name} got an input of shape {image:?} and a kernel of {filters:?}; both need {rank} dimensions, with the batch and the channels first"
    );
    let channels = if transposed { filters[0] } else { filters[1].saturating_mul(groups) };
    ensure!(
        image[1] == channels && filters[0].is_multiple_of(groups),
        "{name} with {groups} group(s) got an input of shape {image:?} for a kernel of {filters:?}; the input needs {channels} channels, and the groups must divide {}",
        filters[0]
    );
    Ok(())
}

fn convolve(
    name: &'static str,
    x: &Tensor,
    kernel: &Tensor,
    sweeps: [Sweep; 2],
    groups: usize,
) -> Result<Tensor> {
    let patches = patches(name, x, sweeps)?;
    let ((batch, channels, taps, rows, cols), outputs) = (patches.dims5()?, kernel.dims()[0]);
    let terms = channels / groups * taps;
    let filters = kernel.to_dtype(x.dtype())?.reshape((groups, outputs / groups, terms))?;
    let patches = patches.reshape((batch, groups, terms, rows * cols))?;
    filters.broadcast_matmul(&patches)?.reshape((batch, outputs, rows, cols))
}

fn transpose_convolve(
    name: &'static str,
    (x, kernel): (&Tensor, &Tensor),
    sweeps: [Sweep; 2],
    output_padding: [usize; 2],
    groups: usize,
) -> Result<Tensor> {
    let (batch, channels, rows, cols) = x.dims4()?;
    let mut sizes = [0; 2];
    for (axis, (sweep, len)) in sweeps.into_iter().zip([rows, cols]).enumerate() {
        sweep.check(name)?;
        let (extra, most) = (output_padding[axis], sweep.stride.max(sweep.dilation));
        ensure!(
            extra < most,
            "the output padding of {name} is {extra}; it must be below the stride or the dilation, {most}"
        );
        sizes[axis] =
            len.saturating_sub(1).saturating_mul(sweep.stride).saturating_add(sweep.span() + extra);
        ensure!(
            len > 0 && sizes[axis] > 2 * sweep.padding,
            "{name} leaves nothing of an input of shape {:?} with a padding of {}; pad less",
            x.dims(),
            sweep.padding
        );
    }
    let (outputs, taps) = (kernel.dims()[1], sweeps[0].size * sweeps[1].size);
    let dims = [batch, groups * outputs, sizes[0], sizes[1]];
    check::countable(&dims)?;
    let filters =
        kernel.to_dtype(x.dtype())?.reshape((groups, channels / groups, outputs * taps))?.t()?;
    let patches =
        filters.broadcast_matmul(&x.reshape((batch, groups, channels / groups, rows * cols))?)?;
    let patches = patches.reshape((batch, groups * outputs, taps * rows * cols))?;
    let image =
        patches.put(name, 2, sizes[0] * sizes[1], positions(sweeps, [rows, cols], sizes[1]))?;
    let [top, left] = sweeps.map(|sweep| sweep.padding);
    image.reshape(&dims)?.i((.., .., top..sizes[0] - top, left..sizes[1] - left))
}

impl Tensor {
    /// Convolves `[batch, channels, length]` with a kernel of `[outputs, channels / groups, size]`.
    #[track_caller]
    pub fn conv1d(
        &self,
        kernel: &Self,
        padding: usize,
        stride: usize,
        dilation: usize,
        groups: usize,
    ) -> Result<Self> {
        check_filters("conv1d", self, kernel, 3, groups, false)?;
        let sweeps = [Sweep::FLAT, Sweep { size: kernel.dims()[2], stride, padding, dilation }];
        in_f32(self, |x| convolve("conv1d", &x.unsqueeze(2)?, kernel, sweeps, groups)?.squeeze(2))
    }

    /// Convolves `[batch, channels, height, width]` with a kernel of `[outputs, channels / groups, h, w]`.
    #[track_caller]
    pub fn conv2d(
        &self,
        kernel: &Self,
        padding: usize,
        stride: usize,
        dilation: usize,
        groups: usize,
    ) -> Result<Self> {
        check_filters("conv2d", self, kernel, 4, groups, false)?;
        let sweeps =
            [2, 3].map(|dim| Sweep { size: kernel.dims()[dim], stride, padding, dilation });
        in_f32(self, |x| convolve("conv2d", x, kernel, sweeps, groups))
    }

    /// [`conv1d`](Self::conv1d). Tealight does not call cuDNN, so the algorithm changes nothing.
    #[track_caller]
    pub fn conv1d_with_algo(
        &self,
        kernel: &Self,
        padding: usize,
        stride: usize,
        dilation: usize,
        groups: usize,
        _: Option<CudnnFwdAlgo>,
    ) -> Result<Self> {
        self.conv1d(kernel, padding, stride, dilation, groups)
    }

    /// [`conv2d`](Self::conv2d). Tealight does not call cuDNN, so the algorithm changes nothing.
    #[track_caller]
    pub fn conv2d_with_algo(
        &self,
        kernel: &Self,
        padding: usize,
        stride: usize,
        dilation: usize,
        groups: usize,
        _: Option<CudnnFwdAlgo>,
    ) -> Result<Self> {
        self.conv2d(kernel, padding, stride, dilation, groups)
    }

    /// The transpose of [`conv1d`](Self::conv1d), with a kernel of `[channels, outputs / groups, size]`.
    #[track_caller]
    pub fn conv_transpose1d(
        &self,
        kernel: &Self,
        padding: usize,
        output_padding: usize,
        stride: usize,
        dilation: usize,
        groups: usize,
    ) -> Result<Self> {
        const NAME: &str = "conv_transpose1d";
        check_filters(NAME, self, kernel, 3, groups, true)?;
        let sweeps = [Sweep::FLAT, Sweep { size: kernel.dims()[2], stride, padding, dilation }];
        in_f32(self, |x| {
            transpose_convolve(
                NAME,
                (&x.unsqueeze(2)?, kernel),
                sweeps,
                [0, output_padding],
                groups,
            )?
            .squeeze(2)
        })
    }

    /// The transpose of [`conv2d`](Self::conv2d), with a kernel of `[channels, outputs, h, w]`.
    #[track_caller]
    pub fn conv_transpose2d(
        &self,
        kernel: &Self,
        padding: usize,
        output_padding: usize,
        stride: usize,
        dilation: usize,
    ) -> Result<Self> {
        const NAME: &str = "conv_transpose2d";
        check_filters(NAME, self, kernel, 4, 1, true)?;
        let sweeps =
            [2, 3].map(|dim| Sweep { size: kernel.dims()[dim], stride, padding, dilation });
        in_f32(self, |x| transpose_convolve(NAME, (x, kernel), sweeps, [output_padding; 2], 1))
    }
}
