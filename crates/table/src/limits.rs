//! The sizes past which a table is refused. `docs/table-models.md` lists them for users.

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

/// What a gzip file or a workbook may unpack to.
const UNPACKED_BYTES: u64 = 1 << 30;
/// Real tables pack to a tenth or so. This stops a small file long before the limit above.
const UNPACKED_TIMES: u64 = 200;
/// Below this size, any packing is harmless.
const FREELY_UNPACKED_BYTES: u64 = 32 << 20;

/// The most bytes that these `packed` ones may become.
pub fn unpacked(packed: u64) -> u64 {
    packed.saturating_mul(UNPACKED_TIMES).clamp(FREELY_UNPACKED_BYTES, UNPACKED_BYTES)
}

pub fn unpacked_too_far() -> String {
    format!(
        "it unpacks past the limit of {UNPACKED_BYTES} bytes, or of {UNPACKED_TIMES} times its size; give it as plain CSV"
    )
}
