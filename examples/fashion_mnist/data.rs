//! Reads Zalando Research's Fashion-MNIST from its four IDX files.

use anyhow::{Context, Result};
use std::path::Path;
use tealight::{DType, Device, Tensor, data::read_idx};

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
    // Looking each pixel up spares a second copy of all the images in f32.
    let shades = Tensor::arange(0f32, 256., &Device::Cpu)?;
    let shades = shades.affine(1. / DEVIATION, -MEAN / DEVIATION)?.to_vec1::<f32>()?;
    let set = |name: &str| -> Result<_> {
        let pixels = read(format!("{name}-images-idx3-ubyte"))?.flatten_from(1)?;
        let (shape, bytes) = (pixels.shape().clone(), pixels.flatten_all()?.to_vec1::<u8>()?);
        drop(pixels);
        let x = Vec::from_iter(bytes.iter().map(|&byte| shades[usize::from(byte)]));
        let x = Tensor::from_vec(x, shape, &Device::Cpu)?;
        Ok((x, read(format!("{name}-labels-idx1-ubyte"))?.to_dtype(DType::U32)?))
    };
    Ok([set("train")?, set("t10k")?])
}
