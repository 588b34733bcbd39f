//! Ross Wightman's `resnet18.a1_in1k`, trained on ImageNet and published under the Apache licence 2.0.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::process::Command;

const URL: &str = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors";

/// The file in `~/.cache/tealight`. The first call fetches its 47 MB with curl.
pub fn fetch() -> Result<PathBuf> {
    let remedy = || format!("cannot fetch {URL}; download it yourself, and name it with --weights");
    let folder = std::env::home_dir().with_context(remedy)?.join(".cache/tealight");
    let path = folder.join("resnet18.a1_in1k.safetensors");
    if !path.exists() {
        eprintln!("fetching {URL}");
        std::fs::create_dir_all(&folder).with_context(remedy)?;
        // A download that breaks off must not be taken for the weights next time.
        let partial =
            tempfile::NamedTempFile::new_in(&folder).with_context(remedy)?.into_temp_path();
        let curl = Command::new("curl")
            .args(["--fail", "--location", "--progress-bar", URL, "--output"])
            .arg(&partial)
            .status();
        ensure!(curl.with_context(remedy)?.success(), remedy());
        partial.persist(&path)?;
    }
    Ok(path)
}
