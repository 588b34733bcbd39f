//! The sizes past which the page refuses. `docs/playground.md` lists them for users.

pub const POINTS: usize = 20_000;
/// As many as the page has shapes for.
pub const CLASSES: usize = 8;
pub const LAYERS: usize = 8;
pub const UNITS: usize = 64;
