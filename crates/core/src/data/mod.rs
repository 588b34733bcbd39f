//! Batches, splits, images and toy data sets. What is random here follows [`manual_seed`](crate::manual_seed).

mod augment;
mod dataset;
#[cfg(feature = "image")]
mod folder;
mod idx;
mod loader;
pub(crate) mod order;
mod pad;
#[cfg(feature = "image")]
mod picture;
mod split;
pub mod toy;

pub use augment::{random_flip, random_shift};
pub use dataset::Dataset;
#[cfg(feature = "image")]
pub use folder::ImageFolder;
pub use idx::read_idx;
pub use loader::{Loader, Source};
pub use pad::pad_sequence;
#[cfg(feature = "image")]
pub use picture::read_image;
#[doc(hidden)]
pub use split::split_rows;
pub use split::{Split, split, split_stratified};

use crate::{Device, Result, Tensor};

/// These `rows` of `x` and of `y`.
fn select(x: &Tensor, y: &Tensor, rows: &[u32]) -> Result<(Tensor, Tensor)> {
    let pick =
        |from: &Tensor| from.contiguous()?.index_select(&Tensor::new(rows, &Device::Cpu)?, 0);
    Ok((pick(x)?, pick(y)?))
}
