//! Exported files in two runtimes, and each kind of refusal.

#[path = "../../../../tests/operations/cases.rs"]
mod cases;
#[path = "../../../../tests/parity/device.rs"]
#[allow(dead_code, reason = "the cases need only a part of it")]
mod device;
#[path = "../../../../tests/operations/everyday.rs"]
mod everyday;
#[path = "../../../../tests/operations/functional.rs"]
mod functional;
mod helper;
mod layers;
mod models;
mod refusals;
mod runtimes;
mod sizes;
