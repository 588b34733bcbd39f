//! Replacing a file so that its path always holds one whole version.

use crate::Result;
use crate::internal::error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes `bytes` beside `path`, flushes them to the disk, and renames them into place.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|cause| {
        error!(
            "cannot write {path:?}: {cause}; check that its folder exists, is writable and has room"
        )
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Resolving the path replaces what a link points to, and not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    let (Some(folder), true) = (path.parent(), old.as_ref().is_none_or(|old| old.is_file())) else {
        return Err(io::Error::other("it is not a regular file"));
    };
    // `File::create_new` gives the usual permissions, where a temporary file would be private.
    let mut file =
        tempfile::Builder::new().prefix(".tealight-").make_in(folder, |p| File::create_new(p))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The rename is durable once the folder is. Windows cannot open a folder, and does not need to.
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
