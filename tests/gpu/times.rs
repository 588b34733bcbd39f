//! Prints how long a step takes on the CPU and on `TEALIGHT_TEST_DEVICE`. `scripts/check-gpu` runs it.

#[path = "../parity/device.rs"]
#[allow(dead_code, reason = "the parity tests use the rest")]
mod device;
mod steps;

use std::time::{Duration, Instant};
use tealight::prelude::*;

/// The median of the steps in three seconds, after one that compiles the kernels. A step ends by reading
/// its loss, so it has waited for the device.
fn milliseconds(mut step: steps::Step) -> Result<f64> {
    step()?;
    let mut times = Vec::new();
    while times.iter().sum::<Duration>() < Duration::from_secs(3) {
        let start = Instant::now();
        step()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    let all = [steps::char_gpt, steps::fashion_cnn, steps::lstm, steps::encoder];
    println!("ms a step    {:>9} {:>9}", "CPU", "device");
    for (name, step) in ["char_gpt", "fashion_cnn", "lstm", "encoder"].into_iter().zip(all) {
        let (cpu, gpu) =
            (milliseconds(step(&Device::Cpu)?)?, milliseconds(step(&device::DEVICE)?)?);
        println!("{name:12} {cpu:9.2} {gpu:9.2}");
    }
    Ok(())
}
