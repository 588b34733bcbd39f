//! Describing a file of tensors.

use super::index::{Input, header};
use super::pt;
use super::stamp::{KEY, Stamp};
use super::stored::Reader;
use crate::Result;
use crate::internal::{error, printable};
use std::collections::BTreeMap;
use std::path::Path;

/// Describes any safetensors or `.pt` file, to print: what kind it is, its metadata and its tensors,
/// and whether they match its checksum.
pub fn inspect(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let description = Input::Path(path).reader().and_then(describe);
    description.map_err(|cause| error!("cannot read {path:?}: {cause}"))
}

fn describe_pt(mut file: Reader) -> Result<String> {
    let contents = pt::read(&mut file)?;
    contents.check_has_any()?;
    let (mut faults, mut rows) = (Vec::from_iter(&contents.left_out), Vec::new());
    for (name, found) in &contents.tensors {
        match &found.stored {
            Ok(it) => rows.push((&**name, format!("{:?}", it.dtype), &it.dims[..])),
            Err(fault) => faults.push(fault),
        }
    }
    let warnings = faults.iter().map(|fault| format!("warning: {fault}"));
    Ok(with_table(["PyTorch file".into()].into_iter().chain(warnings).collect(), rows, file.len))
}

fn describe(mut file: Reader) -> Result<String> {
    let Some((header, start)) = header(&mut file)? else { return describe_pt(file) };
    let mut lines = Vec::new();
    for (key, value) in header.metadata().iter().flatten().collect::<BTreeMap<_, _>>() {
        match Stamp::parse(value) {
            Ok(stamp) if key == KEY => {
                let (kind, version) = (&stamp.kind, stamp.format_version);
                lines.push(format!("tealight {kind} file, format version {version}"));
                lines.extend(
                    stamp
                        .verify(&header, start, &mut file)
                        .err()
                        .map(|fault| format!("warning: {fault}")),
                );
            }
            _ => lines.push(format!("{key}: {value}")),
        }
    }
    let tensors: BTreeMap<_, _> = header.tensors().into_iter().collect();
    let rows = tensors.iter().map(|(name, it)| (&**name, it.dtype.to_string(), &it.shape[..]));
    Ok(with_table(lines, rows.collect(), file.len))
}

/// `lines`, then each tensor's name, dtype and shape, then the totals.
fn with_table(mut lines: Vec<String>, rows: Vec<(&str, String, &[usize])>, bytes: u64) -> String {
    let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0).min(60);
    let mut numbers = 0;
    for (name, dtype, shape) in &rows {
        numbers += shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        lines.push(format!("{name:width$}  {dtype:4}  {shape:?}"));
    }
    lines.push(format!("{} tensors, {numbers} numbers, {bytes} bytes", rows.len()));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
