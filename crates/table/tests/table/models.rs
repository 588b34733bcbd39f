//! Training, predicting and scoring.

use crate::{csv, fails, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Learner, Model, Score};

#[test]
fn it_learns_a_rule_and_keeps_it_through_a_file() -> Result<()> {
    let (text, file) = (parcels(300), tempfile::NamedTempFile::new()?);
    let model = train(&read(&text, "service")?, Learner::Mlp)?;
    model.save(&file)?;
    let (loaded, together) = (Model::load(&file)?, predict(&model, csv(&text))?);
    assert_eq!(together.len(), 300);
    for (line, expected) in text.lines().skip(1).zip(&together) {
        let [kilos, region, service] = line.split(',').collect::<Vec<_>>()[..] else { panic!() };
        let alone = loaded.predict_row([("REGION", region), ("note", "?"), ("Kilos", kilos)])?;
        assert_eq!((&alone, alone.class()), (expected, Some(service)));
        assert!((alone.probabilities().iter().sum::<f32>() - 1.).abs() < 1e-5);
    }
    Ok(())
}

#[test]
fn regression_answers_in_the_targets_units_and_is_scored_by_the_formulas() -> Result<()> {
    let price = |i: usize| 1e6 + 500. * (i * 37 % 101) as f64;
    let text = rows("area,price", 300, |i| format!("{},{}", i * 37 % 101, price(i)));
    let model = train(&read(&text, "price")?, Learner::Mlp)?;
    let errors: Vec<_> = (0..)
        .zip(predict(&model, csv(&text))?)
        .map(|(i, p)| p.number().unwrap() - price(i))
        .collect();
    let mean = |f: &dyn Fn(usize) -> f64| (0..300).map(f).sum::<f64>() / 300.;
    let (squared, centre) = (mean(&|i| errors[i].powi(2)), mean(&price));
    let Score::Numbers { rmse, mae, r2, .. } = model.evaluate(csv(&text))?.score else { panic!() };
    assert!(
        (rmse - squared.sqrt()).abs() < 1e-6 && (mae - mean(&|i| errors[i].abs())).abs() < 1e-6
    );
    assert!((r2.unwrap() - (1. - squared / mean(&|i| (price(i) - centre).powi(2)))).abs() < 1e-9);
    assert!(r2.unwrap() > 0.99);
    Ok(())
}

#[test]
fn the_confusion_matrix_counts_actual_by_predicted() -> Result<()> {
    let model = train(&read(&parcels(300), "service")?, Learner::Perceptron)?;
    let text =
        "kilos,region,service\n1,north,air\n1,north,road\n2,south,road\n99,north,road\n9,north,\n";
    let evaluation = model.evaluate(csv(text))?;
    let Score::Classes { accuracy, confusion, .. } = evaluation.score else { panic!() };
    assert_eq!((evaluation.rows, accuracy, confusion), (4, 0.5, vec![vec![1, 0], vec![2, 1]]));
    Ok(())
}

#[test]
fn two_classes_are_scored_by_the_formulas() -> Result<()> {
    let is_ill = |i: usize| i * 37 % 101 + i * 11 % 60 > 105;
    let text = rows("dose,state", 120, |i| {
        format!("{}.{i},{}", i * 37 % 101, ["well", "ill"][usize::from(is_ill(i))])
    });
    let model = train(&read(&text, "state")?, Learner::Mlp)?;
    assert_eq!(model.positive_class(), Some("ill"));
    let given: Vec<_> =
        predict(&model, csv(&text))?.iter().map(|p| f64::from(p.probabilities()[0])).collect();
    let of = |ill: bool| Vec::from_iter((0..120).filter(|&i| is_ill(i) == ill).map(|i| given[i]));
    let (ill, well) = (of(true), of(false));
    let surprise =
        -ill.iter().map(|p| p.ln()).chain(well.iter().map(|p| (1. - p).ln())).sum::<f64>() / 120.;
    let in_order = ill.iter().map(|a| well.iter().filter(|b| a > b).count()).sum::<usize>() as f64;

    let model = model.threshold(0.2)?;
    let [found, alarms] = [&ill, &well].map(|all| all.iter().filter(|&&p| p >= 0.2).count() as f64);
    let Score::Classes { log_loss, auc, precision, recall, .. } = model.evaluate(csv(&text))?.score
    else {
        panic!()
    };
    assert!((log_loss.unwrap() - surprise).abs() < 1e-5);
    assert!((auc.unwrap() - in_order / (ill.len() * well.len()) as f64).abs() < 1e-3);
    assert_eq!(
        (precision, recall),
        (Some(found / (found + alarms)), Some(found / ill.len() as f64))
    );
    assert!(ill.iter().chain(&well).any(|p| (0.2..0.5).contains(p)), "the threshold moves a row");
    fails(model.threshold(1.5), &["threshold", "1.5"]);
    Ok(())
}
