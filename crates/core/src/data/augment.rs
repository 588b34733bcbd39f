//! Random changes to a batch of images, so that a network never sees quite the same one twice.

use crate::internal::{ensure, image::check_images, with_rng};
use crate::{Result, Tensor};
use rand::Rng;

/// Mirrors each image of `[batch, channels, height, width]` from left to right, with probability ½.
pub fn random_flip(images: &Tensor) -> Result<Tensor> {
    check_images("random_flip", images, 2)?;
    let mirrored = images.flip(3)?;
    each(
        images,
        |index| if with_rng(|rng| rng.random()) { mirrored.get(index) } else { images.get(index) },
    )
}

/// Moves each image by up to `pixels` along each axis, and fills the gap with zeros. It is
/// torchvision's `RandomCrop(size, padding=pixels)`.
///
/// ```
/// # use tealight_core::{data, rand};
/// let images = data::random_shift(&data::random_flip(&rand((8, 3, 32, 32))?)?, 4)?;
/// assert_eq!(images.dims(), [8, 3, 32, 32]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn random_shift(images: &Tensor, pixels: usize) -> Result<Tensor> {
    check_images("random_shift", images, 2)?;
    let (_, _, height, width) = images.dims4()?;
    ensure!(
        pixels < height.min(width),
        "a shift of {pixels} could leave nothing of an image of {height} by {width}; shift by less"
    );
    let padded = images.pad_with_zeros(2, pixels, pixels)?.pad_with_zeros(3, pixels, pixels)?;
    let start = || with_rng(|rng| rng.random_range(0..=2 * pixels as u32)) as usize;
    each(images, |index| padded.get(index)?.narrow(1, start(), height)?.narrow(2, start(), width))
}

fn each(images: &Tensor, changed: impl Fn(usize) -> Result<Tensor>) -> Result<Tensor> {
    match images.dims()[0] {
        0 => Ok(images.clone()),
        count => Tensor::stack(&(0..count).map(changed).collect::<Result<Vec<_>>>()?, 0),
    }
}
