//! The defaults' scores, as the mean over three seeds.

use crate::{csv, read};
use std::collections::HashSet;
use tealight_core::Result;
use tealight_table::{Columns, Learner, Score, Table};

fn text(name: &str) -> String {
    let path = format!("{}/../../../shared/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).expect(&path)
}

/// The training rows, and every fifth row.
fn split(name: &str) -> [String; 2] {
    let text = text(name);
    [false, true].map(|held_out| {
        let lines = text.split_inclusive('\n').enumerate();
        lines.filter(|(i, _)| *i == 0 || (i % 5 == 0) == held_out).map(|(_, line)| line).collect()
    })
}

fn mean_score(table: &Table, test: &str) -> Result<f64> {
    let score = |seed| {
        tealight_core::manual_seed(seed);
        match table.train(Learner::Mlp, |_| {})?.model.evaluate(csv(test))?.score {
            Score::Classes { accuracy: score, .. } | Score::Numbers { rmse: score, .. } => {
                Ok(score)
            }
            other => panic!("{other:?}"),
        }
    };
    let mean = (0..3).map(score).sum::<Result<f64>>()? / 3.;
    println!("mean score {mean:.4}");
    Ok(mean)
}

#[test]
#[ignore = "needs the real tables"]
fn adult() -> Result<()> {
    let table = Table::read(csv(&text("adult-train")).no_header(), &Columns::predicting("15"))?;
    assert!(mean_score(&table, &text("adult-test").replace("K.", "K"))? >= 0.869);
    Ok(())
}

#[test]
#[ignore = "needs the real tables"]
fn red_wine() -> Result<()> {
    let [training, test] = split("winequality-red");
    assert!(mean_score(&read(&training, "quality")?, &test)? <= 0.635);
    Ok(())
}

/// The file repeats rows, and a model that only remembered them would score well on those.
#[test]
#[ignore = "needs the real tables"]
fn red_wine_that_training_never_saw() -> Result<()> {
    /// scikit-learn's `LinearRegression`, on the same rows.
    const LINEAR_RMSE: f64 = 0.730;
    let [training, test] = split("winequality-red");
    let seen: HashSet<_> = training.lines().skip(1).collect();
    let unseen: Vec<_> = test.lines().filter(|line| !seen.contains(line)).collect();
    assert_eq!(unseen.len(), 1 + 232);
    assert!(mean_score(&read(&training, "quality")?, &unseen.join("\n"))? <= 1.05 * LINEAR_RMSE);
    Ok(())
}

#[test]
#[ignore = "needs the real tables"]
fn penguins() -> Result<()> {
    let [training, test] = split("penguins");
    assert!(mean_score(&read(&training, "species")?, &test)? >= 0.97);
    Ok(())
}
