//! The windows that convolution and pooling move over an image.

use crate::internal::{check, ensure};
use crate::{Result, Tensor};
use tealight_kernels::image::Sweep;

/// From the window's first number to its last, if the settings make sense.
pub(super) fn span(name: &str, Sweep { size, stride, padding, dilation }: Sweep) -> Result<usize> {
    for (what, value) in [("kernel size", size), ("stride", stride), ("dilation", dilation)] {
        ensure!(value > 0, "the {what} of {name} is 0; it must be at least 1");
    }
    ensure!(
        [size.saturating_mul(dilation), stride, padding]
            .iter()
            .all(|&it| it <= check::MAX_ELEMENTS),
        "{name} has a kernel of {size}, a stride of {stride}, a padding of {padding} and a dilation of {dilation}, which is past the limit of {}; use smaller settings",
        check::MAX_ELEMENTS
    );
    Ok(dilation * (size - 1) + 1)
}

/// How many windows fit down and across an image or signal of this shape.
pub(super) fn counts(name: &str, dims: &[usize], sweeps: [Sweep; 2]) -> Result<[usize; 2]> {
    let mut counts = [0; 2];
    for ((count, sweep), len) in counts.iter_mut().zip(sweeps).zip(sides(dims)) {
        let (span, room) = (span(name, sweep)?, len + 2 * sweep.padding);
        ensure!(
            span <= room,
            "the kernel of {name} spans {span}, but the padded input only {room} (shape {dims:?}); use a smaller kernel, more padding or a larger input"
        );
        *count = (room - span) / sweep.stride + 1;
    }
    Ok(counts)
}

/// The height and the width of an image or a signal.
pub(super) fn sides(dims: &[usize]) -> [usize; 2] {
    [if dims.len() == 3 { 1 } else { dims[2] }, dims[dims.len() - 1]]
}

/// Where each tap of each window lies in an image.
pub(super) struct Patches {
    /// Down and across: for each tap, its row or column in each window.
    pub places: [Vec<Vec<usize>>; 2],
    pub image: [usize; 2],
}

impl Patches {
    fn positions(&self) -> impl Iterator<Item = usize> {
        let ([down, across], width) = (&self.places, self.image[1]);
        let taps = down.iter().flat_map(move |rows| across.iter().map(move |cols| (rows, cols)));
        taps.flat_map(move |(rows, cols)| {
            rows.iter().flat_map(move |row| cols.iter().map(move |col| row * width + col))
        })
    }

    /// The windows of `x`, as `[batch, channels, taps, windows down, windows across]`.
    pub fn of(&self, x: &Tensor) -> Result<Tensor> {
        let [down, across] = &self.places;
        let dims =
            [x.dims()[0], x.dims()[1], down.len() * across.len(), down[0].len(), across[0].len()];
        check::countable(&dims)?;
        x.flatten_from(2)?.take(2, self.positions())?.reshape(dims)
    }

    /// The transpose: the image in which `[batch, channels, taps × windows]` are added up.
    pub fn added_up(&self, patches: &Tensor) -> Result<Tensor> {
        let ([height, width], dims) = (self.image, patches.dims());
        patches.put(2, height * width, self.positions())?.reshape((dims[0], dims[1], height, width))
    }
}
