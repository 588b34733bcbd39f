use crate::{csv, fails, parcels, predict, read, rows, train};
use tealight_core::{Module, Result, nn};
use tealight_table::{Learner, Model};

#[test]
fn a_bad_table_is_refused_with_its_cause() -> Result<()> {
    let text = parcels(30);
    fails(read(&text, "servise"), &["\"servise\"", "did you mean \"service\""]);
    fails(read(&text.replace("air", "road"), "service"), &["one class only", "\"road\""]);
    fails(read(&parcels(5), "service")?.train(Learner::Mlp, |_| {}), &["too few rows", "5"]);
    fails(read(&text.replace("\n74.25,", "\n"), "service"), &["line 4", "2 cells", "3 columns"]);
    fails(read(&text.replace("\n74.25,", "\n74,25,"), "service"), &["line 4", "4 cells"]);
    fails(read(&text.replace("\n74.25,", "\n\"74.25,"), "service"), &["line 4", "never closed"]);
    fails(read(&text.replace("kilos,region", "1,1"), "service"), &["\"1\"", "--no-header"]);
    fails(read("", "service"), &["empty"]);
    fails(read(&parcels(0), "service"), &["no rows"]);
    fails(read(&text, "kilos")?.train(Learner::Perceptron, |_| {}), &["only classifies"]);
    Ok(())
}

#[test]
fn a_model_refuses_what_it_cannot_judge() -> Result<()> {
    let model = train(&read(&parcels(30), "service")?, Learner::Perceptron)?;
    fails(predict(&model, csv("kilos,area\n3,north\n")), &["\"region\""]);
    fails(predict(&model, csv("kilos,region\n3,north\nlight,south\n")), &["line 3", "\"light\""]);
    fails(model.predict_row([("kilos", "3")]), &["\"region\""]);
    fails(model.evaluate(csv("kilos,region\n3,north\n")), &["\"service\""]);
    let stopped = parcels(30).replace("air\n", "air.\n").replace("road\n", "road.\n");
    fails(model.evaluate(csv(&stopped)), &["unknown to the model", "\"air.\""]);
    Ok(())
}

#[test]
fn other_files_are_not_table_models() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    nn::Linear::new(2, 1)?.save(&file)?;
    fails(Model::load(&file), &["weights file", "not a table model"]);
    std::fs::write(&file, parcels(3))?;
    fails(Model::load(&file), &["a safetensors file"]);
    Ok(())
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_a_terminal() -> Result<()> {
    let labels = ["=1+1", "-1", "@cell", "\u{1b}[2Jred"];
    let text = rows("x,y", 40, |i| format!("k{},{}", i % 4, labels[i % 4]));
    let table = read(&text, "y")?;
    let (model, mut written) = (train(&table, Learner::Perceptron)?, Vec::new());
    model.predict(csv("x\nk0\nk1\nk2\nk3\n"))?.write_csv(&mut written)?;
    assert_eq!(written, b"prediction\n'=1+1\n-1\n'@cell\n\\u{1b}[2Jred\n");
    let shown = format!(
        "{table}{model}{}{}",
        model.evaluate(csv(&text))?,
        table.separability(Some(labels[3]))?
    );
    assert!(!shown.contains('\u{1b}'), "{shown}");
    Ok(())
}
