//! Whatever happens during a save, the path holds a whole file.

use anyhow::{Context, Result, ensure};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, Uid, geteuid, kill_process};
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tealight::prelude::*;

/// Two models of 4 MB each, so that a save lasts long enough to be hit.
fn versions() -> Result<[nn::Linear; 2]> {
    tealight::manual_seed(0);
    Ok([nn::Linear::new(1000, 1000)?, nn::Linear::new(1000, 1000)?])
}

/// How many files there are besides the one that is saved.
fn others(folder: impl AsRef<Path>) -> Result<usize> {
    Ok(fs::read_dir(folder)?.count() - 1)
}

pub fn save_forever(path: &Path) -> Result<()> {
    let versions = versions()?;
    println!();
    Ok(versions.iter().cycle().try_for_each(|version| version.save(path))?)
}

pub fn kill(times: usize) -> Result<()> {
    let (folder, mut rng) = (tempfile::tempdir()?, ChaCha8Rng::seed_from_u64(0));
    let path = folder.path().join("model.safetensors");
    let mut whole = Vec::new();
    for version in versions()? {
        version.save(&path)?;
        whole.push(fs::read(&path)?);
    }
    let (mut found, mut with_leftover) = ([0; 2], 0);
    for _ in 0..times {
        let mut saver = Command::new(std::env::current_exe()?);
        let mut saver = saver.arg("save-forever").arg(&path).stdout(Stdio::piped()).spawn()?;
        saver.stdout.take().context("the saver has no output")?.read_exact(&mut [0])?;
        std::thread::sleep(Duration::from_micros(rng.random_range(0..60_000)));
        saver.kill()?;
        ensure!(saver.wait()?.code().is_none(), "the saver stopped by itself");
        let bytes = fs::read(&path)?;
        found[whole.iter().position(|version| *version == bytes).context("the file is torn")?] += 1;
        let left = others(&folder)?;
        ensure!(left <= 1, "{left} temporary files have piled up");
        with_leftover += left;
    }
    versions()?[0].save(&path)?;
    ensure!(others(&folder)? == 0, "a temporary file outlived the next save");
    println!(
        "{times} kills: the two versions were found whole {found:?} times, and beside one temporary file {with_leftover} times"
    );
    Ok(())
}

pub fn interrupt(times: usize) -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, tempfile::NamedTempFile::new()?);
    let path = folder.path().join("model.safetensors");
    fs::write(&data, crate::sample_table(40))?;
    let mut train = Command::new(tealight_bench::command_line_tool()?);
    train.arg("train").arg(data.path()).args(["--target", "class", "--model", "perceptron"]);
    train.arg("--out").arg(&path).stdout(Stdio::null()).stderr(Stdio::null());
    // A run this short spends much of its time saving, which is when an interruption could do harm.
    let start = Instant::now();
    ensure!(train.status()?.success(), "training failed without an interruption");
    let (duration, new) = (start.elapsed(), fs::read(&path)?);
    let mut finished = 0;
    for time in 0..times {
        fs::write(&path, "the old model")?;
        let mut child = train.spawn()?;
        std::thread::sleep(duration.mul_f64(1.2 * time as f64 / times as f64));
        kill_process(Pid::from_child(&child), [Signal::INT, Signal::TERM, Signal::HUP][time % 3])?;
        child.wait()?;
        let bytes = fs::read(&path)?;
        ensure!(bytes == new || bytes == b"the old model", "the model is torn");
        ensure!(others(&folder)? == 0, "a partial file was left beside the model");
        finished += usize::from(bytes == new);
    }
    println!(
        "{times} interruptions: {} kept the old file, {finished} left the new one",
        times - finished
    );
    Ok(())
}

/// Saves once, calls `spoil`, and checks that a second save fails and leaves all as it was.
fn refused(folder: &Path, spoil: impl FnOnce() -> Result<()>) -> Result<()> {
    let (path, [old, new]) = (folder.join("model.safetensors"), versions()?);
    old.save(&path)?;
    let before = fs::read(&path)?;
    spoil()?;
    let error = new.save(&path).err().context("the save succeeded")?;
    ensure!(fs::read(&path)? == before, "the old file changed");
    ensure!(others(folder)? == 0, "a partial file was left");
    println!("the old file is whole, after: {error}");
    Ok(())
}

pub fn full_disk() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let script = r#"mount -t tmpfs -o size=6m none "$1" && exec "$0" fill-disk "$1""#;
    let mut child = Command::new("unshare");
    child.args(["-rm", "sh", "-c", script]).arg(std::env::current_exe()?).arg(folder.path());
    ensure!(child.status()?.success(), "the run on a small file system failed");
    Ok(())
}

/// `folder` has room for one model and a half.
pub fn fill_disk(folder: &Path) -> Result<()> {
    refused(folder, || Ok(()))
}

pub fn read_only() -> Result<()> {
    // Permissions do not bind the superuser.
    if geteuid().is_root() {
        rustix::thread::set_thread_uid(Uid::from_raw(65534))?;
    }
    let scratch = tempfile::tempdir()?;
    let (folder, path) = (scratch.path(), &scratch.path().join("model.safetensors"));
    let set_mode = |of: &Path, mode| Ok(fs::set_permissions(of, fs::Permissions::from_mode(mode))?);
    refused(folder, || set_mode(folder, 0o555)).and(set_mode(folder, 0o755))?;
    refused(folder, || set_mode(path, 0o444)).and(set_mode(path, 0o600))?;

    fs::write(folder.join(".tealight-0.tmp"), "what a killed save left")?;
    set_mode(folder, 0o300)?;
    ensure!(fs::read_dir(folder).is_err(), "permissions do not bind this process");
    let [_, new] = versions()?;
    let saved = new.save(path);
    set_mode(folder, 0o755)?;
    saved.context("a save failed in a folder that cannot be listed")?;
    ensure!(fs::read(path)? == new.to_bytes()?, "the new file is not there");
    ensure!(fs::metadata(path)?.permissions().mode() & 0o777 == 0o600, "its permissions changed");
    ensure!(others(folder)? == 0, "a temporary file was left");
    println!("in a folder that cannot be listed, the save succeeds and leaves nothing else");
    Ok(())
}
