//! On WebAssembly nothing can be printed, so the runner is told what is running and why it failed.
#![allow(unsafe_code)]

use std::panic::{Location, set_hook};
use tealight_kernels::Level;

#[link(wasm_import_module = "runner")]
unsafe extern "C" {
    fn report(text: *const u8, len: usize);
}

pub fn announce(level: Level, test: &Location) {
    set_hook(Box::new(|panic| tell(&panic.to_string())));
    tell(&format!("{} at {test}", level.name()));
}

fn tell(text: &str) {
    // SAFETY: the runner only reads the text, before it returns.
    unsafe { report(text.as_ptr(), text.len()) }
}
