//! However a table is saved, it gives the clean file's result.

use crate::{csv, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, Frame, Learner, Table};

fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let semicolons = clean.replace(',', ";");
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect()
    };
    let lines = |line: &dyn Fn(usize, Vec<&str>) -> String| {
        clean
            .lines()
            .enumerate()
            .map(|(i, text)| line(i, text.split(',').collect()) + "\n")
            .collect()
    };
    let row_name = |i: usize| if i == 0 { String::new() } else { format!("\"{i}\"\t") };
    let texts = [
        (
            "columns lined up",
            lines(&|_, cells| format!("{:>7}  {:8} {}", cells[0], cells[1], cells[2])),
        ),
        ("row names with no header", lines(&|i, cells| row_name(i) + &cells.join("\t"))),
        ("a row of totals", format!("{clean}1993,Total,\n")),
        ("CR and one LF", clean.replace('\n', "\r").replacen("air\r", "air\n", 1)),
        (
            "full width",
            clean
                .replacen("road", "ｒｏａｄ", 9)
                .replacen("ｒｏａｄ", "road", 1)
                .replace("74", "７４"),
        ),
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
fn every_dialect_reads_and_predicts_as_the_clean_file_does() -> Result<()> {
    let clean = parcels(40);
    let (table, frame) = (read(&clean, "service")?, Frame::read(csv(&clean))?);
    let model = train(&table, Learner::Mlp)?;
    let expected = predict(&model, csv(&clean))?;
    for (name, bytes) in variants(&clean) {
        let own = Table::read(csv(&bytes), &Columns::predicting("service"))?;
        assert_eq!(own.to_string().to_lowercase(), table.to_string(), "{name}");
        assert_eq!(Frame::read(csv(&bytes))?.numbers("kilos")?, frame.numbers("kilos")?, "{name}");
        assert_eq!(predict(&model, csv(&bytes))?[..40], expected, "{name}");
    }
    Ok(())
}

#[test]
fn an_accent_is_the_same_joined_to_its_letter_or_apart() -> Result<()> {
    let joined = parcels(40).replace("island", "\u{ee}le").replace("region", "r\u{e9}gion");
    let apart = joined.replace('\u{ee}', "i\u{302}").replace('\u{e9}', "e\u{301}");
    let model = train(&read(&joined, "service")?, Learner::Perceptron)?;
    assert_eq!(predict(&model, csv(&apart))?, predict(&model, csv(&joined))?);
    Ok(())
}

#[test]
fn cells_that_are_lined_up_may_hold_single_spaces() -> Result<()> {
    let frame = Frame::read(csv(
        "city       mean rent\nNew York   3100\nSan Jose   2900\nOslo       1500\n",
    ))?;
    assert_eq!(frame.texts("city")?[0].as_deref(), Some("New York"));
    assert_eq!(frame.numbers("mean rent")?, [Some(3100.), Some(2900.), Some(1500.)]);
    Ok(())
}

#[test]
fn a_row_of_totals_is_left_out_with_a_notice() -> Result<()> {
    let body = |label: &str| {
        rows("item,size,price", 20, |i| format!("{},{i},{}", ["tea", label][i % 2], 2 * i))
    };
    for foot in ["Total,190,380", "Summe:,190,380", "合計,190,380", ",190,380", "all items,190,380"]
    {
        let frame = Frame::read(csv(&(body("jam") + foot)))?;
        assert_eq!(frame.numbers("size")?.len(), 20, "{foot}");
        assert_eq!(frame.notices(), ["left out line 22: it sums up the other rows"]);
    }
    // Here the word is a brand, and its rows add nothing up.
    assert_eq!(Frame::read(csv(&body("Total")))?.numbers("size")?.len(), 20);
    Ok(())
}
