//! Reads Zalando Research's Fashion-MNIST from its four IDX files.

use anyhow::{Context, Result};
use std::path::Path;
use tealight::{DType, Tensor, data::read_idx};

pub const DEBIAN_FOLDER: &str = "/usr/share/datasets/fashion-mnist";

/// Those of the training images' pixels.
const MEAN: f64 = 72.94;
const DEVIATION: f64 = 90.02;

/// The training and test sets: rows of 784 standardised pixels, and their labels.
pub fn load(folder: &Path) -> Result<[(Tensor, Tensor); 2]> {
    let read = |name: String| -> Result<Tensor> {
        let paths = [folder.join(format!("{name}.gz")), folder.join(&name)];
        let path = paths.iter().find(|path| path.exists()).with_context(|| {
            format!("{folder:?} has no {name}.gz; run `sudo apt install dataset-fashion-mnist`, or name a folder that holds the four files")
        })?;
        Ok(read_idx(path)?)
    };
    let set = |name: &str| -> Result<_> {
        let pixels = read(format!("{name}-images-idx3-ubyte"))?.flatten_from(1)?;
        let x = pixels.to_dtype(DType::F32)?.affine(1. / DEVIATION, -MEAN / DEVIATION)?;
        Ok((x, read(format!("{name}-labels-idx1-ubyte"))?.to_dtype(DType::U32)?))
    };
    Ok([set("train")?, set("t10k")?])
}
