//! The container of every file that tealight saves: safetensors, with one entry of metadata.

use super::atomic::write_atomically;
use super::stamp::{KEY, Stamp};
use super::{dtypes, pt};
use crate::internal::{bail, ensure, error, list, printable};
use crate::module::state;
use crate::{Result, StateDict};
use safetensors::SafeTensors;
use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

/// The longest header, metadata included: 32 MiB.
const MAX_HEADER: u64 = 32 << 20;

/// A file's tensors and tealight's metadata, read and checked.
pub struct Checkpoint {
    /// The tensors, on the CPU.
    pub tensors: StateDict,
    /// Absent from a file that PyTorch wrote.
    stamp: Option<Stamp>,
    /// The state dicts that a `.pt` file holds beside other things, by their keys.
    nested: BTreeMap<String, StateDict>,
}

impl Checkpoint {
    /// Saves `tensors` as a file of this `kind`.
    pub fn write(
        path: &Path,
        kind: &str,
        tensors: &StateDict,
        details: &impl Serialize,
    ) -> Result<()> {
        let bytes = Self::to_bytes(kind, tensors, details);
        write_atomically(path, &bytes.map_err(|cause| error!("cannot write {path:?}: {cause}"))?)
    }

    /// A file of this `kind`, in memory. The same arguments give the same bytes.
    pub fn to_bytes(kind: &str, tensors: &StateDict, details: &impl Serialize) -> Result<Vec<u8>> {
        let views = tensors.iter().map(|(name, t)| Ok((name.as_str(), dtypes::to_view(name, t)?)));
        let views = views.collect::<Result<BTreeMap<_, _>>>()?;
        let stamp = Stamp::text(kind, details, &views).map_err(crate::Error::wrap)?;
        let bytes = safetensors::serialize(views, Some([(KEY.into(), stamp)].into()))?;
        // Never write what could not be read back.
        header_len(&bytes).map(|()| bytes)
    }

    /// Reads the file and hands it to `load`. Any error names the path.
    pub fn open<T>(path: &Path, load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let loaded = read(path).and_then(|bytes| Self::parse(&bytes)).and_then(load);
        loaded.map_err(|cause| error!("cannot load {path:?}: {cause}"))
    }

    /// [`open`](Self::open), for a file that is in memory.
    pub fn from_bytes<T>(bytes: &[u8], load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let loaded = header_len(bytes).and_then(|()| Self::parse(bytes)).and_then(load);
        loaded.map_err(|cause| error!("cannot load a file of {} bytes: {cause}", bytes.len()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        if pt::is_one(bytes) {
            let pt::Contents { tensors, nested } = pt::read(bytes)?;
            return Ok(Self { tensors, stamp: None, nested });
        }
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = header.metadata().as_ref().and_then(|entries| entries.get(KEY));
        let stamp = text.map(|text| Stamp::parse(text)).transpose().map_err(damaged)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        stamp.iter().try_for_each(|stamp| stamp.verify(&file))?;
        let tensors =
            file.iter().map(|(name, view)| Ok((name.to_owned(), dtypes::from_view(name, &view)?)));
        Ok(Self { tensors: tensors.collect::<Result<_>>()?, stamp, nested: BTreeMap::new() })
    }

    /// The format version, which is one that we read. A file of plain tensors has none.
    pub fn version(&self) -> Option<u64> {
        self.stamp.as_ref().map(|stamp| stamp.format_version)
    }

    /// The metadata of a file that must be of this `kind`.
    pub fn details<D: DeserializeOwned>(&self, kind: &str) -> Result<D> {
        let Some(stamp) = &self.stamp else {
            bail!(
                "it is a file of plain tensors, not a tealight {kind} file; if another tool rewrote it, have that keep the metadata"
            )
        };
        stamp.expect(kind)?;
        stamp.details().map_err(damaged)
    }

    /// The tensors of a file of weights, tealight's or anyone's.
    pub(crate) fn weights(&self) -> Result<&StateDict> {
        self.stamp.iter().try_for_each(|stamp| stamp.expect(state::KIND))?;
        ensure!(
            self.nested.len() < 2,
            "it holds several state dicts ({}); save the one that you want by itself, or pick its keys from checkpoint::load_tensors",
            list(self.nested.keys())
        );
        Ok(self.nested.values().next().unwrap_or(&self.tensors))
    }

    /// Takes out the tensors whose names start with `prefix`, and drops that from their names.
    pub fn take(&mut self, prefix: &str) -> StateDict {
        let taken = self.tensors.extract_if(.., |name, _| name.starts_with(prefix));
        taken.map(|(name, tensor)| (name[prefix.len()..].to_owned(), tensor)).collect()
    }
}

/// The file's bytes. A foreign file is refused after the first eight, however long it is.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(8).read_to_end(&mut bytes)?;
    header_len(&bytes)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn header_len(bytes: &[u8]) -> Result<()> {
    let len = bytes
        .first_chunk()
        .map(|len| u64::from_le_bytes(*len))
        .ok_or_else(|| damaged("it is too short"))?;
    ensure!(
        len <= MAX_HEADER || pt::is_one(bytes),
        "its header claims {len} bytes, past the limit of {MAX_HEADER}; if it is neither a safetensors file nor from torch.save, save it as one of those"
    );
    Ok(())
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    error!(
        "it is cut short, damaged or not a safetensors file ({}); save or copy it again",
        printable(&cause.to_string())
    )
}
