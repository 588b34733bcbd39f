//! The fault runs, which need Linux. `docs/reliability.md` gives their latest counts.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod fuzz;
mod limits;
mod memory;
mod mutate;
#[cfg(target_os = "linux")]
mod saving;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

/// Puts tealight through a fault, prints the counts, and fails on any panic, hang or lost file.
#[derive(Parser)]
enum Run {
    /// Kill a process while it saves
    Kill {
        #[arg(default_value_t = 200)]
        times: usize,
    },
    /// Press Ctrl-C during `tealight train`
    Interrupt {
        #[arg(default_value_t = 200)]
        times: usize,
    },
    /// Save to a full file system, which is mounted in a user namespace
    FullDisk,
    /// Save to a folder that cannot be written
    ReadOnly,
    /// Give input past each limit, under a cap on memory and time
    Limits,
    /// Watch the memory over a long run
    Memory {
        #[arg(default_value_t = 1_000_000)]
        steps: usize,
    },
    /// Feed mutated input to a parser
    Fuzz {
        target: fuzz::Target,
        #[arg(default_value_t = 600)]
        seconds: u64,
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    #[command(hide = true)]
    SaveForever { path: PathBuf },
    #[command(hide = true)]
    FillDisk { folder: PathBuf },
    #[command(hide = true)]
    Layer { inputs: usize, outputs: usize },
}

fn main() -> Result<()> {
    #[cfg(not(target_os = "linux"))]
    anyhow::bail!("the fault runs need Linux");
    #[cfg(target_os = "linux")]
    match Run::parse() {
        Run::Kill { times } => saving::kill(times),
        Run::Interrupt { times } => saving::interrupt(times),
        Run::FullDisk => saving::full_disk(),
        Run::ReadOnly => saving::read_only(),
        Run::Limits => limits::run(),
        Run::Memory { steps } => memory::run(steps),
        Run::Fuzz { target, seconds, seed } => fuzz::run(target, seconds, seed),
        Run::SaveForever { path } => saving::save_forever(&path),
        Run::FillDisk { folder } => saving::fill_disk(&folder),
        Run::Layer { inputs, outputs } => Ok(tealight::nn::Linear::new(inputs, outputs).map(drop)?),
    }
}

/// A small table with numbers, dates and categories, whose target is `class`.
fn sample_table(rows: usize) -> String {
    let row = |i: usize| {
        let (colour, class) = (["red", "green", "blue"][i % 3], ["no", "yes"][i * 37 % 101 / 51]);
        format!("{}.5,2024-03-{:02},{colour},{class}\n", i * 37 % 101, i % 28 + 1)
    };
    ["size,day,colour,class\n".to_owned()].into_iter().chain((0..rows).map(row)).collect()
}
