//! What a file's columns hold, and what each is for.

mod cells;
pub(crate) mod doubts;
mod frame;
mod infer;
mod quantities;
mod roles;
mod scale;
pub(crate) mod splits;
mod table;
pub(crate) mod target;
pub(crate) mod values;

pub use frame::Frame;
pub use roles::{Columns, Task};
pub use table::Table;
