//! What the checksum catches in a table model, and what it adds to a large load.

use crate::targets::{pack, sample_model, sample_table, unpack};
use anyhow::{Result, ensure};
use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::time::{Duration, Instant};
use tealight::table::{Csv, Model};
use tealight::{checkpoint, mlp::Mlp, prelude::*};

const ROUNDS: usize = 7;

/// The other kinds of file are small enough for `cargo test` to do the same.
pub fn flips() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, rows) = (folder.path().join("model"), sample_table(12));
    sample_model()?.save(&path)?;
    let answers = |model: Model| -> Result<_> {
        let mut text = model.to_string().into_bytes();
        model.predict(Csv::from_reader(rows.as_bytes()))?.write_csv(&mut text)?;
        Ok(text)
    };
    let (whole, expected) = (fs::read(&path)?, answers(Model::load(&path)?)?);
    let mut file = fs::File::options().write(true).open(&path)?;
    let mut harmless = 0;
    for (at, byte) in (0..).zip(&whole) {
        let mut put = |byte| file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(&[byte]));
        for bit in 0..8 {
            put(byte ^ 1 << bit)?;
            if let Ok(model) = Model::load(&path) {
                ensure!(answers(model)? == expected, "bit {bit} of byte {at} changed an answer");
                harmless += 1;
            }
        }
        put(*byte)?;
    }
    let refused = 8 * whole.len() - harmless;
    println!("{refused} flipped bits were refused, and {harmless} changed no answer");
    Ok(())
}

pub fn cost() -> Result<()> {
    let (folder, net) = (tempfile::tempdir()?, Mlp::new(&[2048; 9], nn::Activation::Relu)?);
    let files = ["with", "without"].map(|name| folder.path().join(name));
    let bytes = net.to_bytes()?;
    fs::write(&files[0], &bytes)?;
    fs::write(&files[1], pack(&unpack(&bytes)?))?;
    // The files are in the page cache, so no disk hides the cost.
    let compare = |what: &str, load: &dyn Fn(&std::path::Path) -> tealight::Result<()>| {
        let mut best = [Duration::MAX; 2];
        for turn in 0..2 * ROUNDS {
            let start = Instant::now();
            load(&files[turn % 2])?;
            best[turn % 2] = best[turn % 2].min(start.elapsed());
        }
        let ([with, without], mib) = (best, bytes.len() >> 20);
        let added = 100. * (with.div_duration_f64(without) - 1.);
        println!(
            "{what}, {mib} MiB: {with:.0?} with a checksum, {without:.0?} without: {added:+.0}%"
        );
        Ok(())
    };
    compare("load_tensors", &|path| checkpoint::load_tensors(path).map(drop))?;
    compare("Module::load", &|path| net.load(path))
}
