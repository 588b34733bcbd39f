//! Predicts from a model that `tealight train` saved, as a service would.
//!
//!     cargo run --example predict_row MODEL.safetensors COLUMN=VALUE..

use anyhow::Context;
use tealight::table::Model;

const USAGE: &str = "give a model file, and then each of its columns as COLUMN=VALUE";

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (path, cells) = arguments.split_first().context(USAGE)?;
    let row: Option<Vec<_>> = cells.iter().map(|cell| cell.split_once('=')).collect();

    let model = Model::load(path)?;
    let prediction = model.predict_row(row.context(USAGE)?)?;
    println!("{prediction}");
    for (class, probability) in model.classes().iter().zip(prediction.probabilities()) {
        println!("  {probability:.4} {class:?}");
    }
    Ok(())
}
