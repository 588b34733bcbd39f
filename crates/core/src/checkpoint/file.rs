//! The container of every file that tealight saves: safetensors, with one entry of metadata.

use super::atomic::write_atomically;
use super::dtypes;
use super::index::{Input, damaged, header_len};
use super::stamp::{KEY, Stamp};
use crate::internal::{bail, error};
use crate::{Result, StateDict};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::path::Path;

/// A file's tensors and tealight's metadata, read and checked.
pub struct Checkpoint {
    /// The tensors, on the CPU.
    pub tensors: StateDict,
    /// Absent from a file that PyTorch wrote.
    stamp: Option<Stamp>,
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
        header_len(&bytes).map(|_| bytes)
    }

    /// Reads the file and hands it to `load`. Any error names the path.
    pub fn open<T>(path: &Path, load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        Self::read(Input::Path(path), load)
    }

    /// [`open`](Self::open), for a file that is in memory.
    pub fn from_bytes<T>(bytes: &[u8], load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        Self::read(Input::Bytes(bytes), load)
    }

    fn read<T>(input: Input, load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        input.load(|index, mut reader| {
            load(Self { tensors: index.tensors(&mut reader)?, stamp: index.stamp })
        })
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

    /// Takes out the tensors whose names start with `prefix`, and drops that from their names.
    pub fn take(&mut self, prefix: &str) -> StateDict {
        let taken = self.tensors.extract_if(.., |name, _| name.starts_with(prefix));
        taken.map(|(name, tensor)| (name[prefix.len()..].to_owned(), tensor)).collect()
    }
}
