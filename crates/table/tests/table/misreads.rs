//! Cells that have a plausible wrong reading get the right one, or a refusal that names the cause.

use crate::{csv, fails, noticed, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, Csv, DateOrder, Frame, Learner, Model, Score, Table};

fn column(cells: impl IntoIterator<Item: ToString>) -> String {
    let cells: Vec<_> = cells.into_iter().collect();
    rows("x\tz", cells.len(), |i| format!("{}\t{}", cells[i].to_string(), i % 2))
}

fn numbers(text: &str) -> Result<Vec<f64>> {
    Ok(Frame::read(csv(text))?.numbers("x")?.into_iter().map(|x| x.unwrap_or(-1.)).collect())
}

/// A model that answers `high` for the `cell` of 50 to 99, and `low` for that of 0 to 49.
fn judge(cell: impl Fn(usize) -> String) -> Result<Model> {
    let text = rows("x\ty", 100, |i| {
        format!("{}\t{}", cell(i * 37 % 100), ["low", "high"][i * 37 % 100 / 50])
    });
    train(&read(&text, "y")?, Learner::Perceptron)
}

fn answers(model: &Model, cells: &[&str]) -> Result<String> {
    Ok(Vec::from_iter(predict(model, csv(&column(cells)))?.iter().map(ToString::to_string))
        .join(" "))
}

#[test]
fn one_file_has_one_order_of_dates_however_late_it_shows() -> Result<()> {
    let model = judge(|i| format!("{}/{}/2023", 13 + i % 10, 1 + i * 12 / 100))?;
    let late = |count: usize| column(vec!["11/1/2023"; count].into_iter().chain(["11/14/2023"]));
    assert!(predict(&model, csv(&late(600)))?.iter().all(|answer| answer.class() == Some("high")));
    assert_eq!(answers(&model, &["11/1/2023"])?, "low");

    let changing = column(
        ["14/1/2023", "11/1/2023"].repeat(150).into_iter().chain(["11/14/2023", "14/1/2023"]),
    );
    let skipping = model.predict(csv(&changing))?.skip_bad_rows().last().unwrap();
    fails(skipping, &["line 302", "\"11/14/2023\"", "\"11/1/2023\"", "--date-order"]);
    fails(Frame::read(csv(&changing).date_order(DateOrder::DayFirst))?.numbers("x"), &["line 302"]);
    fails(numbers(&column(["1.5", "2,5", "1.250"])), &["\"1.250\"", "--decimal"]);
    Ok(())
}

#[test]
fn dates_that_a_spreadsheet_half_swapped_are_refused() -> Result<()> {
    let cells = ["28/03/2023", "2023-01-11", "16/08/2023", "2023-05-04"];
    fails(numbers(&column(cells)), &["\"x\"", "swapped", "\"2023-01-11\"", "\"28/03/2023\""]);
    fails(answers(&judge(|i| format!("2023-{:02}-20", 1 + i / 9))?, &cells), &["swapped"]);
    assert_eq!(numbers(&column(cells.into_iter().chain(["1970-01-14"])))?[4], 13.);
    Ok(())
}

#[test]
fn two_digits_stand_for_a_year_near_the_others() -> Result<()> {
    // 15 March 1950 is 7,232 days before 1970.
    assert_eq!(numbers(&column(["15-Mar-50", "01-Jan-70", "02-Jan-95"]))?[..2], [-7_232., 0.]);
    assert_eq!(numbers(&column(["15-Mar-50", "01-Jan-30", "02-Jan-24"]))?[0], -7_232. + 36_525.);
    for first in [1940, 40] {
        let model = judge(|i| format!("15-Mar-{}", first + i / 2))?;
        assert_eq!(
            answers(&model, &["15-Mar-45", "1945-03-15", "15-Mar-85", "15-Mar-03"])?,
            "low low high high"
        );
    }
    fails(numbers(&column((0..100).map(|i| format!("15-Mar-{i:02}")))), &["four digits"]);
    Ok(())
}

#[test]
fn a_percentage_is_on_the_scale_that_was_learned() -> Result<()> {
    let (points, signed) = (judge(|i| i.to_string())?, judge(|i| format!("{i}%"))?);
    let mixed = judge(|i| format!("{i}{}", ["%", "%", ""][i % 3]))?;
    for model in [&points, &mixed] {
        assert_eq!(answers(model, &["20%", "80%", "80"])?, "low high high");
    }
    for model in [&signed, &judge(|i| format!("0.{i:02}"))?] {
        assert_eq!(answers(model, &["20%", "80%", "0.8", "0"])?, "low high high low");
    }
    fails(answers(&signed, &["20"]), &["line 2", "no percent sign"]);
    fails(answers(&judge(|i| (i as f64 / 20.).to_string())?, &["3%"]), &["percent sign"]);
    assert_eq!(numbers(&column(["0.25", "60%", "0.5"]))?, [0.25, 0.6, 0.5]);
    Ok(())
}

#[test]
fn yes_and_no_are_the_same_in_any_spelling() -> Result<()> {
    let spellings = ["FALSE", "No", "0", "n", "falsch", "TRUE", "Yes", "1", "y", "wahr"];
    let expected = "high high high high high low low low low low";
    for [no, yes] in [["FALSE", "TRUE"], ["0", "1"], ["N", "Y"]] {
        assert_eq!(answers(&judge(|i| [yes, no][i / 50].into())?, &spellings)?, expected);
    }
    assert!(read(&column(spellings.repeat(4)), "z")?.to_string().ends_with("2 categories"));
    assert!(read(&column(["T", "N", "F"].repeat(4)), "z")?.to_string().ends_with("3 categories"));

    let labelled = |words: [&str; 2]| rows("x,y", 40, |i| format!("{i}.5,{}", words[i / 20]));
    let model = train(&read(&labelled(["no", "yes"]), "y")?, Learner::Perceptron)?;
    let score = model.evaluate(csv(&labelled(["0", "1"])))?.score;
    assert!(matches!(score, Score::Classes { accuracy: 0.9.., .. }), "{score:?}");
    Ok(())
}

#[test]
fn flags_bounds_and_suppression_leave_a_column_its_numbers() -> Result<()> {
    let with = |odd: &[&str]| {
        column(odd.repeat(4).into_iter().map(String::from).chain((11..41).map(|i| i.to_string())))
    };
    for (cells, expected) in [
        (["36 e", "57 p", "12*", "4.5 [p]"], [36., 57., 12., 4.5]),
        (["10 or younger", "21 or older", "65 and over", "under 5"], [10., 21., 65., 2.5]),
        (["..", ":", "Suppressed", "(D)"], [-1.; 4]),
    ] {
        assert_eq!(numbers(&with(&cells))?[..4], expected);
        assert!(read(&with(&cells), "z")?.to_string().contains("x  number"));
    }
    assert!(noticed(read(&with(&["36 e"]), "z")?.notices(), "flags"));
    fails(read(&with(&["36 q", "37 q", "12 !", "13 #", "14 v", "15 w"]), "z"), &["\"12 !\""]);
    fails(read(&with(&["too few"; 9]), "z"), &["--missing \"too few\""]);
    Ok(())
}

#[test]
fn thousands_and_millions_multiply() -> Result<()> {
    assert_eq!(numbers(&column(["$255K", "$1.2M", "$950", "$2 bn"]))?, [255e3, 1.2e6, 950., 2e9]);
    assert_eq!(numbers(&column(["950", "1.2k", "3k", "4k"]))?, [950., 1.2e3, 3e3, 4e3]);
    fails(numbers(&column(["5k", "10k", "21k", "800m"])), &["\"800m\""]);
    let model =
        judge(|i| if i < 50 { format!("${}K", 20 * i) } else { format!("${}M", i as f64 / 50.) })?;
    assert_eq!(answers(&model, &["$0.1M", "$1800K", "1800000"])?, "low high high");
    Ok(())
}

#[test]
fn a_target_with_a_mark_or_a_dash_waits_for_the_users_word() -> Result<()> {
    let text = |odd: &str| {
        rows("x,y", 30, |i| {
            format!("{}.5,{}", i % 7, if i % 10 == 2 { odd.into() } else { format!("{i}.5") })
        })
    };
    let count = |csv: Csv| {
        Result::<_>::Ok(Table::read(csv, &Columns::predicting("y"))?.to_string()[..2].to_owned())
    };
    for odd in ["-9999", "999.9", "-200", "-"] {
        fails(read(&text(odd), "y"), &["line 4", "--missing", "--not-missing", odd]);
        assert_eq!(
            [count(csv(&text(odd)).missing(odd))?, count(csv(&text(odd)).not_missing(odd))?],
            ["27", "30"]
        );
    }
    assert_eq!(Frame::read(csv(&text("-")).not_missing("-"))?.numbers("y")?[2], Some(0.));
    assert_eq!(count(csv(&text("-").replace("29.5", "0")))?, "27");
    assert!(noticed(read(&text("-9999"), "x")?.notices(), "--missing -9999"));

    let model = train(&read(&text("7"), "y")?, Learner::Mlp)?;
    for odd in ["-9999", "-"] {
        fails(model.evaluate(csv(&text(odd))), &["line 4", "--missing"]);
        assert_eq!(model.evaluate(csv(&text(odd)).missing(odd))?.rows, 27);
    }
    Ok(())
}

#[test]
fn a_target_may_be_a_tick_or_a_duration() -> Result<()> {
    let ticks = rows("x,y", 40, |i| format!("{i}.5,{}", ["", "x"][i.min(10) / 10]));
    let model = train(&read(&ticks, "y")?, Learner::Perceptron)?;
    assert_eq!(
        (answers(&model, &["1", "39"])?, model.positive_class()),
        ("(blank) x".into(), Some("x"))
    );
    assert_eq!(model.evaluate(csv(&ticks))?.rows, 40);

    let times = rows("x,y", 40, |i| format!("{i},2:{:02}:00", 10 + i));
    let model = train(&read(&times, "y")?, Learner::Mlp)?;
    let answer = model.predict_row([("x", "20.5")])?;
    assert!(
        (answer.number().unwrap() - 9_030.).abs() < 25. && answer.to_string().starts_with("2:30:"),
        "{answer}"
    );
    assert!(crate::rmse(&model, &times)? < 30.);
    Ok(())
}
