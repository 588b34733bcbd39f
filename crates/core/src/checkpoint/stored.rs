//! Where a tensor lies in a file, and reading it a piece at a time, so that no file is ever held whole.

use super::dtypes;
use crate::internal::{Floats, check, fits_kernels};
use crate::{DType, Device, Parameter, Result, Tensor, candle};
use safetensors::Dtype;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

/// The numbers in a piece: few enough to stay in cache.
const PIECE: usize = 1 << 16;

/// A tensor in a file. All its numbers lie within `storage`.
pub(super) struct Stored {
    pub saved_as: Dtype,
    pub dtype: DType,
    pub dims: Vec<usize>,
    /// Bytes of the file, which other tensors may view too.
    pub storage: Range<u64>,
    /// In numbers, as the strides are. Without any, the rows follow one another.
    pub offset: usize,
    pub strides: Option<Vec<usize>>,
}

impl Stored {
    pub fn count(&self) -> usize {
        self.dims.iter().product()
    }

    pub fn width(&self) -> usize {
        self.saved_as.bitsize() / 8
    }

    /// The bytes of the numbers, row after row.
    fn gather(&self, strides: &[usize], storage: &[u8]) -> Vec<u8> {
        // The innermost dimensions that lie in order are copied as one run.
        let mut outer = Vec::from_iter(self.dims.iter().copied().zip(strides.iter().copied()));
        outer.retain(|&(size, _)| size > 1);
        let mut run = 1;
        while let Some((size, _)) = outer.pop_if(|(_, stride)| *stride == run) {
            run *= size;
        }
        let mut bytes = Vec::with_capacity(self.count() * self.width());
        for mut index in 0..self.count() / run {
            let mut start = self.offset;
            for &(size, stride) in outer.iter().rev() {
                start += stride * (index % size);
                index /= size;
            }
            bytes.extend_from_slice(&storage[start * self.width()..][..run * self.width()]);
        }
        bytes
    }
}

pub(super) trait Bytes: Read + Seek {}

impl Bytes for BufReader<std::fs::File> {}
impl<T: AsRef<[u8]>> Bytes for Cursor<T> {}

pub(super) struct Reader<'a> {
    pub bytes: Box<dyn Bytes + 'a>,
    pub len: u64,
    /// The storage that the latest tensor with strides came from, since the next may share it.
    latest: (Range<u64>, Vec<u8>),
}

impl<'a> Reader<'a> {
    pub fn new(mut bytes: impl Bytes + 'a) -> Result<Self> {
        let len = bytes.seek(SeekFrom::End(0))?;
        Ok(Self { bytes: Box::new(bytes), len, latest: Default::default() })
    }

    /// Shows `each` the bytes in `range`, at most `size` at a time.
    pub fn in_chunks(
        &mut self,
        range: Range<u64>,
        size: usize,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.bytes.seek(SeekFrom::Start(range.start))?;
        let mut buffer = Vec::new();
        for start in range.clone().step_by(size) {
            buffer.resize((range.end - start).min(size as u64) as usize, 0);
            self.bytes.read_exact(&mut buffer)?;
            each(&buffer)?;
        }
        Ok(())
    }

    /// The bytes in `range`, which lies within the file.
    pub fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(range.end - range.start)?];
        self.bytes.seek(SeekFrom::Start(range.start))?;
        self.bytes.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Shows `each` the numbers in order, as vectors of `dtype`, with the place where each begins.
    pub fn in_pieces(
        &mut self,
        stored: &Stored,
        dtype: DType,
        mut each: impl FnMut(usize, Tensor) -> Result<()>,
    ) -> Result<()> {
        let (width, mut done) = (stored.width(), 0);
        let mut convert = |bytes: &[u8]| {
            each(done, dtypes::from_bytes(bytes, stored.saved_as, stored.dtype)?.to_dtype(dtype)?)?;
            done += bytes.len() / width;
            Ok(())
        };
        let Some(strides) = &stored.strides else {
            let start = stored.storage.start + stored.offset as u64 * width as u64;
            let end = start + stored.count() as u64 * width as u64;
            return self.in_chunks(start..end, PIECE * width, convert);
        };
        if self.latest.0 != stored.storage {
            self.latest = (stored.storage.clone(), self.read(stored.storage.clone())?);
        }
        stored.gather(strides, &self.latest.1).chunks(PIECE * width).try_for_each(&mut convert)
    }

    /// The whole tensor, on the CPU.
    pub fn tensor(&mut self, stored: &Stored, dtype: DType) -> Result<Tensor> {
        let count = check::room(&stored.dims, dtype, &Device::Cpu)?;
        let all = candle::Tensor::zeros(count, dtype, &Device::Cpu)?;
        self.in_pieces(stored, dtype, |start, piece| all.slice_set(&piece.to_candle(), 0, start))?;
        Ok(all.reshape(&stored.dims[..])?.into())
    }

    /// Overwrites a parameter of the same shape. The usual kind needs no copy on the way.
    pub fn read_into(&mut self, stored: &Stored, parameter: &Parameter) -> Result<()> {
        if !fits_kernels(parameter) {
            let values = self.tensor(stored, parameter.dtype())?;
            return parameter.set(&values.to_device(parameter.device())?);
        }
        self.in_pieces(stored, DType::F32, |start, piece| {
            let piece = Floats::of(&piece)?;
            parameter.variable().write(|all| all[start..][..piece.len()].copy_from_slice(&piece))
        })
    }
}
