//! Reads Zalando Research's Fashion-MNIST from its four gzipped IDX files.

use anyhow::{Context, Result, ensure};
use std::{fs::File, io::Read, path::Path};
use tealight::{Device, Tensor};

pub const DEBIAN_FOLDER: &str = "/usr/share/datasets/fashion-mnist";

/// The training and test sets, with pixels standardised by the training set's mean and deviation.
pub fn load(folder: &Path) -> Result<[(Tensor, Tensor); 2]> {
    let mut scale = None;
    let mut set = |name: &str| -> Result<_> {
        let pixels = read(&folder.join(format!("{name}-images-idx3-ubyte.gz")), &[28, 28])?;
        let labels = read(&folder.join(format!("{name}-labels-idx1-ubyte.gz")), &[])?;
        let (mean, deviation) = *scale.get_or_insert_with(|| mean_and_deviation(&pixels));
        let x = pixels.iter().map(|&pixel| (f32::from(pixel) - mean) / deviation).collect();
        let x = Tensor::from_vec(x, (pixels.len() / 784, 784), &Device::Cpu)?;
        Ok((x, Tensor::from_iter(labels.into_iter().map(u32::from), &Device::Cpu)?))
    };
    Ok([set("train")?, set("t10k")?])
}

fn mean_and_deviation(pixels: &[u8]) -> (f32, f32) {
    let moment = |power| {
        pixels.iter().map(|&pixel| u64::from(pixel).pow(power)).sum::<u64>() as f64
            / pixels.len() as f64
    };
    (moment(1) as f32, (moment(2) - moment(1).powi(2)).sqrt() as f32)
}

/// The bytes of an IDX file whose items have this shape.
fn read(path: &Path, item: &[u32]) -> Result<Vec<u8>> {
    const MAX_BYTES: u64 = 1 << 30;
    let file = File::open(path).with_context(|| {
        format!("cannot open {path:?}; run `sudo apt install dataset-fashion-mnist`, or name a folder that holds the four .gz files")
    })?;
    let damaged =
        || format!("{path:?} is not a whole gzipped IDX file under 1 GiB; fetch it again");
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file)
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)
        .with_context(damaged)?;

    let (header, data) = bytes.split_at_checked(8 + 4 * item.len()).with_context(damaged)?;
    let size = item.iter().product::<u32>() as usize;
    let expected = [&[0x801 + item.len() as u32, (data.len() / size) as u32], item].concat();
    let found = header.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
    ensure!(found.eq(expected) && data.len().is_multiple_of(size), damaged());
    bytes.drain(..header.len());
    Ok(bytes)
}
