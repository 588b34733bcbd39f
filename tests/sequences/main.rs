//! Recurrent layers, attention and what goes with them.
//!
//! `TEALIGHT_TEST_DEVICE=cuda` or `metal`, with that feature, runs the recorded cases on a GPU.

mod bad_input;
mod bert;
mod case;
#[allow(dead_code, reason = "the parity tests use the rest")]
#[path = "../parity/device.rs"]
mod device;
mod distilgpt2;
mod pretrained;
mod properties;
mod sweep;

use device::{assert_within, numbers};
use std::ffi::OsStr;
use std::process::Command;
use std::sync::Mutex;
use tealight::prelude::*;
use tealight_kernels::Level;

/// The level and the threads belong to the process, so tests that set them take turns.
static TURN: Mutex<()> = Mutex::new(());

fn at_every_level(mut test: impl FnMut() -> Result<()>) -> Result<()> {
    let _turn = TURN.lock();
    for level in Level::available() {
        for threads in [1, 3] {
            println!("{level:?} on {threads} threads");
            tealight_kernels::set_level(level);
            tealight::set_num_threads(threads);
            test()?;
        }
    }
    Ok(())
}

/// Equal but for the rounding of sums, whose terms are as large as the largest number.
#[track_caller]
fn assert_close(what: &str, own: &Tensor, expected: &Tensor) {
    let largest = numbers(expected).iter().fold(1., |largest, x| x.abs().max(largest));
    assert!(largest.is_finite() && !numbers(own).iter().any(|x| x.is_nan()), "{what}");
    let share = if own.dtype() == DType::F64 { 1e-11 } else { 2e-5 };
    assert_within(what, own, expected, 0., share * largest)
}

/// A sum in which each number of each output has a weight of its own.
fn probe(outputs: &[Tensor]) -> Result<Tensor> {
    let weighted = outputs.iter().map(|y| {
        let weights = Tensor::arange(0., y.elem_count() as f64, y.device())?.cos()?;
        (y * weights.to_dtype(y.dtype())?.reshape(y.shape()))?.sum_all()
    });
    weighted.reduce(|sum, term| sum? + term).unwrap()
}

fn python(script: &str, arguments: &[&OsStr]) {
    let script = format!("{}/tests/sequences/{script}", env!("CARGO_MANIFEST_DIR"));
    let status = Command::new("python").arg(script).args(arguments).status();
    assert!(
        status.is_ok_and(|it| it.success()),
        "Python failed; is the folder that scripts/python-env prints on PATH?"
    );
}
