//! What a file's columns hold, and what each is for.

pub(crate) mod cells;
mod frame;
mod infer;
mod roles;
pub(crate) mod table;
pub(crate) mod target;
pub(crate) mod values;

pub use frame::Frame;
pub use roles::{Columns, Task};
pub use table::Table;
