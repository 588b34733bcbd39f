//! The archive's entries, and tensors as views into them with any offset and strides.

use super::{class_of, damaged};
use crate::candle::pickle::Object;
use crate::checkpoint::dtypes;
use crate::internal::{bail, check, ensure, printable};
use crate::{Result, Tensor};
use safetensors::{Dtype, tensor::TensorView};
use std::collections::HashMap;
use std::io::Cursor;
use zip::{ZipArchive, result::ZipError};

/// How far the tensors may outgrow the file, since many can view one storage: 1 GiB.
const MAX_GROWTH: usize = 1 << 30;

pub(super) struct Archive<'a> {
    bytes: &'a [u8],
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Holds every entry, and is named after the file as it was saved.
    folder: String,
    /// The entries that have passed their checksums.
    checked: HashMap<String, &'a [u8]>,
    /// The bytes that further tensors may take.
    room: usize,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let folders = zip
            .file_names()
            .flatten()
            .filter_map(|name| name.strip_suffix("/data.pkl").map(str::to_owned));
        let folder = folders.min_by_key(String::len);
        let folder = folder.ok_or_else(|| damaged("it is a zip archive without a data.pkl"))?;
        let has_order = zip.index_for_name(&format!("{folder}/byteorder")).is_some();
        let room = bytes.len().saturating_add(MAX_GROWTH);
        let mut archive = Self { bytes, zip, folder, checked: HashMap::new(), room };
        ensure!(
            !has_order || archive.entry("byteorder")? == b"little",
            "it was saved on a big-endian machine; torch.load it and torch.save it again on this one"
        );
        Ok(archive)
    }

    /// An entry's bytes, which `torch.save` does not compress.
    pub fn entry(&mut self, name: &str) -> Result<&'a [u8]> {
        if let Some(bytes) = self.checked.get(name) {
            return Ok(bytes);
        }
        let mut entry = match self.zip.by_name(&format!("{}/{name}", self.folder)) {
            Ok(entry) if entry.compression() == zip::CompressionMethod::Stored => entry,
            Ok(_) | Err(ZipError::CompressionMethodNotSupported(_)) => {
                bail!("another tool has compressed it; torch.load it and torch.save it again")
            }
            Err(cause) => return Err(damaged(format!("{name}: {cause}"))),
        };
        let len = std::io::copy(&mut entry, &mut std::io::sink()).map_err(damaged)?;
        let bytes =
            entry.data_start().and_then(|at| self.bytes.get(at as usize..)?.get(..len as usize));
        let bytes = bytes.ok_or_else(|| damaged(format!("{name} lies outside it")))?;
        self.checked.insert(name.to_owned(), bytes);
        Ok(bytes)
    }

    /// The tensor that `_rebuild_tensor_v2` or `_v3` would make of these arguments.
    pub fn tensor(&mut self, name: &str, arguments: &[Object]) -> Result<Tensor> {
        let view = View::of(arguments).ok_or_else(|| damaged(format!("{name} has no layout")))?;
        let dtype = match view.dtype {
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
        ensure!(!view.is_negated, "{name:?} is a negated view; save its resolve_neg()");
        let width = dtype.bitsize() / 8;
        let len = check::size(&view.dims)?.saturating_mul(width);
        ensure!(
            len <= self.room,
            "its tensors view the same numbers so often that they would take over 1 GiB more than the file; leave out the repeats"
        );
        self.room -= len;
        let numbers = view.gather(self.entry(&format!("data/{}", view.storage))?, width);
        let numbers = numbers.ok_or_else(|| damaged(format!("{name} runs past its storage")))?;
        dtypes::from_view(name, &TensorView::new(dtype, view.dims, &numbers).map_err(damaged)?)
    }
}

struct View<'a> {
    storage: &'a str,
    dtype: &'a str,
    offset: usize,
    dims: Vec<usize>,
    strides: Vec<usize>,
    is_negated: bool,
}

impl<'a> View<'a> {
    fn of(arguments: &'a [Object]) -> Option<Self> {
        use Object::{Dict, PersistentLoad, Tuple, Unicode};
        let [PersistentLoad(id), offset, Tuple(dims), Tuple(strides), _, _, more @ ..] = arguments
        else {
            return None;
        };
        let Tuple(id) = &**id else { return None };
        let [_, class, Unicode(storage), ..] = &id[..] else { return None };
        let count = |object: &Object| usize::try_from(object.clone().int_or_long().ok()?).ok();
        let counts = |objects: &[Object]| objects.iter().map(count).collect::<Option<Vec<_>>>();
        // Sixty-four dimensions are the most that PyTorch's operations take.
        (dims.len() == strides.len() && dims.len() <= 64).then_some(Self {
            storage,
            // A newer dtype has an untyped storage, and is named after the other arguments.
            dtype: more.first().and_then(class_of).or(class_of(class))?.1,
            offset: count(offset)?,
            dims: counts(dims)?,
            strides: counts(strides)?,
            is_negated: matches!(more.last(), Some(Dict(flags)) if !flags.is_empty()),
        })
    }

    /// The bytes of the elements, row after row, or None if one lies outside `storage`.
    fn gather(&self, storage: &[u8], width: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.dims.contains(&0) {
            return Some(bytes);
        }
        // The innermost dimensions that lie in order are copied as one run.
        let mut outer = Vec::from_iter(self.dims.iter().copied().zip(self.strides.iter().copied()));
        outer.retain(|&(size, _)| size > 1);
        let mut run = 1;
        while let Some((size, _)) = outer.pop_if(|(_, stride)| *stride == run) {
            run *= size;
        }
        for mut index in 0..outer.iter().map(|(size, _)| size).product() {
            let mut start = self.offset;
            for &(size, stride) in outer.iter().rev() {
                start = start.checked_add(stride.checked_mul(index % size)?)?;
                index /= size;
            }
            bytes.extend_from_slice(storage.get(start.checked_mul(width)?..)?.get(..run * width)?);
        }
        Some(bytes)
    }
}
