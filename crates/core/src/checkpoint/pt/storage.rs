//! The archive's entries, and tensors as views into them with any offset and strides.

use super::damaged;
use crate::Result;
use crate::checkpoint::dtypes;
use crate::checkpoint::stored::{Bytes, Stored};
use crate::internal::{bail, check, ensure, printable};
use safetensors::Dtype;
use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use zip::{ZipArchive, result::ZipError};

pub(super) struct Archive<'a> {
    zip: ZipArchive<&'a mut dyn Bytes>,
    /// Holds every entry, and is named after the file as it was saved.
    folder: String,
    /// Where the storages lie that have passed their checksums.
    checked: HashMap<String, Range<u64>>,
}

/// What the pickle says of a tensor.
pub(super) struct View<'a> {
    pub storage: &'a str,
    pub dtype: &'a str,
    pub offset: usize,
    pub dims: Vec<usize>,
    pub strides: Vec<usize>,
    pub is_negated: bool,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a mut dyn Bytes) -> Result<Self> {
        let zip = ZipArchive::new(bytes).map_err(damaged)?;
        let folders = zip
            .file_names()
            .flatten()
            .filter_map(|name| name.strip_suffix("/data.pkl").map(str::to_owned));
        let folder = folders.min_by_key(String::len);
        let folder = folder.ok_or_else(|| damaged("it is a zip archive without a data.pkl"))?;
        let has_order = zip.index_for_name(&format!("{folder}/byteorder")).is_some();
        let mut archive = Self { zip, folder, checked: HashMap::new() };
        ensure!(
            !has_order || archive.entry("byteorder")? == b"little",
            "it was saved on a big-endian machine; torch.load it and torch.save it again on this one"
        );
        Ok(archive)
    }

    pub fn entry(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(name, &mut bytes).map(|_| bytes)
    }

    /// Checks an entry, which `torch.save` does not compress, and returns where in the file it lies.
    fn copy(&mut self, name: &str, to: &mut impl Write) -> Result<Range<u64>> {
        let mut entry = match self.zip.by_name(&format!("{}/{name}", self.folder)) {
            Ok(entry) if entry.compression() == zip::CompressionMethod::Stored => entry,
            Ok(_) | Err(ZipError::CompressionMethodNotSupported(_)) => {
                bail!("another tool has compressed it; torch.load it and torch.save it again")
            }
            Err(cause) => return Err(damaged(format!("{name}: {cause}"))),
        };
        let len = std::io::copy(&mut entry, to).map_err(damaged)?;
        let start = entry.data_start().ok_or_else(|| damaged(format!("{name} lies outside it")))?;
        Ok(start..start + len)
    }

    /// Where a storage lies.
    pub fn storage(&mut self, name: &str) -> Result<Range<u64>> {
        if !self.checked.contains_key(name) {
            let place = self.copy(&format!("data/{name}"), &mut std::io::sink())?;
            self.checked.insert(name.to_owned(), place);
        }
        Ok(self.checked[name].clone())
    }
}

impl View<'_> {
    /// The tensor `name`, within these bytes of the file.
    pub fn within(self, name: &str, storage: Range<u64>) -> Result<Stored> {
        let saved_as = match self.dtype {
            "FloatStorage" => Dtype::F32,
            "DoubleStorage" => Dtype::F64,
            "HalfStorage" => Dtype::F16,
            "BFloat16Storage" => Dtype::BF16,
            "float8_e4m3fn" => Dtype::F8_E4M3,
            "BoolStorage" => Dtype::BOOL,
            "ByteStorage" => Dtype::U8,
            "uint16" => Dtype::U16,
            "uint32" => Dtype::U32,
            "CharStorage" => Dtype::I8,
            "ShortStorage" => Dtype::I16,
            "IntStorage" => Dtype::I32,
            "LongStorage" => Dtype::I64,
            other => bail!(
                "{name:?} is {}, which tealight does not read; convert it to F32",
                printable(other.trim_end_matches("Storage"))
            ),
        };
        let Self { offset, dims, strides, is_negated, .. } = self;
        ensure!(!is_negated, "{name:?} is a negated view; save its resolve_neg()");
        let dtype = dtypes::read_as(name, saved_as)?;
        if check::countable(&dims)? == 0 {
            return Ok(Stored { saved_as, dtype, dims, storage, offset: 0, strides: None });
        }
        let (mut last, mut run, mut is_in_order) = (offset, 1, true);
        for (&size, &stride) in dims.iter().zip(&strides).rev() {
            last = last.saturating_add(stride.saturating_mul(size - 1));
            is_in_order &= size == 1 || stride == run;
            run *= size;
        }
        if last as u64 >= (storage.end - storage.start) / (saved_as.bitsize() as u64 / 8) {
            return Err(damaged(format!("{name} runs past its storage")));
        }
        Ok(Stored {
            saved_as,
            dtype,
            dims,
            storage,
            offset,
            strides: (!is_in_order).then_some(strides),
        })
    }
}
