//! The format of MNIST and its relatives.

use crate::internal::{bail, check, ensure, error};
use crate::{Device, Result, Tensor};
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// Reads an IDX file, gzipped or not, of at most 2²⁸ numbers.
///
/// Bytes stay `U8`, other integers become `I64`, and floats keep their width.
///
/// ```
/// # use tealight_core::data;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("labels-idx1-ubyte");
/// std::fs::write(&path, [0, 0, 8, 1, 0, 0, 0, 3, 7, 2, 1])?;
/// assert_eq!(data::read_idx(&path)?.to_vec1::<u8>()?, [7, 2, 1]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn read_idx(path: impl AsRef<Path>) -> Result<Tensor> {
    let path = path.as_ref();
    read(path).map_err(|fault| error!("cannot read {path:?}: {fault}"))
}

fn read(path: &Path) -> Result<Tensor> {
    const GZIP: [u8; 2] = [0x1f, 0x8b];
    let unreadable = |cause| error!("{cause}; check the path");
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let is_gzipped = file.fill_buf().map_err(unreadable)?.starts_with(&GZIP);
    let mut file: Box<dyn Read> =
        if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    // Memory grows with what the file has, and not with what its header claims.
    let mut up_to = |len: usize| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = file.by_ref().take(len as u64).read_to_end(&mut bytes);
        read.map(|_| bytes)
            .map_err(|cause| error!("it is cut short or damaged ({cause}); fetch it again"))
    };
    let [0, 0, kind @ (8 | 9 | 11..=14), rank @ 1..=255] = up_to(4)?[..] else {
        bail!(
            "it does not start as an IDX file does; name a file such as train-images-idx3-ubyte.gz"
        )
    };
    let sizes = up_to(4 * usize::from(rank))?;
    ensure!(sizes.len() == 4 * usize::from(rank), "it is cut short in its header; fetch it again");
    let dims = decoded(&sizes, |size| u32::from_be_bytes(size) as usize);
    let len = check::size(&dims)? * [1, 1, 0, 2, 4, 4, 8][usize::from(kind) - 8];
    // Asking for one more byte also reaches gzip's checksum.
    let bytes = up_to(len + 1)?;
    ensure!(
        bytes.len() >= len,
        "it is cut short: a shape of {dims:?} takes {len} bytes, and it has {}; fetch it again",
        bytes.len()
    );
    ensure!(
        bytes.len() == len,
        "it goes on past its shape of {dims:?}, so it is damaged; fetch it again"
    );
    let cpu = &Device::Cpu;
    match kind {
        8 => Tensor::from_vec(bytes, dims, cpu),
        9 => Tensor::from_vec(decoded(&bytes, |it| i64::from(i8::from_be_bytes(it))), dims, cpu),
        11 => Tensor::from_vec(decoded(&bytes, |it| i64::from(i16::from_be_bytes(it))), dims, cpu),
        12 => Tensor::from_vec(decoded(&bytes, |it| i64::from(i32::from_be_bytes(it))), dims, cpu),
        13 => Tensor::from_vec(decoded(&bytes, f32::from_be_bytes), dims, cpu),
        _ => Tensor::from_vec(decoded(&bytes, f64::from_be_bytes), dims, cpu),
    }
}

fn decoded<T, const WIDTH: usize>(bytes: &[u8], number: impl Fn([u8; WIDTH]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&bytes| number(bytes)).collect()
}
