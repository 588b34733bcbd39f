//! The tensors in a file from `torch.save`: a zip archive of one pickle and the storages that it names.
//!
//! Candle's unpickler turns the pickle into a tree, and runs none of it. The tensors are found and
//! read here, since Candle's own search passes over some and refuses others.

mod storage;
mod unpickle;

use crate::candle::pickle::Object;
use crate::internal::{bail, ensure, error, printable};
use crate::{Result, StateDict};
use std::collections::BTreeMap;
use storage::Archive;

const ZIP: &[u8] = b"PK\x03\x04";
/// How a file began before PyTorch 1.6.
const LEGACY: &[u8] = b"\x80\x02\x8a\x0a";

pub(super) struct Contents {
    /// Every tensor, by its dotted path.
    pub tensors: StateDict,
    /// The entries of the outermost dictionary that are themselves state dicts.
    pub nested: BTreeMap<String, StateDict>,
}

/// As a safetensors header's length, either beginning would be past the limit.
pub(super) fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(LEGACY)
}

pub(super) fn read(bytes: &[u8]) -> Result<Contents> {
    ensure!(
        !bytes.starts_with(LEGACY),
        "it has the format of PyTorch before 1.6; torch.load it and torch.save it again, with the default settings"
    );
    let mut archive = Archive::open(bytes)?;
    let root = unpickle::tree(archive.entry("data.pkl")?)?;
    let mut tensors = StateDict::new();
    collect(&root, "", &mut archive, &mut tensors)?;

    let mut nested = BTreeMap::<_, StateDict>::new();
    for (key, _) in entries(&root).into_iter().filter(|(_, value)| is_state_dict(value)) {
        let prefix = format!("{key}.");
        let within = tensors
            .range(prefix.clone()..)
            .map_while(|(name, it)| Some((name.strip_prefix(&prefix)?.to_owned(), it.clone())));
        nested.insert(key, within.collect());
    }
    // A state dict can have a second one, such as its moving average, among its own entries.
    if nested.values().any(|within| within.keys().all(|name| tensors.contains_key(name))) {
        nested.insert("the outermost".into(), tensors.clone());
    }
    Ok(Contents { tensors, nested })
}

/// Reads every tensor in `object`. Numbers, text and objects that hold no tensor are passed by.
fn collect(object: &Object, path: &str, archive: &mut Archive, into: &mut StateDict) -> Result<()> {
    if let Some(arguments) = tensor_arguments(object) {
        let name = if path.is_empty() { "tensor" } else { path };
        let earlier = into.insert(name.to_owned(), archive.tensor(name, arguments)?);
        ensure!(earlier.is_none(), "two of its tensors are named {name:?}; rename one");
    } else if let Object::Dict(_) | Object::List(_) | Object::Tuple(_) = object {
        ensure!(path.len() < 1000, "it has a key of over 1000 bytes; give it a shorter one");
        for (key, value) in entries(object) {
            let path = if path.is_empty() { key } else { format!("{path}.{key}") };
            collect(value, &path, archive, into)?;
        }
    } else if path.is_empty() || holds_tensor(object) {
        let place = if path.is_empty() { "it".into() } else { format!("{path:?}") };
        let Some((module, class)) = class_of(object) else {
            bail!("{place} is not a tensor or a dictionary of them; save the model's state_dict()")
        };
        let kind = printable(&format!("{module}.{class}"));
        ensure!(
            module != "torch._utils",
            "{place} is a sparse, quantized, meta or other special tensor ({kind}); save a plain one, as to_dense() or dequantize() gives"
        );
        bail!(
            "{place} is a whole pickled model or other object ({kind}), which only Python can rebuild; use torch.save(model.state_dict(), path)"
        )
    }
    Ok(())
}

/// What a dictionary, list or tuple holds, by key or by position.
fn entries(object: &Object) -> Vec<(String, &Object)> {
    let name = |key: &Object| match key {
        Object::Unicode(text) => text.clone(),
        Object::Int(number) => number.to_string(),
        Object::Long(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    match object {
        Object::Dict(pairs) => pairs.iter().map(|(key, value)| (name(key), value)).collect(),
        Object::List(items) | Object::Tuple(items) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
        }
        _ => Vec::new(),
    }
}

/// Candle files a state dict's `_metadata` attribute among its entries.
fn is_state_dict(object: &Object) -> bool {
    let own = Vec::from_iter(entries(object).into_iter().filter(|(key, _)| key != "_metadata"));
    matches!(object, Object::Dict(_))
        && !own.is_empty()
        && own.iter().all(|(_, value)| tensor_arguments(value).is_some())
}

/// The arguments from which PyTorch would rebuild `object`, if it is a dense tensor.
fn tensor_arguments(object: &Object) -> Option<&[Object]> {
    let Object::Reduce { callable, args } = object else { return None };
    call_arguments(callable, args)
}

fn call_arguments<'a>(function: &Object, arguments: &'a Object) -> Option<&'a [Object]> {
    let Object::Tuple(arguments) = arguments else { return None };
    match (class_of(function)?, &arguments[..]) {
        (("torch._utils", "_rebuild_tensor_v2" | "_rebuild_tensor_v3"), _) => Some(arguments),
        (("torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state"), [data, ..]) => {
            tensor_arguments(data)
        }
        (("torch._tensor", "_rebuild_from_type_v2"), [function, _, arguments, ..]) => {
            call_arguments(function, arguments)
        }
        _ => None,
    }
}

/// The module and the name of the class or function that makes `object`.
fn class_of(object: &Object) -> Option<(&str, &str)> {
    match object {
        Object::Class { module_name, class_name } => Some((module_name, class_name)),
        Object::Reduce { callable, .. } | Object::Build { callable, .. } => class_of(callable),
        _ => None,
    }
}

fn holds_tensor(object: &Object) -> bool {
    matches!(object, Object::PersistentLoad(_))
        || class_of(object).is_some_and(|(module, _)| module == "torch._utils")
        || unpickle::parts(object).any(holds_tensor)
}

fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    error!(
        "it is cut short, damaged, or neither a .pt nor a safetensors file ({}); save or copy it again",
        printable(&cause)
    )
}
