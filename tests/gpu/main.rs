//! What is particular to a GPU. `scripts/check-gpu` runs it, with `TEALIGHT_TEST_DEVICE` set.

mod against_the_cpu;
#[path = "../parity/device.rs"]
#[allow(dead_code, reason = "the parity tests use the rest")]
mod device;
mod steps;
mod traffic;
mod training;

use tealight::prelude::*;

fn gpu() -> &'static Device {
    assert!(!device::DEVICE.is_cpu(), "set TEALIGHT_TEST_DEVICE to cuda or metal");
    &device::DEVICE
}

/// The error's text has the phrase.
#[track_caller]
fn fails<T>(result: Result<T>, phrase: &str) {
    let message = result.err().expect("this should fail").to_string();
    assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
}
