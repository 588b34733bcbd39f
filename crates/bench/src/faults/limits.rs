//! Input past each limit is refused at once, by a process with little memory and time.

use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

/// 512 MiB of address space, and 20 seconds of processor time, which an unoptimised build needs.
const CAPPED: &str = r#"ulimit -v 524288 -t 20 && exec "$0" "$@""#;

pub fn run() -> Result<()> {
    let (folder, tool) = (tempfile::tempdir()?, tealight_bench::command_line_tool()?);
    let input = folder.path().join("input");
    let refuses = |what: &str, phrase: &str, program: &Path, arguments: &[&str]| {
        let mut capped = Command::new("bash");
        capped.args(["-c", CAPPED]).arg(program).args(arguments).current_dir(&folder);
        let (start, output) = (Instant::now(), capped.env("RUST_BACKTRACE", "0").output()?);
        let message = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.code() == Some(1) && message.contains(phrase),
            "{what}: {}, and {phrase:?} is not in: {message}",
            output.status
        );
        println!("{what}: refused in {:.0?}\n  {}", start.elapsed(), message.trim());
        Ok(())
    };

    let table = |rows: usize, row: &dyn Fn(usize) -> String| {
        (0..rows).fold("x,y\n".to_owned(), |text, i| text + &row(i) + "\n")
    };
    let names: String = (0..1_000_000).map(|i| format!("c{i},")).collect();
    for (what, phrase, text) in [
        ("a million columns", "limit of 10000 columns", names + "y\n"),
        (
            "20,000 categories",
            "limit of 10000",
            table(60_000, &|i| format!("k{},{}", i / 3, i % 2)),
        ),
        ("2,000 classes", "limit of 1000", table(6_000, &|i| format!("{},k{}", i % 7, i / 3))),
        ("a cell of 8 MiB", "limit of 1048576 bytes", table(1, &|_| "a".repeat(8 << 20) + ",1")),
        (
            "a quote open for 64 MiB",
            "limit of 16777216 bytes",
            table(1, &|_| "\"".to_owned() + &"a,1\n".repeat(16 << 20)),
        ),
    ] {
        fs::write(&input, text)?;
        refuses(what, phrase, &tool, &["train", "input", "--target", "y", "--out", "model"])?;
    }

    let file = |header: &str| [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
    let design = r#"{"format_version":1,"kind":"table model","details":{"columns":["x","y"],"numbered":false,"target":1,"inputs":[[0,{"one_hot":["a"]}]],"outputs":{"classes":["a","b"]},"probabilities":true,"hidden":[16000,16000],"networks":1000000}}"#;
    for (what, phrase, bytes) in [
        ("metadata of 1 TiB", "limit of 33554432", (1u64 << 40).to_le_bytes().to_vec()),
        (
            "a tensor of 4 TiB",
            "cut short",
            file(
                r#"{"w":{"dtype":"F32","shape":[1048576,1048576],"data_offsets":[0,4398046511104]}}"#,
            ),
        ),
        (
            "a million large networks",
            "does not fit its tensors",
            file(&format!(r#"{{"__metadata__":{{"tealight":{design:?}}}}}"#)),
        ),
    ] {
        fs::write(&input, bytes)?;
        refuses(what, phrase, &tool, &["predict", "input", "input"])?;
    }

    let layer = ["layer", "1000000", "1000000"];
    refuses("a layer of 10¹² weights", "limit of 4294967295", &std::env::current_exe()?, &layer)
}
