//! Batches, splits and toy data sets. What is random here follows [`manual_seed`](crate::manual_seed).

mod dataset;
mod loader;
mod split;
pub mod toy;

pub use dataset::Dataset;
pub use loader::Loader;
pub(crate) use loader::Position;
#[doc(hidden)]
pub use split::split_rows;
pub use split::{Split, split, split_stratified};

use crate::{Result, Tensor};

/// These `rows` of `x` and of `y`.
fn select(x: &Tensor, y: &Tensor, rows: &[u32]) -> Result<(Tensor, Tensor)> {
    let pick =
        |from: &Tensor| from.contiguous()?.index_select(&Tensor::new(rows, from.device())?, 0);
    Ok((pick(x)?, pick(y)?))
}
