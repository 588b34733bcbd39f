//! Files: resuming a run, and looking inside any safetensors file.
//!
//! Weights alone are saved by [`Module::save`](crate::Module::save).

pub(crate) mod atomic;
pub(crate) mod file;
mod inspect;
mod resume;

pub use inspect::inspect;
pub use resume::Resume;
