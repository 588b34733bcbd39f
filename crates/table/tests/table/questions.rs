//! Scores for later rows and for new customers.

use crate::{chance, csv, noise, predict, rmse, rows, toss, trained};
use tealight_core::Result;
use tealight_table::{Columns, Model};

/// Each customer has one age, one income and one answer, which follows from neither.
fn customers(name: &str, id: fn(usize) -> String) -> String {
    rows(&format!("{name},age,income,basket,y"), 160, |i| {
        format!(
            "{},{},{},{},{}",
            id(i / 4),
            chance(i / 4, 0),
            chance(i / 4, 1),
            chance(i, 2),
            toss(i / 4)
        )
    })
}

/// The level jumps by 50 for the last fifth of the days, which are out of order.
fn days() -> String {
    rows("day,shop,x,y", 100, |i| {
        let day = i * 37 % 100;
        let y = noise(i) + if day < 80 { 0. } else { 50. };
        format!(
            "2024-{:02}-{:02},{},{},{y}",
            1 + day / 25,
            1 + day % 25,
            ["a", "b", "c", "d"][day % 4],
            chance(i, 0)
        )
    })
}

#[test]
fn a_score_that_holds_only_for_known_customers_says_so() -> Result<()> {
    let run = trained(&customers("buyer", |i| format!("C{i:04}")), Columns::predicting("y"))?;
    let shift = &run.model.validation().unwrap().shifts[0];
    assert!(
        run.score > 0.9 && shift.measures.last().unwrap().value < 0.7 && shift.rows == 160,
        "{run}"
    );
    assert!(run.to_string().contains("\non a new \"buyer\" accuracy 0."), "{run}");

    let file = tempfile::NamedTempFile::new()?;
    run.report(&file)?;
    assert!(std::fs::read_to_string(&file)?.contains("Scores on a new &quot;buyer&quot;"));
    run.model.save(&file)?;
    assert!(Model::load(&file)?.to_string().ends_with(&run.to_string()));
    Ok(())
}

#[test]
fn the_column_need_not_be_an_input_or_have_a_telling_name() -> Result<()> {
    let text = customers("k", |i| (i * 7).to_string());
    let run = trained(&text, Columns::predicting("y").ignore("k").categorical("age"))?;
    assert!(run.to_string().contains("\non a new \"k\""), "{run}");
    Ok(())
}

#[test]
fn nothing_is_added_where_later_rows_and_new_customers_do_as_well() -> Result<()> {
    let text = rows("day,customer,x,y", 120, |i| {
        format!(
            "2024-03-{:02},C{},{},{}",
            1 + i / 12,
            i % 17,
            chance(i, 0),
            9. * chance(i, 0) + noise(i)
        )
    });
    let run = trained(&text, Columns::predicting("y"))?;
    assert!(run.to_string().lines().last().unwrap().starts_with("validation RMSE"), "{run}");
    Ok(())
}

#[test]
fn a_time_changes_the_score_and_not_the_forecast() -> Result<()> {
    let (text, columns) = (days(), Columns::predicting("y"));
    let (plain, timed) = (trained(&text, columns.clone())?, trained(&text, columns.time("day"))?);
    let later = &plain.model.validation().unwrap().shifts[0];
    assert!(plain.score < 15. && later.measures[0].value > 40. && later.rows == 20, "{plain}");
    assert!(plain.to_string().contains("\non later rows RMSE "), "{plain}");
    assert!(timed.validation_rows == 20 && timed.score > 40., "{timed}");
    assert_eq!(predict(&timed.model, csv(&text))?, predict(&plain.model, csv(&text))?);
    assert!(rmse(&timed.model, &text)? < 15.);
    Ok(())
}

#[test]
fn a_time_and_a_group_ask_for_a_new_groups_later_rows() -> Result<()> {
    // Each shop has a level of its own, which its `size` gives away only once it has been seen.
    let text = rows("step,shop,size,y", 100, |i| {
        format!("{},s{},k{},{}", i / 10, i % 10, i % 10, 30. * chance(i % 10, 0) + noise(i))
    });
    let columns = Columns::predicting("y").time("step");
    let (known, new) =
        (trained(&text, columns.clone().ignore("shop"))?, trained(&text, columns.group("shop"))?);
    assert!(known.score < 3. && new.score > 6. && new.validation_rows == 20, "{known}\n{new}");
    Ok(())
}
