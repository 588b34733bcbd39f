//! The values of cells, as people in many places write them.

use crate::{csv, fails, read, rows};
use tealight_core::Result;
use tealight_table::{Columns, Csv, DateOrder, Decimal, Frame, Table, Task};

/// The values of a column of these cells, with NaN for a missing one.
fn values(cells: &[impl AsRef<str>], separator: char, settle: fn(Csv) -> Csv) -> Result<Vec<f64>> {
    let row = |i: usize| format!("\"{}\"{separator}k{i}", cells[i].as_ref());
    let text = rows(&format!("x{separator}name"), cells.len(), row);
    let numbers = Frame::read(settle(csv(&text)))?.numbers("x")?;
    Ok(numbers.into_iter().map(|number| number.unwrap_or(f64::NAN)).collect())
}

#[track_caller]
fn assert_reads(cells: &[&str], expected: &[f64]) {
    let found = values(cells, '\t', |csv| csv).unwrap();
    let same = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-6 || (a.is_nan() && b.is_nan());
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(same),
        "{cells:?}: {found:?}"
    );
}

#[test]
fn numbers() {
    let plain = ["1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345e3", "123450%"];
    let money =
        ["$1,234.50", "1.234,50 €", "R$ 1.234,50", "CHF 1'234.50", "Rs. 1,234.50", "1 234,50 zł"];
    for text in plain.into_iter().chain(money).chain(["１２３４．５", "١٢٣٤٫٥"]) {
        assert_reads(&[text], &[1234.5]);
    }
    for text in ["-7.5", "−7,5", "(7.5)", "-€7.50", "$-7.50", "($7.50)", "7.50-", "-7.5 ± 0.2"]
    {
        assert_reads(&[text], &[-7.5]);
    }
    assert_reads(&["$95,423", "$64,503", "$980"], &[95_423., 64_503., 980.]);
    assert_reads(&["$ 3.00", "$ -"], &[3., 0.]);
    assert_reads(&["5'11\"\"", "6 ft 2 in"], &[71., 74.]);
    assert_reads(&["₹12,34,567"], &[1_234_567.]);
}

#[test]
fn a_unit_is_no_part_of_a_number() -> Result<()> {
    for form in [
        "# kg", "#kg", "R$ #", "# EUR", "#°C", "# m²", "# km/h", "# sq ft", "#円", "# Jahre",
        "#/100",
    ] {
        let cell = |i: usize| form.replace('#', &(i * 37 % 101).to_string());
        let text = rows("x,y", 30, |i| format!("{},{}", cell(i), i % 2));
        let frame = Frame::read(csv(&text))?;
        assert!(frame.numeric_names().eq(["x", "y"]), "{form}");
        assert_eq!(frame.numbers("x")?[..3], [Some(0.), Some(37.), Some(74.)], "{form}");
        assert_eq!(read(&text, "x")?.task(), Task::Regress, "{form}");
    }
    Ok(())
}

#[test]
fn mixed_units_get_a_message() {
    for (usual, other) in [("# kg", "# lb"), ("$#", "€#"), ("#k", "#")] {
        let cell = |i: usize| {
            if i % 4 == 3 { other } else { usual }.replace('#', &(i * 37 % 101).to_string())
        };
        let text = rows("x,y", 40, |i| format!("{},{}", cell(i), i % 2));
        fails(read(&text, "y"), &["line 5", "\"x\"", "mixed units"]);
    }
}

#[test]
fn a_bound_is_a_number() -> Result<()> {
    let bounds = ["<4", "< 4", "≤4", ">90", "90+"].map(String::from);
    let cells: Vec<_> = bounds.into_iter().chain((5..30).map(|i| format!("{i}.5"))).collect();
    assert_eq!(values(&cells, ',', |csv| csv)?[..6], [2., 2., 2., 90., 90., 5.5]);
    Ok(())
}

#[test]
fn ranges_ranks_and_seats_are_categories() -> Result<()> {
    let cells: [&dyn Fn(usize) -> String; 4] = [
        &|i| ["<=50K", ">50K"][i % 2].into(),
        &|i| format!("{}-{}", i % 15 * 5, i % 15 * 5 + 4),
        &|i| format!("{}th", 4 + i % 14),
        &|i| format!("{}{}", 1 + i % 7, ["A", "C", "D"][i % 3]),
    ];
    for cell in cells {
        let table = read(&rows("x,y", 90, |i| format!("{},{}", cell(i), i % 2)), "y")?;
        assert!(table.to_string().ends_with("categories"), "{}: {table}", cell(0));
    }
    Ok(())
}

#[test]
fn dates() {
    // 13 March 2024 is day 19,795, counted from the start of 1970.
    let numeric =
        ["2024-03-13", "2024/3/13", "13/03/2024", "3/13/24", "13.03.2024", "2024年3月13日"];
    let named = ["13 Mar 2024", "13-Mar-24", "March 13th, 2024", "Wed, 13 Mar 2024", "13MAR2024"];
    let foreign =
        ["13. März 2024", "mercredi 13 mars 2024", "13 de marzo de 2024", "13 марта 2024 г."];
    for text in numeric.into_iter().chain(named).chain(foreign) {
        assert_reads(&[text, "1970-01-02"], &[19_795., 1.]);
    }
    let iso = ["2024-03-13 12:00", "2024-03-13T13:00:00+01:00", "2024-03-13 12:00:00.000 UTC"];
    for text in iso.into_iter().chain(["3/13/2024 12:00 PM", "13.03.2024, 12:00 Uhr"]) {
        assert_reads(&[text], &[19_795.5]);
    }
    let logs = ["Wed Mar 13 12:00:00 2024", "Wed Mar 13 13:00:00 +0100 2024", "20240313T120000"];
    let others = ["12:00 13/03/2024", "13.3.2024 klo 12.00", "13/03/2024 12:00 p. m.", "45364.5"];
    for text in logs.into_iter().chain(others).chain(["1710331200", "20240313120000"]) {
        assert_reads(&[text, "1970-01-02", "1970-01-03"], &[19_795.5, 1., 2.]);
    }
    assert_reads(&["20240313", "20240314", "20240315"], &[19_795., 19_796., 19_797.]);
    assert_reads(
        &["2024-03", "Mar 2024", "Mar-24", "2024-Q2"],
        &[19_783., 19_783., 19_783., 19_814.],
    );
}

#[test]
fn times_of_day() {
    for text in
        ["18:00", "18:00:00", "18.00.00", "6:00 PM", "6pm", "18h00", "18:00:00Z", "１８：００"]
    {
        assert_reads(&[text], &[0.75]);
    }
    assert_reads(&["12:00 AM", "12:00 p.m."], &[0., 0.5]);
    assert_reads(&["12:00", "36:00"], &[720. / 86_400., 2_160. / 86_400.]);
}

#[test]
fn durations() -> Result<()> {
    let spelled = ["1h 30m", "PT1H30M", "1 hour, 30 minutes", "90 min", "0 days 01:30:00"];
    let cells: Vec<_> =
        spelled.map(String::from).into_iter().chain((1..20).map(|i| format!("2h {i}m"))).collect();
    assert_eq!(values(&cells, ',', |csv| csv)?[..5], [1.5 / 24.; 5]);
    Ok(())
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() -> Result<()> {
    fails(values(&["0", "1,250"], '\t', |csv| csv), &["line 3", "1,250", "--decimal"]);
    assert_eq!(values(&["1,250"], '\t', |csv| csv.decimal(Decimal::Comma))?, [1.25]);
    assert_eq!(values(&["1,250"], '\t', |csv| csv.decimal(Decimal::Point))?, [1250.]);

    fails(values(&["655", "2.166"], ';', |csv| csv), &["line 3", "2.166", "--decimal"]);
    fails(values(&["655", "980", "2.166"], ',', |csv| csv), &["line 4", "--decimal"]);
    assert_eq!(values(&["655", "2.166"], ';', |csv| csv.decimal(Decimal::Comma))?, [655., 2166.]);
    assert_eq!(values(&["6,5", "2.166"], ';', |csv| csv)?, [6.5, 2166.]);
    assert_eq!(values(&["0.655", "2.166"], ';', |csv| csv)?, [0.655, 2.166]);

    let day = ["02/03/1970"];
    fails(values(&day, ',', |csv| csv), &["line 2", "--date-order"]);
    assert_eq!(values(&day, ',', |csv| csv.date_order(DateOrder::DayFirst))?, [60.]);
    assert_eq!(values(&day, ',', |csv| csv.date_order(DateOrder::MonthFirst))?, [33.]);

    let (latin, columns) = (b"x,y\n1,caf\xe9\n2,th\xe9\n", Columns::predicting("y"));
    fails(Table::read(csv(latin), &columns), &["line 2", "--encoding"]);
    let table = Table::read(csv(latin).encoding("windows-1252"), &columns)?;
    assert!(table.to_string().contains("café"));
    Ok(())
}

#[test]
fn each_mark_for_a_missing_cell_is_one() -> Result<()> {
    let errors = ["#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "#NV", "#¡VALOR!", "Err:502", "#####"];
    for mark in ["", "NA", "?", "n/a", "NULL", "NaN", "-"].into_iter().chain(errors) {
        assert_reads(&["1", mark], &[1., f64::NAN]);
    }
    let cells = ["9999", "9999.0", "9.999e3", "Unweighed", "999"];
    let found = values(&cells, ',', |csv| csv.missing("9999").missing("unweighed"))?;
    assert!(found[..4].iter().all(|value| value.is_nan()) && found[4] == 999., "{found:?}");
    Ok(())
}
