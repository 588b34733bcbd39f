//! Fetches published models for the examples.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::process::Command;

/// The folder in `~/.cache/tealight` that has these `files` of `model`. curl fetches those that it lacks.
pub fn fetch(model: &str, files: &[&str]) -> Result<PathBuf> {
    let home = std::env::home_dir().context("there is no home folder to keep a model in")?;
    let folder = home.join(".cache/tealight").join(model);
    for file in files.iter().filter(|file| !folder.join(file).exists()) {
        let url = format!("https://huggingface.co/{model}/resolve/main/{file}");
        let fault = || format!("cannot fetch {url} into {folder:?} with curl");
        eprintln!("fetching {url}");
        std::fs::create_dir_all(&folder).with_context(fault)?;
        // A download that breaks off must not be taken for the file next time.
        let partial =
            tempfile::NamedTempFile::new_in(&folder).with_context(fault)?.into_temp_path();
        let curl = Command::new("curl")
            .args(["--fail", "--location", "--progress-bar", &url, "--output"])
            .arg(&partial)
            .status();
        ensure!(curl.with_context(fault)?.success(), fault());
        partial.persist(folder.join(file))?;
    }
    Ok(folder)
}
