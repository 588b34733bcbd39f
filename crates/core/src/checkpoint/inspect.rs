//! Describing a safetensors file.

use super::file;
use super::stamp::{KEY, Stamp};
use crate::Result;
use crate::internal::{error, printable};
use safetensors::SafeTensors;
use std::collections::BTreeMap;
use std::path::Path;

/// Describes any safetensors file, to print: what kind it is, its metadata and its tensors,
/// and whether they match its checksum.
pub fn inspect(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    file::read(path)
        .and_then(|bytes| describe(&bytes))
        .map_err(|cause| error!("cannot read {path:?}: {cause}"))
}

fn describe(bytes: &[u8]) -> Result<String> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(file::damaged)?;
    let file = SafeTensors::deserialize(bytes).map_err(file::damaged)?;
    let mut lines = Vec::new();
    for (key, value) in header.metadata().iter().flatten().collect::<BTreeMap<_, _>>() {
        match Stamp::parse(value) {
            Ok(stamp) if key == KEY => {
                let (kind, version) = (&stamp.kind, stamp.format_version);
                lines.push(format!("tealight {kind} file, format version {version}"));
                lines.extend(stamp.verify(&file).err().map(|fault| format!("warning: {fault}")));
            }
            _ => lines.push(format!("{key}: {value}")),
        }
    }
    let tensors: BTreeMap<_, _> = header.tensors().into_iter().collect();
    let width = tensors.keys().map(String::len).max().unwrap_or(0).min(60);
    let mut numbers = 0;
    for (name, info) in &tensors {
        numbers += (info.data_offsets.1 - info.data_offsets.0) * 8 / info.dtype.bitsize();
        lines.push(format!("{name:width$}  {:4}  {:?}", info.dtype.to_string(), info.shape));
    }
    lines.push(format!("{} tensors, {numbers} numbers, {} bytes", tensors.len(), bytes.len()));
    Ok(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
}
