//! Every tensor operation against what `record.py` recorded from PyTorch, and against its own plain form.
//!
//! `TEALIGHT_TEST_DEVICE=cuda` or `metal`, with that feature, runs the recorded cases on a GPU.

mod cases;
mod compositions;
#[path = "../parity/device.rs"]
mod device;
mod distributions;
mod everyday;
mod functional;
mod helper;
mod meanings;
mod training;
mod values;
mod versus;
