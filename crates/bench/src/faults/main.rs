//! The fault runs, which need Linux. `docs/reliability.md` describes each.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod checksum;
mod limits;
mod memory;
#[cfg(target_os = "linux")]
mod saving;
mod targets;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use targets::sample_table;

/// Puts tealight through a fault, prints the counts, and fails on any panic, hang or lost file.
#[derive(Parser)]
enum Run {
    /// Kill a process while it saves
    Kill {
        #[arg(default_value_t = 200)]
        times: usize,
    },
    /// Send SIGINT, SIGTERM and SIGHUP to `tealight train`
    Interrupt {
        #[arg(default_value_t = 200)]
        times: usize,
    },
    /// Save to a full file system, which is mounted in a user namespace
    FullDisk,
    /// Save as an ordinary user, to files and folders with rights taken away
    ReadOnly,
    /// Give input past each limit, under a cap on memory and time
    Limits,
    /// Watch the memory over a long run
    Memory {
        #[arg(default_value_t = 1_000_000)]
        steps: usize,
    },
    /// Check that the input which each fuzz target starts from is accepted
    Seeds,
    /// Flip each bit of a table model's file in turn
    Flips,
    /// Time a large load with its checksum and without
    Checksum,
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
        Run::Seeds => targets::check_seeds(),
        Run::Flips => checksum::flips(),
        Run::Checksum => checksum::cost(),
        Run::SaveForever { path } => saving::save_forever(&path),
        Run::FillDisk { folder } => saving::fill_disk(&folder),
        Run::Layer { inputs, outputs } => Ok(tealight::nn::Linear::new(inputs, outputs).map(drop)?),
    }
}
