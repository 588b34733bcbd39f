//! Ross Wightman's `resnet18.a1_in1k`, trained on ImageNet and published under the Apache licence 2.0.

#[path = "../common/hub.rs"]
mod hub;

use anyhow::{Context, Result};
use std::path::PathBuf;

/// The first call fetches its 47 MB.
pub fn fetch() -> Result<PathBuf> {
    let folder = hub::fetch("timm/resnet18.a1_in1k", &["model.safetensors"]);
    Ok(folder
        .context("download the weights yourself, and name them with --weights")?
        .join("model.safetensors"))
}
