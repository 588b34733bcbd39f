//! Whether a model knows how sure it is, and whether its score is that for new rows.

use crate::{chance, csv, noise, noticed, parcels, predict, read, rmse, rows, toss, trained};
use tealight_core::Result;
use tealight_table::{Columns, Learner, Table};

#[test]
fn a_coin_is_not_predicted() -> Result<()> {
    let row =
        |i: usize| (0..6).map(|at| format!("{},", chance(i, at))).collect::<String>() + toss(i);
    let trained = trained(&rows("a,b,c,d,e,f,toss", 300, row), Columns::predicting("toss"))?;
    let new = predict(&trained.model, csv(&rows("a,b,c,d,e,f,toss", 1000, |i| row(300 + i))))?;
    let sure = new.iter().filter(|answer| answer.probabilities().iter().any(|&p| p > 0.65)).count();
    let loss = trained.model.validation().unwrap().measure("log loss").unwrap().value;
    assert!(sure < 10 && (loss - 2f64.ln()).abs() < 0.02, "{sure} sure answers, log loss {loss}");
    assert!(noticed(&trained.notices, "not clearly better than the baseline"));
    Ok(())
}

#[test]
fn the_score_is_that_on_new_rows_and_the_columns_are_ranked() -> Result<()> {
    let row = |i: usize| {
        let [a, b, c] = [0, 1, 2].map(|at| chance(i, at));
        format!("{a},{b},{c},{}", 30. * (b - 0.5).abs() + 4. * c + noise(i))
    };
    let trained = trained(&rows("a,b,c,y", 300, row), Columns::predicting("y"))?;
    let validation = trained.model.validation().unwrap();
    let (printed, new) =
        (&validation.measures[0], rmse(&trained.model, &rows("a,b,c,y", 2000, |i| row(300 + i)))?);
    assert!(
        new < 1.15 && (new - printed.value).abs() < 2.5 * printed.standard_error,
        "{new}, {printed:?}"
    );
    // A normal error's RMSE has a standard error of itself over √2n.
    assert!((printed.standard_error * 600f64.sqrt() / printed.value - 1.).abs() < 0.25);
    // A line cannot follow b, whose part has a variance of 18.75.
    assert!((printed.linear.unwrap() - 19.75f64.sqrt()).abs() < 0.4);
    assert!(validation.importances.iter().map(|(name, _)| name).eq(["b", "c", "a"]));
    assert!(trained.notices.is_empty(), "{:?}", trained.notices);

    let file = tempfile::NamedTempFile::new()?;
    trained.report(&file)?;
    let page = std::fs::read_to_string(&file)?;
    for (column, course) in [("b", "falls and then rises"), ("c", "rises")] {
        assert!(
            page.contains(&format!("<h3>{column}</h3>\n<p>The prediction {course} as it grows")),
            "{page}"
        );
    }
    Ok(())
}

#[test]
fn copies_of_a_row_are_held_out_together() -> Result<()> {
    let text = rows("a,b,y", 240, |i| {
        format!("{},{},{}", chance(i % 60, 0), chance(i % 60, 1), toss(i % 60))
    });
    let trained = trained(&text, Columns::predicting("y"))?;
    assert!(
        trained.score < 0.65 && noticed(&trained.notices, "180 of the 240 rows repeat"),
        "{trained}"
    );
    Ok(())
}

#[test]
fn so_are_the_rows_of_a_group() -> Result<()> {
    let text = rows("patient,a,b,y", 160, |i| {
        let [a, b] = [0, 1].map(|at| chance(i / 8, at) + chance(i, at + 2) / 200.);
        format!("p{},{a},{b},{}", i / 8, ["ill", "well"][i / 8 % 2])
    });
    let columns = || Columns::predicting("y");
    let (apart, together) =
        (trained(&text, columns().ignore("patient"))?, trained(&text, columns().group("patient"))?);
    assert!(apart.score > 0.9 && together.score < 0.75, "{apart}\n{together}");
    let auc = together.model.validation().unwrap().measure("AUC").unwrap();
    assert!((auc.value - 0.5).abs() < 3. * auc.standard_error, "{together}");
    assert!(together.model.inputs().eq(["a", "b"]));
    Ok(())
}

#[test]
fn a_column_that_gives_the_target_away_is_named() -> Result<()> {
    let refund = |i: usize| if toss(i) == "heads" { 5. + 20. * chance(i, 1) } else { 0. };
    let text =
        rows("size,refund,y", 100, |i| format!("{},{},{}", chance(i, 0), refund(i), toss(i)));
    tealight_core::manual_seed(0);
    let notices = |text: &str, target| {
        Result::<_>::Ok(read(text, target)?.train(Learner::Perceptron, |_| {})?.notices)
    };
    assert!(noticed(&notices(&text, "y")?, "\"refund\" alone gives the target away"));
    assert!(!noticed(&notices(&parcels(100), "service")?, "gives the target away"));
    Ok(())
}

#[test]
fn a_skewed_target_is_learned_as_its_logarithm() -> Result<()> {
    let text = rows("a,b,c,y", 150, |i| {
        let [a, b, c] = [0, 1, 2].map(|at| chance(i, at));
        format!("{a},{b},{c},{}", (2. * (a + b + c)).exp())
    });
    let trained = trained(&text, Columns::predicting("y"))?;
    let middle =
        trained.model.predict_row([("a", "0.5"), ("b", "0.5"), ("c", "0.5")])?.number().unwrap();
    assert!(
        trained.to_string().contains("logarithm") && (middle / 3f64.exp() - 1.).abs() < 0.02,
        "{middle}\n{trained}"
    );
    Ok(())
}

#[test]
fn the_weekday_and_the_time_of_day_are_inputs() -> Result<()> {
    // 1 January 2024 was a Monday.
    let row = |i: usize, month: usize| {
        let (day, hour) = (i % 28, (chance(i, 0) * 24.) as usize);
        let load = 50 * usize::from(day % 7 >= 5) + 30 * usize::from((9..17).contains(&hour));
        format!(
            "2024-{month:02}-{:02} {hour:02}:{:02},{}",
            day + 1,
            i % 60,
            load as f64 + 2. * noise(i)
        )
    };
    let trained = trained(&rows("when,load", 280, |i| row(i, 1)), Columns::predicting("load"))?;
    // So was 1 April.
    let later = rmse(&trained.model, &rows("when,load", 200, |i| row(280 + i, 4)))?;
    assert!(trained.score < 3. && later < 4., "{later}\n{trained}");
    Ok(())
}

#[test]
fn the_report_stands_alone_and_keeps_text_as_text() -> Result<()> {
    let text = parcels(40)
        .replace("kilos", "<script>")
        .replace("island", "<img src=x>")
        .replace("air", "</title>");
    let (trained, file) =
        (trained(&text, Columns::predicting("service"))?, tempfile::NamedTempFile::new()?);
    trained.report(&file)?;
    let page = std::fs::read_to_string(&file)?;
    for part in [
        "Calibration",
        "<circle",
        "Importance",
        "Effects",
        "&lt;script&gt;",
        "&lt;img src=x&gt;",
        &format!("{:.4}", trained.score),
    ] {
        assert!(page.contains(part), "{part} is not in: {page}");
    }
    assert!(!page.contains("<script") && !page.contains("<img") && !page.contains("http"));
    assert_eq!(page.matches("</title>").count(), 1);
    Ok(())
}

#[test]
fn hundreds_of_categories_are_all_kept() -> Result<()> {
    let text = rows("store,y", 600, |i| format!("shop {},{}", i % 300, toss(i % 300)));
    let model = crate::train(
        &Table::read(csv(&text), &Columns::predicting("y").categorical("store"))?,
        Learner::Perceptron,
    )?;
    let mut predictions = model.predict(csv(&text))?;
    assert!(predictions.by_ref().count() == 600 && predictions.warnings().is_empty());
    Ok(())
}
