//! Files: resuming a run, loose tensors, and looking inside any safetensors or `.pt` file.
//!
//! A module's weights are saved by [`Module::save`](crate::Module::save).

pub(crate) mod atomic;
mod contents;
mod dtypes;
pub(crate) mod file;
pub(crate) mod index;
mod inspect;
mod loose;
mod pt;
mod resume;
mod stamp;
mod stored;
pub(crate) mod weights;

pub use inspect::inspect;
pub use loose::{load_tensors, save_tensors, tensors_from_bytes, tensors_to_bytes};
pub use resume::Resume;
