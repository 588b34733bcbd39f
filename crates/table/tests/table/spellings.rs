//! However a table is saved, it gives the clean file's result.

use crate::{csv, fails, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, DateOrder, Decimal, Learner, Table};

fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let semicolons = clean.replace(',', ";");
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect()
    };
    let texts = [
        ("tabs", clean.replace(',', "\t")),
        ("decimal commas", semicolons.replace('.', ",")),
        ("a byte-order mark", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("spaces", clean.replace(',', " , ")),
        ("quotes after spaces", clean.replace(",north", ", \"north\"")),
        ("a quoted line break", clean.replace("south", "\"south\n\"")),
        ("letter case", clean.replacen("north", "NORTH", 3).replace("kilos", "Kilos")),
        ("empty rows", clean.replace("air\n", "air\n\n,,\n")),
        ("a title", format!("Parcels, March\n\n{clean}")),
        ("a padded title", format!("Parcels;;\n{semicolons}")),
        ("trailing separators", clean.replace('\n', ",,\n")),
        ("no last line break", clean.trim_end().into()),
        ("semicolons", semicolons),
    ];
    let encoded = [("UTF-16LE", utf16(u16::to_le_bytes)), ("UTF-16BE", utf16(u16::to_be_bytes))];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(encoded).collect()
}

#[test]
fn every_dialect_trains_and_predicts_as_the_clean_file_does() -> Result<()> {
    let clean = parcels(40);
    let model = train(&read(&clean, "service")?, Learner::Mlp)?;
    let expected = predict(&model, csv(&clean))?;
    for (name, bytes) in variants(&clean) {
        assert_eq!(predict(&model, csv(&bytes))?, expected, "predicting from {name}");
        let table = Table::read(csv(&bytes), &Columns::predicting("service"))?;
        assert_eq!(
            predict(&train(&table, Learner::Mlp)?, csv(&clean))?,
            expected,
            "training on {name}"
        );
    }
    Ok(())
}

#[test]
fn an_accent_is_the_same_joined_to_its_letter_or_apart() -> Result<()> {
    let joined = parcels(40).replace("island", "\u{ee}le").replace("region", "r\u{e9}gion");
    let apart = joined.replace('\u{ee}', "i\u{302}").replace('\u{e9}', "e\u{301}");
    let model = train(&read(&joined, "service")?, Learner::Mlp)?;
    assert_eq!(predict(&model, csv(&apart))?, predict(&model, csv(&joined))?);
    Ok(())
}

/// The widest margin puts the boundary halfway, which shows the values that were read.
fn halfway(
    low: &str,
    high: &str,
    settle: fn(tealight_table::Csv) -> tealight_table::Csv,
) -> Result<f64> {
    let text = format!("x\ty\n{low}\ta\n{high}\tb\n");
    let table = Table::read(settle(csv(&text)), &Columns::predicting("y"))?;
    let plane = &serde_json::to_value(table.separability(None)?).unwrap()["hyperplane"];
    Ok(-plane["bias"].as_f64().unwrap() / plane["weights"][0].as_f64().unwrap())
}

#[test]
fn numbers_and_dates_have_their_values() -> Result<()> {
    // 13 March 2024 is day 19,795, counted from the start of 1970.
    let dates =
        ["2024-03-13", "13/03/2024", "3/13/24", "13.03.2024", "13 Mar 2024", "March 13th, 2024"];
    let times = ["2024-03-13 12:00", "2024-03-13T13:00:00+01:00", "3/13/2024 12:00 PM"];
    let numbers = ["1234.5", "1,234.5", "1.234,5", "1 234,5", "$1,234.50", "1.2345e3", "123450%"];
    for (zero, spellings, value) in [
        ("0", &numbers[..], 1234.5),
        ("0", &["-7.5", "−7,5", "(7.5)", "-€7.50"], -7.5),
        ("1970-01-01", &dates, 19_795.),
        ("1970-01-01", &times, 19_795.5),
    ] {
        for text in spellings {
            let found = 2. * halfway(zero, text, |csv| csv)?;
            assert!((found - value).abs() < 0.01, "{text} was read as {found}");
        }
    }
    Ok(())
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() -> Result<()> {
    let near = |found: f64, value: f64| assert!((2. * found - value).abs() < 0.01, "{found}");
    fails(halfway("0", "1,250", |csv| csv), &["line 3", "1,250", "--decimal"]);
    near(halfway("0", "1,250", |csv| csv.decimal(Decimal::Comma))?, 1.25);
    near(halfway("0", "1,250", |csv| csv.decimal(Decimal::Point))?, 1250.);
    fails(halfway("1970-01-01", "02/03/1970", |csv| csv), &["line 3", "--date-order"]);
    near(halfway("1970-01-01", "02/03/1970", |csv| csv.date_order(DateOrder::DayFirst))?, 60.);
    near(halfway("1970-01-01", "02/03/1970", |csv| csv.date_order(DateOrder::MonthFirst))?, 33.);

    let (latin, columns) = (b"x,y\n1,caf\xe9\n2,th\xe9\n", Columns::predicting("y"));
    fails(Table::read(csv(latin), &columns), &["line 2", "--encoding"]);
    assert!(
        Table::read(csv(latin).encoding("windows-1252"), &columns)?.to_string().contains("café")
    );
    Ok(())
}

#[test]
fn each_mark_for_a_missing_cell_is_one() -> Result<()> {
    let marks = ["", "NA", "?", "n/a", "NULL", "NaN", "unweighed"];
    let text = rows("x,y", 30, |i| {
        format!("{},{}", marks.get(i).map_or(format!("{i}.5"), |m| (*m).into()), i % 2)
    });
    let table = Table::read(csv(&text).missing("unweighed"), &Columns::predicting("y"))?;
    assert!(table.to_string().ends_with("number, 7 missing"), "{table}");
    Ok(())
}
