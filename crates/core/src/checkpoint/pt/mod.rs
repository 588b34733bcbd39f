//! The tensors in a file from `torch.save`: a zip archive of one pickle and the storages that it names.

mod storage;
mod unpickle;

use super::contents::{Contents, Found};
use super::stored::Reader;
use crate::Result;
use crate::internal::{ensure, error, printable};
use std::collections::HashSet;
use storage::{Archive, View};
use unpickle::{Holder, Id, Object, TOO_MANY};

const MAX_DEPTH: usize = 200;
const MAX_TENSORS: usize = 1 << 18;
/// Bounds the search, since an object is met once for each path to it. About a byte of memory is one.
const MAX_WORK: usize = 1 << 27;

/// Going by its first bytes. As the length of a safetensors header, they would be past the limit.
pub(super) fn is_one(first: &[u8]) -> Result<bool> {
    ensure!(
        !first.starts_with(b"\x80\x02\x8a\x0a"),
        "it has the format of PyTorch before 1.6; torch.load it and torch.save it again, with the default settings"
    );
    Ok(first.starts_with(b"PK\x03\x04"))
}

pub(super) fn read(file: &mut Reader) -> Result<Contents> {
    let mut archive = Archive::open(&mut *file.bytes)?;
    let pickle = archive.entry("data.pkl")?;
    let (objects, root) = unpickle::objects(&pickle)?;
    let tree = Tree(&objects);
    ensure!(
        tree.holder(root).is_some(),
        "it is not a tensor or a dictionary of them; save the model's state_dict()"
    );
    let (contents, within, seen) = Default::default();
    let mut search = Search { tree, archive, contents, within, seen, work: 0 };
    search.collect(root, "", 0).map(|()| search.contents)
}

struct Search<'a, 'file> {
    tree: Tree<'a>,
    archive: Archive<'file>,
    contents: Contents,
    /// The holders around the present one.
    within: Vec<Id>,
    /// The parts of other objects that have been looked through.
    seen: HashSet<Id>,
    work: usize,
}

impl Search<'_, '_> {
    /// Finds every tensor that dictionaries and lists lead to, whatever their class.
    fn collect(&mut self, id: Id, path: &str, parent: usize) -> Result<()> {
        let tree = self.tree;
        let Some(holder) = tree.holder(id).filter(|_| !self.within.contains(&id)) else {
            return Ok(());
        };
        self.work += 64 + path.len() + holder.items.len() + holder.pairs.len();
        ensure!(self.work <= MAX_WORK && self.contents.tensors.len() <= MAX_TENSORS, "{TOO_MANY}");
        ensure!(
            self.within.len() <= MAX_DEPTH,
            "it nests objects more than {MAX_DEPTH} deep; save the model's state_dict() by itself"
        );
        if let Some([class, _]) =
            holder.call.filter(|_| holder.items.is_empty() && holder.pairs.is_empty())
        {
            return self.instance(id, tree.class(class).unwrap_or_default(), path, parent);
        }
        let prefix = if self.within.is_empty() { String::new() } else { format!("{path}.") };
        self.within.push(id);
        let items = holder.items.iter().map(|&item| (None, item));
        let entries =
            items.chain(holder.pairs.iter().map(|&[key, value]| (Some(&tree.0[key]), value)));
        for (place, (key, value)) in
            entries.enumerate().filter(|(_, it)| tree.holder(it.1).is_some())
        {
            let path = match key {
                Some(Object::Text(text)) => format!("{prefix}{text}"),
                Some(Object::Int(number)) => format!("{prefix}{number}"),
                _ => format!("{prefix}{place}"),
            };
            self.work += path.len();
            self.collect(value, &path, prefix.len())?;
        }
        self.within.pop();
        Ok(())
    }

    /// A tensor, or an object that only Python could make.
    fn instance(
        &mut self,
        id: Id,
        (module, class): (&str, &str),
        path: &str,
        parent: usize,
    ) -> Result<()> {
        let name = if self.within.is_empty() { "tensor" } else { path };
        let kind = || printable(&format!("{module:.100}.{class:.100}"));
        let stored = if let Some(arguments) = self.tree.tensor_arguments(id) {
            let view = self
                .tree
                .view(arguments)
                .ok_or_else(|| damaged(format!("{name} has no layout")))?;
            self.work += view.storage.len() + view.dtype.len() + 16 * view.dims.len();
            let storage = self.archive.storage(view.storage)?;
            view.within(name, storage).map_err(|fault| fault.to_string())
        } else if module == "torch._utils" {
            Err(format!(
                "{name:?} is a sparse, quantized, meta or other special tensor ({}); save a plain one, as to_dense() or dequantize() gives",
                kind()
            ))
        } else {
            if self.contents.left_out.is_none() && self.holds_tensor(id) {
                let place = if self.within.is_empty() { "it".into() } else { format!("{path:?}") };
                self.contents.left_out = Some(format!(
                    "{place} is a whole pickled model or other object ({}), which only Python can rebuild; use torch.save(model.state_dict(), path)",
                    kind()
                ));
            }
            return Ok(());
        };
        ensure!(name.len() < 1000, "it has a key of over 1000 bytes; give it a shorter one");
        let twice = self.contents.tensors.contains_key(name);
        let stored = if twice {
            Err(format!("two of its tensors are named {name:?}; rename one"))
        } else {
            stored
        };
        self.contents.tensors.insert(name.to_owned(), Found { stored, parent });
        Ok(())
    }

    fn holds_tensor(&mut self, id: Id) -> bool {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            match &self.tree.0[id] {
                Object::Storage(_) | Object::Class("torch._utils", _) => return true,
                Object::Holder(it) if self.seen.insert(id) => {
                    let parts = it.call.iter().chain(&it.pairs).flatten().chain(&it.items);
                    waiting.extend(parts.chain(&it.attributes))
                }
                _ => {}
            }
        }
        false
    }
}

#[derive(Clone, Copy)]
struct Tree<'a>(&'a [Object<'a>]);

impl<'a> Tree<'a> {
    fn holder(self, id: Id) -> Option<&'a Holder> {
        if let Object::Holder(holder) = &self.0[id] { Some(holder) } else { None }
    }

    fn class(self, id: Id) -> Option<(&'a str, &'a str)> {
        if let Object::Class(module, name) = self.0[id] { Some((module, name)) } else { None }
    }

    /// The arguments from which PyTorch would rebuild it, if it is a dense tensor.
    fn tensor_arguments(self, id: Id) -> Option<&'a [Id]> {
        let mut call = self.holder(id)?.call?;
        // A parameter around a subclass around a tensor is as deep as it gets.
        for _ in 0..3 {
            call = match (self.class(call[0])?, &self.holder(call[1])?.items[..]) {
                (("torch._utils", "_rebuild_tensor_v2" | "_rebuild_tensor_v3"), all) => {
                    return Some(all);
                }
                (
                    ("torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state"),
                    &[data, ..],
                ) => self.holder(data)?.call?,
                (("torch._tensor", "_rebuild_from_type_v2"), &[function, _, arguments, ..]) => {
                    [function, arguments]
                }
                _ => return None,
            };
        }
        None
    }

    /// What `_rebuild_tensor_v2` or `_v3` would make of these arguments.
    fn view(self, arguments: &[Id]) -> Option<View<'a>> {
        let &[storage, offset, dims, strides, _, _, ref more @ ..] = arguments else { return None };
        let Object::Storage(storage) = self.0[storage] else { return None };
        let &[_, class, name, ..] = &self.holder(storage)?.items[..] else { return None };
        let Object::Text(storage) = self.0[name] else { return None };
        let count =
            |&id: &Id| if let Object::Int(it) = self.0[id] { it.try_into().ok() } else { None };
        let (dims, strides) = (&self.holder(dims)?.items, &self.holder(strides)?.items);
        // Sixty-four dimensions are the most that PyTorch's operations take.
        if dims.len() != strides.len() || dims.len() > 64 {
            return None;
        }
        Some(View {
            storage,
            // A newer dtype has an untyped storage, and is named after the other arguments.
            dtype: more.first().and_then(|&id| self.class(id)).or(self.class(class))?.1,
            offset: count(&offset)?,
            dims: dims.iter().map(count).collect::<Option<_>>()?,
            strides: strides.iter().map(count).collect::<Option<_>>()?,
            is_negated: more
                .last()
                .and_then(|&id| self.holder(id))
                .is_some_and(|it| !it.pairs.is_empty()),
        })
    }
}

fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    error!(
        "it is cut short, damaged, or neither a .pt nor a safetensors file ({}); save or copy it again",
        printable(&cause)
    )
}
