//! What is written for a file's rows, and what is said about them.

use crate::{csv, fails, noticed, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, Learner, Model, Table};

fn sorter() -> Result<Model> {
    train(&read(&parcels(60), "service")?, Learner::Perceptron)
}

#[test]
fn unseen_categories_and_missing_cells_are_counted() -> Result<()> {
    let model = sorter()?;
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
fn predictions_come_before_the_input_ends() -> Result<()> {
    struct Endless(usize);
    impl std::io::Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&b"99,north\n"[self.0 % 9..]).read(buffer).inspect(|len| self.0 += len)
        }
    }
    let model = sorter()?;
    let endless =
        tealight_table::Csv::from_reader(std::io::Read::chain(&b"kilos,region\n"[..], Endless(0)));
    assert_eq!(model.predict(endless)?.nth(1000).unwrap()?.class(), Some("road"));
    Ok(())
}

#[test]
fn empty_rows_far_values_and_a_total_are_told() -> Result<()> {
    let model = sorter()?;
    let mut predictions =
        model.predict(csv("kilos,region\n110,north\n,\n\n500,north\nTotal,\n"))?;
    assert_eq!(predictions.by_ref().count(), 2);
    let warnings = predictions.warnings();
    assert!(noticed(&warnings, "left out line 6: it sums up"), "{warnings:?}");
    assert!(
        noticed(&warnings, "1 value(s) far outside") && noticed(&warnings, "2 empty row(s)"),
        "{warnings:?}"
    );
    Ok(())
}

#[test]
fn kept_columns_come_first_and_stay_text() -> Result<()> {
    let (model, mut written) = (sorter()?, Vec::new());
    let text = "kilos,region,Ref\n1,north,007\n99,north,=A1\n2,south,\"a,b\"\n";
    model.predict(csv(text))?.keep("ref")?.write_csv(&mut written)?;
    assert_eq!(written, b"Ref,prediction\n007,air\n'=A1,road\n\"a,b\",air\n");
    fails(model.predict(csv(text))?.keep("id"), &["no column \"id\""]);
    Ok(())
}

#[test]
fn the_output_has_the_files_separator_and_decimal_mark() -> Result<()> {
    let european = rows("a;y", 30, |i| format!("{i},5;{},25", 2 * i + 1));
    let model = train(&read(&european, "y")?, Learner::Mlp)?.range(0.8)?;
    let output = |text: &str| {
        let mut written = Vec::new();
        model.predict(csv(text))?.keep_all().write_csv(&mut written)?;
        Result::<_>::Ok(String::from_utf8(written).unwrap())
    };
    let plain = output("id,a\nk,7.5\n")?;
    assert!(plain.starts_with("id,a,prediction,low,high\nk,7.5,15."), "{plain}");
    let semicolons = plain.replace(',', ";");
    assert_eq!(output("id;a\nk;7,5\n")?, semicolons.replace('.', ","));
    assert_eq!(output("id;a\nk;7.5\n")?, semicolons);
    assert_eq!(output("id\ta\nk\t7.5\n")?, plain.replace(',', "\t"));
    assert!(output("a\n7,5\n8,5\n")?.starts_with("a;prediction;low;high\n7,5;15,"));
    Ok(())
}

#[test]
fn a_bad_row_ends_the_output_or_leaves_a_gap_in_it() -> Result<()> {
    let (model, text) = (sorter()?, "id,kilos,region\na,1,north\nb,light,north\nc,2\nd,99,north\n");
    let mut written = Vec::new();
    fails(model.predict(csv(text))?.write_csv(&mut written), &["line 3", "\"light\""]);
    assert_eq!(written, b"prediction\nair\n");

    let (mut predictions, mut written) =
        (model.predict(csv(text))?.keep("id")?.skip_bad_rows(), Vec::new());
    predictions.write_csv(&mut written)?;
    assert_eq!(written, b"id,prediction\na,air\nb,\nc,\nd,road\n");
    assert!(noticed(&predictions.warnings(), "skipped 2 bad row(s)"));
    Ok(())
}

#[test]
fn a_saved_model_reads_as_it_was_trained_to() -> Result<()> {
    let row = |i: usize| match i % 3 {
        0 => "-999~caf\u{e9}~unknown".to_owned(),
        _ => format!("{}~caf\u{e9}~{}", i % 40, ["young", "old"][i % 40 / 20]),
    };
    let latin = |text: &str| Vec::from_iter(text.chars().map(|c| c as u8));
    let (text, file) = (latin(&rows("age~place~kind", 120, row)), tempfile::NamedTempFile::new()?);
    let source = csv(&text).missing("-999").delimiter('~').encoding("latin1");
    train(&Table::read(source, &Columns::predicting("kind"))?, Learner::Perceptron)?.save(&file)?;
    let model = Model::load(&file)?;
    let answers = predict(&model, csv(&latin("age~place\n-999.0~caf\u{e9}\n1~caf\u{e9}\n")))?;
    assert!(answers.iter().map(|answer| answer.class()).eq([Some("unknown"), Some("young")]));
    assert_eq!(model.predict_row([("age", "-999")])?.class(), Some("unknown"));
    Ok(())
}
