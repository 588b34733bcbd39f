//! Opening a safetensors or a `.pt` file: what it holds and where, checked, with no tensor read yet.

use super::contents::{Contents, Found};
use super::stamp::{KEY, Stamp};
use super::stored::{Reader, Stored};
use super::{dtypes, pt};
use crate::internal::{ensure, error, printable};
use crate::{Result, StateDict};
use safetensors::tensor::Metadata;
use std::collections::BTreeMap;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;

/// The longest header, metadata included: 32 MiB.
const MAX_HEADER: u64 = 32 << 20;
/// How far the tensors may outgrow the file, since many can view one storage: 1 GiB.
const MAX_GROWTH: u64 = 1 << 30;

/// A file, or the bytes of one.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Path(&'a Path),
    Bytes(&'a [u8]),
}

impl<'a> Input<'a> {
    /// Hands the file to `load`. Any error says which it was.
    pub(super) fn load<T>(self, load: impl FnOnce(Index, Reader) -> Result<T>) -> Result<T> {
        let loaded = self.reader().and_then(|mut reader| load(Index::of(&mut reader)?, reader));
        loaded.map_err(|cause| match self {
            Self::Path(path) => error!("cannot load {path:?}: {cause}"),
            Self::Bytes(bytes) => error!("cannot load a file of {} bytes: {cause}", bytes.len()),
        })
    }

    pub(super) fn reader(self) -> Result<Reader<'a>> {
        let mut file = match self {
            Self::Path(path) => std::fs::File::open(path)?,
            Self::Bytes(bytes) => return Reader::new(Cursor::new(bytes)),
        };
        if file.metadata()?.is_file() {
            return Reader::new(BufReader::new(file));
        }
        // A pipe can be read only once. Foreign bytes are refused after eight, however many follow.
        let mut bytes = Vec::new();
        file.by_ref().take(8).read_to_end(&mut bytes)?;
        header_len(&bytes)?;
        file.read_to_end(&mut bytes)?;
        Reader::new(Cursor::new(bytes))
    }
}

pub(super) struct Index {
    /// Absent from a file that PyTorch wrote.
    pub stamp: Option<Stamp>,
    pub contents: Contents,
}

impl Index {
    fn of(reader: &mut Reader) -> Result<Self> {
        let Some((header, start)) = header(reader)? else {
            return Ok(Self { stamp: None, contents: pt::read(reader)? });
        };
        let text = header.metadata().as_ref().and_then(|entries| entries.get(KEY));
        let stamp = text.map(|text| Stamp::parse(text)).transpose().map_err(damaged)?;
        stamp.iter().try_for_each(|stamp| stamp.verify(&header, start, reader))?;
        let mut tensors = BTreeMap::new();
        for (name, info) in header.tensors() {
            dtypes::check_shape(&info.shape)?;
            let (saved_as, (from, to)) = (info.dtype, info.data_offsets);
            let (dims, storage) = (info.shape.clone(), start + from as u64..start + to as u64);
            let stored = dtypes::read_as(&name, saved_as).map(|dtype| Stored {
                saved_as,
                dtype,
                dims,
                storage,
                offset: 0,
                strides: None,
            });
            tensors.insert(name, Found { stored: stored.map_err(|it| it.to_string()), parent: 0 });
        }
        Ok(Self { stamp, contents: Contents { tensors, left_out: None } })
    }

    /// Reads them all.
    pub fn tensors(&self, reader: &mut Reader) -> Result<StateDict> {
        let mut all = self.contents.readable()?;
        let sizes = all.iter().map(|(_, it)| it.count() as u64 * it.width() as u64);
        ensure!(
            sizes.fold(0, u64::saturating_add) <= reader.len + MAX_GROWTH,
            "its tensors view the same numbers so often that they would take over 1 GiB more than the file; leave out the repeats"
        );
        all.sort_by_key(|(_, stored)| stored.storage.start);
        all.into_iter()
            .map(|(name, it)| Ok((name.to_owned(), reader.tensor(it, it.dtype)?)))
            .collect()
    }
}

/// The header of a safetensors file and where its numbers begin, or None for a `.pt` file.
pub(super) fn header(reader: &mut Reader) -> Result<Option<(Metadata, u64)>> {
    let Some(len) = header_len(&reader.read(0..reader.len.min(8))?)? else { return Ok(None) };
    let Some(numbers) = reader.len.checked_sub(8 + len) else {
        return Err(damaged("it ends within its header"));
    };
    let header: Metadata = serde_json::from_slice(&reader.read(8..8 + len)?).map_err(damaged)?;
    match header.data_len() as u64 {
        listed if listed == numbers => Ok(Some((header, 8 + len))),
        listed => Err(damaged(format!("it lists {listed} bytes of numbers, and has {numbers}"))),
    }
}

/// Going by a file's first `bytes`. A `.pt` file has no header.
pub(super) fn header_len(bytes: &[u8]) -> Result<Option<u64>> {
    let first = bytes.first_chunk().ok_or_else(|| damaged("it is too short"))?;
    if pt::is_one(first)? {
        return Ok(None);
    }
    let len = u64::from_le_bytes(*first);
    ensure!(
        len <= MAX_HEADER,
        "its header claims {len} bytes, past the limit of {MAX_HEADER}; if it is neither a safetensors file nor from torch.save, save it as one of those"
    );
    Ok(Some(len))
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    error!(
        "it is cut short, damaged or not a safetensors file ({}); save or copy it again",
        printable(&cause.to_string())
    )
}
