//! The container of every file that tealight saves: safetensors, with one entry of metadata.

use super::atomic::write_atomically;
use crate::internal::{bail, check, ensure, error, printable};
use crate::module::state;
use crate::{DType, Device, Result, StateDict, Tensor};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::Read;
use std::path::Path;

const VERSION: u64 = 1;
/// One key holds everything, because safetensors writes several in an order that varies.
pub(super) const KEY: &str = "tealight";
/// The longest header, metadata included: 32 MiB.
const MAX_HEADER: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp<D = serde::de::IgnoredAny> {
    pub format_version: u64,
    pub kind: String,
    details: D,
}

/// A file's tensors and tealight's metadata, read and checked.
pub struct Checkpoint {
    /// The tensors, on the CPU.
    pub tensors: StateDict,
    /// Absent from a file that PyTorch wrote.
    stamp: Option<String>,
}

impl Checkpoint {
    /// Saves `tensors` as a file of this `kind`. The same arguments give the same bytes.
    pub fn write(
        path: &Path,
        kind: &str,
        tensors: &StateDict,
        details: &impl Serialize,
    ) -> Result<()> {
        let stamp = Stamp { format_version: VERSION, kind: kind.into(), details };
        let stamp = serde_json::to_string(&stamp).map_err(crate::Error::wrap)?;
        let bytes = safetensors::serialize(tensors, Some([(KEY.into(), stamp)].into()))?;
        // Never write what could not be read back.
        header_len(&bytes).map_err(|cause| error!("cannot write {path:?}: {cause}"))?;
        write_atomically(path, &bytes)
    }

    /// Reads the file and hands it to `load`. Any error names the path.
    pub fn open<T>(path: &Path, load: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let loaded = read(path).and_then(|bytes| Self::parse(&bytes)).and_then(load);
        loaded.map_err(|cause| error!("cannot load {path:?}: {cause}"))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let stamp = header.metadata().as_ref().and_then(|entries| entries.get(KEY)).cloned();
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let tensors = file.iter().map(|(name, view)| Ok((name.to_owned(), tensor(name, &view)?)));
        Ok(Self { tensors: tensors.collect::<Result<_>>()?, stamp })
    }

    /// The metadata of a file that must be of this `kind`.
    pub fn details<D: DeserializeOwned>(&self, kind: &str) -> Result<D> {
        let Some(text) = &self.stamp else {
            bail!("it is a file of plain tensors, not a tealight {kind} file")
        };
        let Stamp { format_version, kind: found, .. }: Stamp =
            serde_json::from_str(text).map_err(damaged)?;
        ensure!(
            (1..=VERSION).contains(&format_version),
            "it has format version {format_version}, and this tealight reads 1 to {VERSION}; upgrade tealight"
        );
        ensure!(found == kind, "it is a tealight {} file, not a {kind} file", printable(&found));
        Ok(serde_json::from_str::<Stamp<D>>(text).map_err(damaged)?.details)
    }

    /// The tensors of a file of weights, tealight's or anyone's.
    pub(crate) fn weights(&self) -> Result<&StateDict> {
        if self.stamp.is_some() {
            self.details::<serde::de::IgnoredAny>(state::KIND)?;
        }
        Ok(&self.tensors)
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
        len <= MAX_HEADER,
        "its header claims {len} bytes, past the limit of {MAX_HEADER}; if it is not a safetensors file (a .pt file, say), save it as one"
    );
    Ok(())
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    error!(
        "it is cut short, damaged or not a safetensors file ({}); save or copy it again",
        printable(&cause.to_string())
    )
}

fn tensor(name: &str, view: &TensorView) -> Result<Tensor> {
    check::size(view.shape())?;
    let dtype = match view.dtype() {
        Dtype::BOOL | Dtype::U8 => DType::U8,
        Dtype::U32
        | Dtype::I32
        | Dtype::I64
        | Dtype::F16
        | Dtype::BF16
        | Dtype::F32
        | Dtype::F64 => view.dtype().try_into()?,
        other => bail!("{name:?} is {other}, which tealight does not read; convert it to F32"),
    };
    Tensor::from_raw_buffer(view.data(), dtype, view.shape(), &Device::Cpu)
}
