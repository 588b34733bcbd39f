//! The printed summary of a module.

use super::visitor::{Contents, Entry, Role};
use crate::internal::{Identity, printable};
use crate::{Module, Shape};
use std::collections::HashSet;
use std::fmt;

/// `{:?}` for a container whose layers need not have it.
pub(crate) fn debug(module: &impl Module, f: &mut fmt::Formatter) -> fmt::Result {
    let layers = Contents::outlined(module).1.layers;
    write!(f, "{} ", layers[0])?;
    let mut map = f.debug_map();
    for layer in layers.iter().filter(|layer| layer.parent == Some(0)) {
        map.entry(&format_args!("{}", layer.path), &format_args!("{layer}"));
    }
    map.finish()
}

/// A row for each layer and each tensor. A layer takes the first of `outputs` that is its own.
pub(super) fn table(
    module: &(impl Module + ?Sized),
    mut outputs: Vec<(Identity, Shape)>,
) -> String {
    let (contents, outline) = Contents::outlined(module);
    let last = if outputs.is_empty() { "" } else { "output" };
    let mut rows = vec![["name", "layer or shape", "count", last].map(String::from)];
    let (mut layers, mut seen) = (outline.layers.iter().peekable(), HashSet::new());
    let (mut total, mut trainable) = (0, 0);
    for (place, entry) in contents.tensors.into_iter().map(Some).chain([None]).enumerate() {
        while let Some(layer) = layers.next_if(|layer| layer.tensors <= place) {
            let own = outputs.iter().position(|(identity, _)| *identity == layer.identity);
            let output = own.map(|own| format!("{:?}", outputs.remove(own).1.dims()));
            rows.push([
                layer.path.clone(),
                layer.to_string(),
                String::new(),
                output.unwrap_or_default(),
            ]);
        }
        let Some(Entry { name, tensor, role }) = entry.filter(|it| seen.insert(it.tensor.id()))
        else {
            continue;
        };
        let count = tensor.elem_count();
        let note = match role {
            Role::Buffer => "buffer",
            Role::UnsavedBuffer => "unsaved buffer",
            Role::Parameter if tensor.is_frozen() => "frozen",
            Role::Parameter => "",
        };
        total += if role == Role::Parameter { count } else { 0 };
        trainable += if note.is_empty() { count } else { 0 };
        rows.push([name, format!("  {:?}", tensor.dims()), count.to_string(), note.into()]);
    }
    let rows = Vec::from_iter(rows.iter().map(|row| row.each_ref().map(|cell| printable(cell))));
    let [a, b, c] = [0, 1, 2]
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |[name, shape, count, note]: &[String; 4]| {
        let pad = |text: &str, width: usize| " ".repeat(width - text.chars().count());
        format!("{name}{}  {shape}{}  {count:>c$}  {note}", pad(name, a), pad(shape, b))
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect::<String>()
        + &format!("{total} parameters, {trainable} trainable")
}
