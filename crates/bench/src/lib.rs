//! What the benchmark and the fault runs share.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The repository's root.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A figure in MiB from Linux's account of a process: `VmHWM` for its peak, `VmRSS` for now.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.)
}

/// Builds the `tealight` command in this program's own profile, and returns its path.
pub fn command_line_tool() -> Result<PathBuf> {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--bins", "--profile", profile]).current_dir(root());
    ensure!(cargo.status().context("cannot run cargo")?.success(), "cannot build the command");
    Ok(std::env::current_exe()?.with_file_name("tealight"))
}
