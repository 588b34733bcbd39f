//! The files that a command writes. What would stop it is better found before the work than after.

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Links that lead further than this go round in a circle.
const MOST_LINKS: usize = 40;

/// Each of the `paths` can be written, and is neither the `data`, the `model` nor another of them.
pub fn check<'a>(
    data: &Path,
    model: Option<&Path>,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let is_stdin = data == Path::new("-");
    let mut taken = Vec::from_iter(data.canonicalize().ok().filter(|_| !is_stdin));
    taken.extend(model.and_then(|model| model.canonicalize().ok()));
    for path in paths {
        let resolved = destination(path)?;
        ensure!(
            !taken.contains(&resolved),
            "{path:?} is named twice and would be overwritten; choose another name"
        );
        let is_input = || Some(Handle::from_path(path).ok()? == Handle::stdin().ok()?);
        ensure!(
            !is_stdin || is_input() != Some(true),
            "{path:?} is also the standard input and would be overwritten; choose another name"
        );
        taken.push(resolved);
    }
    Ok(())
}

/// Where `path` leads, if a file can be put there.
fn destination(path: &Path) -> Result<PathBuf> {
    let unwritable = || format!("cannot write {path:?}");
    let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    ensure!(!path.is_dir() && !names_folder, "{path:?} is a folder; give a file's name");
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let links = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let whole = links.take(MOST_LINKS).last().unwrap_or_default();
    let folder = whole.parent().unwrap_or(&whole).canonicalize();
    let folder =
        folder.with_context(|| format!("cannot write {path:?}; create its folder first"))?;
    match fs::metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
        old => {
            let old = old.with_context(unwritable)?;
            ensure!(old.is_file(), "{path:?} is not a regular file; give another name");
            OpenOptions::new().write(true).open(path).with_context(unwritable)?;
        }
    }
    // This file has no name, so nothing can leave it behind.
    tempfile::tempfile_in(&folder)
        .with_context(|| format!("cannot write {path:?}; choose a folder that is writable"))?;
    Ok(path.canonicalize().unwrap_or_else(|_| folder.join(whole.file_name().unwrap_or_default())))
}

/// From here on a signal to end only sets a flag, so that it cannot strand a temporary file in
/// mid-save. Until now it has ended the process at once, with nothing written.
pub fn finish_whatever_comes() -> Result<()> {
    use signal_hook::consts;
    #[cfg(unix)]
    let signals = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
    #[cfg(not(unix))]
    let signals = [consts::SIGINT, consts::SIGTERM];
    for signal in signals {
        signal_hook::flag::register(signal, std::sync::Arc::default())?;
    }
    Ok(())
}
