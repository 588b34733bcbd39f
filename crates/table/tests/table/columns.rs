//! What is inferred about columns, and how it is overridden.

use crate::{csv, fails, noticed, parcels, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, Learner, Table, Task};

fn orders() -> String {
    rows("id,name,shop,day,floor,total,stars", 40, |i| {
        let (day, total) = (i % 28 + 1, i * 37 % 101);
        format!("{},Order {i},main,2024-02-{day:02},{},{total}.5,{}", i + 1, i % 3, i % 5 + 1)
    })
}

#[test]
fn counters_names_and_constants_are_left_out_with_a_notice() -> Result<()> {
    let table = read(&orders(), "stars")?;
    assert!(train(&table, Learner::Perceptron)?.inputs().eq(["day", "floor", "total"]));
    assert!(table.to_string().contains("day    date"), "{table}");
    for (notice, name) in table.notices().iter().zip(["id", "name", "shop"]) {
        assert!(notice.starts_with(&format!("left out {name:?}")), "{notice}");
    }
    assert_eq!(table.notices().len(), 3);
    Ok(())
}

#[test]
fn the_user_has_the_last_word() -> Result<()> {
    let columns = Columns::predicting("STARS").numeric("id").categorical("floor").ignore("day");
    let table = Table::read(csv(&orders()), &columns)?;
    assert!(train(&table, Learner::Perceptron)?.inputs().eq(["id", "floor", "total"]));
    assert!(table.to_string().contains("floor  3 categories"), "{table}");
    assert_eq!(table.task(), Task::Classify);
    assert_eq!(Table::read(csv(&orders()), &columns.task(Task::Regress))?.task(), Task::Regress);
    assert_eq!(read(&orders(), "total")?.task(), Task::Regress);
    Ok(())
}

#[test]
fn a_stray_word_among_numbers_is_reported_with_its_line() {
    let text = parcels(40).replace("\n74.25,", "\nheavy,");
    fails(read(&text, "service"), &["line 4", "\"kilos\"", "\"heavy\"", "--missing"]);
}

/// What a column of this name and these cells is taken for, beside another input.
fn taken_for(name: &str, cell: impl Fn(usize) -> String) -> Result<String> {
    let text = rows(&format!("size,{name},y"), 60, |i| {
        format!("{}.5,{},{}", i * 37 % 101, cell(i), i % 2)
    });
    let table = read(&text, "y")?;
    let line =
        table.to_string().lines().nth(2).map(|line| line.replacen(name, "", 1).trim().into());
    Ok(line.unwrap_or_else(|| table.notices()[0].clone()))
}

#[test]
fn a_year_is_kept_and_an_id_is_not() -> Result<()> {
    for name in ["year", "Jahr"] {
        assert_eq!(taken_for(name, |i| (1960 + i).to_string())?, "number");
    }
    for name in ["CustomerID", "customer_id", "id_cliente", "Order No", "Kundennummer"] {
        let found = taken_for(name, |i| (10_240 + i * 37 % 61 * 311).to_string())?;
        assert!(found.starts_with(&format!("left out {name:?}")), "{found}");
    }
    for name in ["paid", "salary"] {
        assert_eq!(taken_for(name, |i| (10_240 + i * 37 % 61 * 311).to_string())?, "number");
    }
    Ok(())
}

#[test]
fn counts_of_seconds_or_days_are_dates_under_a_name_for_one() -> Result<()> {
    assert_eq!(taken_for("created_at", |i| (1_710_331_200 + i * 9_999).to_string())?, "date");
    assert_eq!(taken_for("Order Date", |i| (45_364 + i % 9).to_string())?, "date");
    assert_eq!(taken_for("lap time", |i| (45_364 + i % 9).to_string())?, "number");
    assert_eq!(taken_for("dep_time", |i| format!("{:02}{i:02}", i % 23))?, "number");
    Ok(())
}

#[test]
fn codes_are_categories() -> Result<()> {
    assert_eq!(taken_for("area", |i| format!("{:05}", i % 12 * 7_919))?, "12 categories");
    assert_eq!(taken_for("ZIP", |i| (10_001 + i % 12 * 7_919).to_string())?, "12 categories");
    assert_eq!(taken_for("lines of code", |i| (i * 37 % 101 * 9).to_string())?, "number");
    assert_eq!(taken_for("share", |i| format!("0.{}", i % 12))?, "number");
    Ok(())
}

#[test]
fn a_target_of_codes_is_classes_and_one_of_marks_is_a_number() -> Result<()> {
    let table = |values: &[u32]| {
        read(&rows("x,y", 60, |i| format!("{}.5,{}", i % 7, values[i % values.len()])), "y")
    };
    let codes = table(&[200, 404, 500])?;
    assert!(codes.task() == Task::Classify && noticed(codes.notices(), "--task regress"));
    let marks = table(&[3, 4, 5, 6, 7, 8])?;
    assert!(marks.task() == Task::Regress && noticed(marks.notices(), "--task classify"));
    Ok(())
}

#[test]
fn na_is_a_class_where_it_is_written_like_one() -> Result<()> {
    let text = |others: [&str; 2]| {
        rows("x,region", 60, |i| {
            format!("{}.{i},{}", i % 3 * 5, ["NA", others[0], others[1]][i % 3])
        })
    };
    let (codes, words) = (text(["EU", "APAC"]), text(["Europe", "Asia"]));
    let model = train(&read(&codes, "region")?, Learner::Perceptron)?;
    assert_eq!(model.predict_row([("x", "0")])?.class(), Some("NA"));
    assert_eq!(model.evaluate(csv(&codes))?.rows, 60);
    assert!(noticed(read(&words, "region")?.notices(), "--not-missing NA"));

    let columns = Columns::predicting("region");
    assert!(
        Table::read(csv(&words).not_missing("NA"), &columns)?.to_string().starts_with("60 rows")
    );
    assert!(Table::read(csv(&codes).missing("NA"), &columns)?.to_string().starts_with("40 rows"));
    Ok(())
}

#[test]
fn a_class_of_one_row_gets_a_notice_and_still_trains() -> Result<()> {
    let table = read(&(parcels(30) + "3,north,raod\n"), "service")?;
    assert!(
        noticed(table.notices(), "\"raod\" have a single row")
            && noticed(table.notices(), "line 32")
    );
    assert_eq!(train(&table, Learner::Mlp)?.classes(), ["air", "raod", "road"]);
    Ok(())
}

#[test]
fn free_text_gives_its_words() -> Result<()> {
    let things = ["lamp", "mug", "bag", "fan", "pen", "desk", "kettle"];
    let text = rows("review,label", 98, |i| {
        let (verdict, label) = [("is broken", "bad"), ("works well", "good")][i / 49];
        format!("my {} {} {verdict},{label}", things[i % 7], things[i / 7 % 7])
    });
    let model = train(&read(&text, "label")?, Learner::Perceptron)?;
    for (review, label) in [("The sofa was BROKEN!", "bad"), ("Works well, I think.", "good")] {
        assert_eq!(model.predict_row([("review", review)])?.class(), Some(label));
    }
    Ok(())
}
