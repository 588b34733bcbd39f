//! The learning rule update by update, with a picture of the line moving.
//!
//!     cargo run --example learning_rule [FILE.svg]

use anyhow::Context;
use tealight::data::toy;
use tealight::perceptron::{Perceptron, Training, Update, mistake_bound};
use tealight::plot::{Figure, Scatter};

fn main() -> anyhow::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("learning_rule.svg".into());
    tealight::manual_seed(1);
    let (x, y) = toy::blobs(24, &[[-0.6, 1.4], [1.4, 0.6]], 0.45)?;

    let mut updates = Vec::new();
    let report =
        Perceptron::zeros(2)?.trace(&x, &y, &Training::default(), |update| updates.push(update))?;

    let mut figure = Figure::new(3);
    for (index, update) in updates.iter().enumerate() {
        let (Update { epoch, row, should_fire, .. }, line) = (update, update.hyperplane()?);
        let change = if *should_fire { "add" } else { "subtract" };
        println!("epoch {epoch}: row {row:2} is wrong, so {change:8} it: {line:.3}");

        let mut picture =
            Scatter::new(&format!("Update {}: {change} row {row}", index + 1), &x, &y)?;
        if index > 0 {
            picture = picture.line("before", &updates[index - 1].hyperplane()?)?;
        }
        figure = figure.panel(picture.ring("mistake", *row)?.hyperplane(&line)?);
    }
    figure.save(&path)?;

    let bound = mistake_bound(&x, &y)?.context("these points are not separable")?;
    println!(
        "{} mistakes; the convergence theorem allows (R/γ)² = ({:.2}/{:.2})² = {:.0}",
        report.mistakes,
        bound.radius,
        bound.margin,
        bound.mistakes.floor()
    );
    println!("wrote {path}");
    Ok(())
}
