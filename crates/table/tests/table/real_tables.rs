//! The defaults' scores. `crates/bench/peers/table_scores.py` has the larger comparison.

use crate::{csv, read, train};
use indexmap::IndexSet;
use tealight_core::Result;
use tealight_table::{Columns, Learner, Score, Table};

fn text(name: &str) -> String {
    let path = format!("{}/../../../shared/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).expect(&path)
}

/// With repeated rows dropped and every fourth held out, the log loss or RMSE is near the printed
/// one, and no more than a twentieth above the `peer`'s.
fn holds_its_own(name: &str, target: &str, peer: f64) -> Result<()> {
    let text = text(name);
    let lines: IndexSet<_> = text.split_inclusive('\n').collect();
    let [training, test]: [String; 2] = [false, true].map(|held_out| {
        let chosen = lines.iter().enumerate().filter(|(i, _)| *i == 0 || (i % 4 == 0) == held_out);
        chosen.map(|(_, line)| *line).collect()
    });
    let model = train(&read(&training, target)?, Learner::Mlp)?;
    let (Score::Classes { log_loss: Some(loss), .. } | Score::Numbers { rmse: loss, .. }) =
        model.evaluate(csv(&test))?.score
    else {
        panic!("{model}")
    };
    // With a third as many test rows, the difference has twice the printed standard error.
    let printed = &model.validation().unwrap().measures[0];
    assert!((loss - printed.value).abs() < 4. * printed.standard_error, "{loss}, {printed:?}");
    assert!(loss <= 1.05 * peer, "{loss}");
    Ok(())
}

/// The peer is scikit-learn's `LogisticRegression`.
#[test]
#[ignore = "needs the real tables"]
fn german_credit() -> Result<()> {
    holds_its_own("german-credit", "default", 0.4959)
}

/// The peer is scikit-learn's `HistGradientBoostingRegressor`.
#[test]
#[ignore = "needs the real tables"]
fn red_wine() -> Result<()> {
    holds_its_own("winequality-red", "quality", 0.6373)
}

#[test]
#[ignore = "needs the real tables"]
fn adult() -> Result<()> {
    let table = Table::read(csv(&text("adult-train")).no_header(), &Columns::predicting("15"))?;
    let test = text("adult-test").replace("K.", "K");
    let score = train(&table, Learner::Mlp)?.evaluate(csv(&test))?.score;
    assert!(matches!(score, Score::Classes { accuracy: 0.869.., .. }), "{score:?}");
    Ok(())
}
