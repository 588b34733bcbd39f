//! Describing a file of tensors.

use super::stamp::{KEY, Stamp};
use super::{file, pt};
use crate::Result;
use crate::internal::{error, printable};
use safetensors::SafeTensors;
use std::collections::BTreeMap;
use std::path::Path;

/// Describes any safetensors or `.pt` file, to print: what kind it is, its metadata and its tensors,
/// and whether they match its checksum.
pub fn inspect(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    file::read(path)
        .and_then(|bytes| if pt::is_one(&bytes) { describe_pt(&bytes) } else { describe(&bytes) })
        .map_err(|cause| error!("cannot read {path:?}: {cause}"))
}

fn describe_pt(bytes: &[u8]) -> Result<String> {
    let tensors = pt::read(bytes)?.tensors;
    let rows = tensors.iter().map(|(name, it)| (&**name, format!("{:?}", it.dtype()), it.dims()));
    Ok(with_table(vec!["PyTorch file".into()], rows.collect(), bytes.len()))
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
    let rows = tensors.iter().map(|(name, it)| (&**name, it.dtype.to_string(), &it.shape[..]));
    Ok(with_table(lines, rows.collect(), bytes.len()))
}

/// `lines`, then each tensor's name, dtype and shape, then the totals.
fn with_table(mut lines: Vec<String>, rows: Vec<(&str, String, &[usize])>, bytes: usize) -> String {
    let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0).min(60);
    let mut numbers = 0;
    for (name, dtype, shape) in &rows {
        numbers += shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        lines.push(format!("{name:width$}  {dtype:4}  {shape:?}"));
    }
    lines.push(format!("{} tensors, {numbers} numbers, {bytes} bytes", rows.len()));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
