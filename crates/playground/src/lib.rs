//! The mathematics behind the playground. The page sends a [`Session`] requests in JSON, and draws
//! the answers. `web/src/protocol.ts` has the same types for the other side.

#[cfg(target_arch = "wasm32")]
mod bindings;
mod cloud;
mod export;
mod file;
mod limits;
mod network;
mod rule;
mod scene;
mod session;
mod setup;
mod toys;
mod verdict;

pub use file::open;
pub use session::Session;
