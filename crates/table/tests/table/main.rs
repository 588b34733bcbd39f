//! From CSV text to predictions, through the public names.

mod bad_input;
mod cells;
mod columns;
mod files;
mod models;
mod predictions;
mod real_tables;
mod recipe;
mod spellings;

use tealight_core::Result;
use tealight_table::{Columns, Csv, Learner, Model, Prediction, Table};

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
