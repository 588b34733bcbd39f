//! libFuzzer's way in. `scripts/fuzz` builds and starts it.

#![no_main]

#[expect(dead_code, reason = "the fault runs use the rest")]
mod targets;

use anyhow::{Error, Result};
use clap::ValueEnum;
use std::sync::LazyLock;
use std::{env, fs, path::Path};
use targets::{Subject, Target};

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| start().expect("cannot start fuzzing"));

fn start() -> Result<Subject> {
    let target = Target::from_str(&env::var("FUZZ_TARGET")?, false).map_err(Error::msg)?;
    let (subject, corpus) = (Subject::new(target)?, env::var("FUZZ_CORPUS")?);
    for (number, seed) in subject.seeds()?.iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed)?;
    }
    Ok(subject)
}

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&SUBJECT), |input: &[u8]| {
    SUBJECT.attempt(input).ok();
});
