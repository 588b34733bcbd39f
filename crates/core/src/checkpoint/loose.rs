//! Tensors by name, without a module around them.

use super::file::Checkpoint;
use crate::internal::ensure;
use crate::module::state::KIND;
use crate::{Result, StateDict, Tensor};
use std::borrow::Borrow;
use std::path::Path;

/// Saves a map or a list of names and tensors, atomically, as a file of weights.
///
/// ```
/// # use tealight_core::{checkpoint, randn};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data.safetensors");
/// let (x, y) = (randn((10, 3))?, randn(10)?);
/// checkpoint::save_tensors([("x", &x), ("y", &y)], &path)?;
/// assert_eq!(checkpoint::load_tensors(&path)?["x"].dims(), [10, 3]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn save_tensors(
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    path: impl AsRef<Path>,
) -> Result<()> {
    Checkpoint::write(path.as_ref(), KIND, &by_name(tensors)?, &())
}

/// The tensors of any safetensors file, or of a `.pt` file from `torch.save`, on the CPU.
///
/// In a `.pt` file, dictionaries and lists within others give dotted names, such as `model.0.weight`.
/// Other Python objects are passed by, with any tensors that they hold.
/// Types that a tensor cannot have are widened: `bool` to `u8`, `i8` to `i16` and `u16` to `u32`.
pub fn load_tensors(path: impl AsRef<Path>) -> Result<StateDict> {
    Checkpoint::open(path.as_ref(), |file| Ok(file.tensors))
}

/// The bytes of the file that [`save_tensors`] writes, for where there is no file system.
pub fn tensors_to_bytes(
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
) -> Result<Vec<u8>> {
    Checkpoint::to_bytes(KIND, &by_name(tensors)?, &())
}

/// [`load_tensors`], from a file's bytes.
pub fn tensors_from_bytes(bytes: &[u8]) -> Result<StateDict> {
    Checkpoint::from_bytes(bytes, |file| Ok(file.tensors))
}

fn by_name(
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
) -> Result<StateDict> {
    let mut named = StateDict::new();
    for (name, tensor) in tensors {
        let name = name.as_ref();
        let earlier = named.insert(name.to_owned(), tensor.borrow().clone());
        ensure!(earlier.is_none(), "two tensors are named {name:?}; rename one");
    }
    Ok(named)
}
