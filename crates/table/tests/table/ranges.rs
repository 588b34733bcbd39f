//! The range around a number, and its floor.

use crate::{chance, csv, fails, noise, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Learner, Model};

#[test]
fn a_range_holds_its_share_and_is_wider_where_the_errors_are() -> Result<()> {
    // The noise is five times as large by the coast, which the prediction itself does not show.
    let y = |i: usize| 20. * chance(i, 0) + [1., 5.][i % 2] * noise(i);
    let row = |i: usize| format!("{},{},{}", chance(i, 0), ["inland", "coast"][i % 2], y(i));
    let file = tempfile::NamedTempFile::new()?;
    train(&read(&rows("x,place,y", 400, row), "y")?, Learner::Mlp)?.save(&file)?;
    for share in [0.5, 0.9] {
        let new = predict(
            &Model::load(&file)?.range(share)?,
            csv(&rows("x,place,y", 2000, |i| row(400 + i))),
        )?;
        let [inland, coast] = [0, 1].map(|place| {
            let ranges = (400..)
                .zip(&new)
                .skip(place)
                .step_by(2)
                .map(|(i, one)| (one.range().unwrap(), y(i)));
            let held = ranges.clone().filter(|((low, high), y)| (low..=high).contains(&y)).count()
                as f64
                / 1e3;
            // Two and a half standard errors of a share of the 200 rows that it was learned from.
            assert!(
                (held - share).abs() < 2.5 * (share * (1. - share) / 200.).sqrt(),
                "{held} for {share}"
            );
            ranges.map(|((low, high), _)| high - low).sum::<f64>()
        });
        assert!((3.5..6.).contains(&(coast / inland)), "{coast} and {inland}");
    }
    fails(Model::load(&file)?.range(90.), &["90", "between 0 and 1"]);
    fails(Model::load(&file)?.range(0.999), &["0.999", "0.995 or less"]);
    fails(train(&read(&parcels(20), "service")?, Learner::Perceptron)?.range(0.9), &["a class"]);
    Ok(())
}

#[test]
fn no_answer_is_negative_unless_a_target_was() -> Result<()> {
    let lowest = |first: f64| {
        let text = rows("x,y", 40, |i| format!("{i},{}", first + i as f64));
        let answer =
            train(&read(&text, "y")?, Learner::Mlp)?.range(0.8)?.predict_row([("x", "-20")])?;
        Result::<_>::Ok([answer.number().unwrap(), answer.range().unwrap().0])
    };
    assert_eq!(lowest(0.5)?, [0.; 2]);
    assert!(lowest(-0.5)?.iter().all(|&value| value < -0.5));
    Ok(())
}
