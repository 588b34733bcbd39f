//! The sizes past which a table is refused. `docs/reliability.md` lists them for users.

pub const COLUMNS: usize = 10_000;
/// The different values in a categorical column.
pub const CATEGORIES: usize = 10_000;
pub const CLASSES: usize = 1_000;
pub const CELL_BYTES: usize = 1 << 20;
pub const ROW_BYTES: usize = 16 << 20;
/// Rows times columns in a table that is read whole.
pub const CELLS: usize = 1 << 28;
/// The network's inputs, after encoding.
pub const INPUTS: usize = 200_000;
