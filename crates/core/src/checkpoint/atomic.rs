//! Replacing a file so that its path always holds one whole version.
//!
//! The new version goes into a temporary file, which the save keeps locked. A lock ends with its
//! process, so a temporary file without one is from a save that was killed, and the next removes it.

use crate::Result;
use crate::internal::error;
use same_file::Handle;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// How many temporary names each save clears. Trying them needs no right to list the folder.
const CLEARED: usize = 64;

/// Writes `bytes` beside `path`, flushes them to the disk, and renames them into place.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|cause| {
        error!(
            "cannot write {path:?}: {cause}; check that its folder exists and has room, and that you may write to both"
        )
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = existing(path)?;
    let path = behind_links(std::path::absolute(path)?);
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    let (mut file, temporary) = claim(folder)?;
    let written = fill(&mut file, old, bytes);
    // Machines that share a folder do not always share its locks.
    if !is_at(&file, &temporary) {
        return Err(io::Error::other("its temporary file was removed during the save"));
    }
    written.and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| {
        fs::remove_file(&temporary).ok();
    })?;
    // The save has happened. Flushing the folder hastens it to the disk, but not all can be opened.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(())
}

/// The file that is there now, if any. A rename would not ask whether we may write to it.
fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() => File::options().write(true).open(path).map(|_| Some(old)),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Where an ordinary write would land, even if no file is there yet. `existing` has refused a loop.
fn behind_links(mut path: PathBuf) -> PathBuf {
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    path
}

/// A new temporary file in `folder`, locked.
fn claim(folder: &Path) -> io::Result<(File, PathBuf)> {
    let names = (0..u16::MAX).map(|number| folder.join(format!(".tealight-{number}.tmp")));
    names.clone().take(CLEARED).for_each(|name| remove_if_abandoned(&name));
    for name in names {
        let file = match File::create_new(&name) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => continue,
            created => created?,
        };
        // Where there are no locks nothing is cleared either, so the save is safe without one.
        file.lock().ok();
        // Another save may have cleared it before the lock was ours.
        if is_at(&file, &name) {
            return Ok((file, name));
        }
    }
    Err(io::Error::other("every name for a temporary file is taken"))
}

fn remove_if_abandoned(name: &Path) {
    if fs::symlink_metadata(name).is_ok_and(|found| found.is_file())
        && let Ok(file) = File::options().write(true).open(name)
        && file.try_lock().is_ok()
        && is_at(&file, name)
    {
        fs::remove_file(name).ok();
    }
}

fn is_at(file: &File, name: &Path) -> bool {
    let named = File::options().write(true).open(name).and_then(Handle::from_file);
    let held = file.try_clone().and_then(Handle::from_file);
    matches!((named, held), (Ok(named), Ok(held)) if named == held)
}

fn fill(file: &mut File, old: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    if let Some(old) = old {
        // An ordinary write keeps the group and the owner. We do as far as the system lets us.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&*file, None, Some(old.gid())).ok();
            fchown(&*file, Some(old.uid()), None).ok();
        }
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()
}
