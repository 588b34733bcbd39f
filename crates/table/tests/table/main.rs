//! From CSV text to predictions, through the public names.

mod bad_input;
mod cells;
mod columns;
mod files;
mod layouts;
mod misreads;
mod models;
mod predictions;
mod published;
mod questions;
mod ranges;
mod real_tables;
mod recipe;
mod spellings;

use std::hash::{DefaultHasher, Hash, Hasher};
use tealight_core::Result;
use tealight_table::{Columns, Csv, Learner, Model, Prediction, Score, Table, Trained};

fn csv(text: &(impl AsRef<[u8]> + ?Sized)) -> Csv<'_> {
    Csv::from_reader(text.as_ref())
}

fn rows(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).fold(format!("{header}\n"), |text, i| text + &row(i) + "\n")
}

/// Parcels of over 50 kg go by road, and so do all that are for the island.
fn parcels(count: usize) -> String {
    rows("kilos,region,service", count, |i| {
        let (kilos, region) = (i * 37 % 101, ["north", "south", "island"][i % 3]);
        let service = if kilos >= 50 || region == "island" { "road" } else { "air" };
        format!("{kilos}.25,{region},{service}")
    })
}

fn read(text: &str, target: &str) -> Result<Table> {
    Table::read(csv(text), &Columns::predicting(target))
}

fn train(table: &Table, learner: Learner) -> Result<Model> {
    tealight_core::manual_seed(0);
    Ok(table.train(learner, |_| {})?.model)
}

fn predict(model: &Model, csv: Csv) -> Result<Vec<Prediction>> {
    model.predict(csv)?.collect()
}

/// A number from 0 to 1 that is the same for the same row and column.
fn chance(row: usize, column: usize) -> f64 {
    let mut hasher = DefaultHasher::new();
    (row, column).hash(&mut hasher);
    (hasher.finish() % 10_000) as f64 / 1e4
}

/// Noise with a deviation of 1.
fn noise(row: usize) -> f64 {
    2. * ((90..93).map(|column| chance(row, column)).sum::<f64>() - 1.5)
}

fn toss(row: usize) -> &'static str {
    if chance(row, 99) < 0.5 { "heads" } else { "tails" }
}

fn trained(text: &str, columns: Columns) -> Result<Trained> {
    tealight_core::manual_seed(0);
    Table::read(csv(text), &columns)?.train(Learner::Mlp, |_| {})
}

fn rmse(model: &Model, text: &str) -> Result<f64> {
    let Score::Numbers { rmse, .. } = model.evaluate(csv(text))?.score else { panic!() };
    Ok(rmse)
}

/// The error is one line, with each of the phrases.
#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    assert!(!message.contains('\n'), "{message}");
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

fn noticed(lines: &[String], phrase: &str) -> bool {
    lines.iter().any(|line| line.contains(phrase))
}
