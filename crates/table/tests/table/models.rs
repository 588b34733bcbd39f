//! Training, predicting and scoring.

use crate::{csv, parcels, predict, read, rows, train};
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
fn unseen_categories_and_missing_cells_are_counted() -> Result<()> {
    let model = train(&read(&parcels(60), "service")?, Learner::Mlp)?;
    let mut predictions = model.predict(csv("region,kilos\nwest,99\nisland,NA\neast,98\n"))?;
    let classes: Vec<_> = predictions.by_ref().map(|p| p.unwrap().to_string()).collect();
    assert_eq!(classes, ["road"; 3]);
    assert_eq!(
        predictions.warnings(),
        ["1 missing cell(s), in \"kilos\"", "2 cell(s) with an unseen category, in \"region\""]
    );
    Ok(())
}

#[test]
fn a_class_of_one_row_still_trains() -> Result<()> {
    let model = train(&read(&(parcels(30) + "3,north,sea\n"), "service")?, Learner::Mlp)?;
    assert_eq!(model.classes(), ["air", "road", "sea"]);
    Ok(())
}

#[test]
fn predictions_come_before_the_input_ends() -> Result<()> {
    struct Endless;
    impl std::io::Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&b"99,north\n"[..]).read(buffer)
        }
    }
    let model = train(&read(&parcels(60), "service")?, Learner::Perceptron)?;
    let endless =
        tealight_table::Csv::from_reader(std::io::Read::chain(&b"kilos,region\n"[..], Endless));
    assert_eq!(model.predict(endless)?.nth(1000).unwrap()?.class(), Some("road"));
    Ok(())
}

#[test]
fn held_out_rows_that_are_also_training_rows_get_a_notice() -> Result<()> {
    let notices = |row: &dyn Fn(usize) -> (usize, usize)| -> Result<Vec<String>> {
        // Each row has its own id, which is left out, and a missing depth matches another.
        let text = rows("id,depth,site,kind", 200, |i| {
            let ((depth, site), kind) = (row(i), ["clay", "sand"][i % 2]);
            let depth = if depth == 0 { String::new() } else { format!("{}.5", depth * 37 % 211) };
            format!("{},{depth},site {site},{kind}", i + 1)
        });
        tealight_core::manual_seed(0);
        Ok(read(&text, "kind")?.train(Learner::Perceptron, |_| {})?.notices)
    };
    // Twenty copies of each row, and 15% of 200 are held out.
    let told = notices(&|i| (i % 10, i % 5))?;
    assert!(told.len() == 1 && told[0].starts_with("30 of the 30 held-out rows"), "{told:?}");

    let none: [&str; 0] = [];
    assert_eq!(notices(&|i| (i, i % 5))?, none, "only the number tells rows apart");
    assert_eq!(notices(&|i| (i % 20, i / 20))?, none, "the category tells them apart");
    assert_eq!(notices(&|i| (i / 2, i / 2 % 5))?, none, "the target tells them apart");
    assert_eq!(notices(&|i| (i.max(3), 0))?, none, "two rows have a copy");
    Ok(())
}
