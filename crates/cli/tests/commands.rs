//! The `tealight` command, run as a user runs it.

use anyhow::Result;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use tealight_table::{Columns, Csv, Learner, Table};

/// A folder with `parcels.csv`, in which a parcel of 50 kg or more goes by road.
struct Desk(tempfile::TempDir);

const TRAIN: &str = "train parcels.csv --target service --out model.safetensors";

impl Desk {
    fn new() -> Result<Self> {
        let row = |i: usize| {
            let (kilos, region) = (i * 37 % 101, ["north", "south"][i % 2]);
            format!("{kilos},{region},{}\n", if kilos < 50 { "air" } else { "road" })
        };
        let desk = Self(tempfile::tempdir()?);
        desk.write("parcels.csv", &(0..60).map(row).fold("kilos,region,service\n".into(), add))?;
        Ok(desk)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.0.path().join(name), text)?)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.0.path().join(name))?)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tealight"));
        command.args(line.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// What a command prints. It succeeds, and draws no progress on what is not a terminal.
    #[track_caller]
    fn run(&self, line: &str) -> Result<String> {
        let Output { status, stdout, stderr } = self.command(line).output()?;
        assert!(status.success() && stderr.is_empty(), "{}", String::from_utf8(stderr)?);
        Ok(String::from_utf8(stdout)?)
    }

    fn json(&self, line: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(&format!("{line} --json"))?)?)
    }
}

fn add(text: String, more: String) -> String {
    text + &more
}

#[test]
fn train_evaluate_and_inspect() -> Result<()> {
    let desk = Desk::new()?;
    let report = desk.run(&format!("{TRAIN} --plot curves.svg"))?;
    let last = report.lines().last().unwrap();
    assert!(report.contains("region  2 categories"), "{report}");
    assert!(last.starts_with("validation accuracy") && last.contains("baseline"), "{report}");
    assert!(String::from_utf8(desk.read("curves.svg")?)?.contains("validation"));

    desk.write("known.csv", "service,region,kilos\nair,north,1\nroad,north,99\nair,south,98\n")?;
    let scores = desk.json("evaluate model.safetensors known.csv")?;
    assert_eq!((&scores["rows"], &scores["accuracy"]), (&json!(3), &json!(2. / 3.)));
    assert!(desk.run("evaluate model.safetensors known.csv")?.contains("actual \\ predicted"));
    let described = desk.run("inspect model.safetensors")?;
    assert!(described.contains("table model") && described.contains("\"kilos\""), "{described}");
    Ok(())
}

#[test]
fn a_new_process_predicts_what_the_model_did_before_it_was_saved() -> Result<()> {
    let desk = Desk::new()?;
    let csv = || Csv::open(desk.0.path().join("parcels.csv"));
    tealight_core::manual_seed(7);
    let table = Table::read(csv()?, &Columns::predicting("service"))?;
    let (model, mut before) = (table.train(Learner::Mlp, |_| {})?.model, Vec::new());
    model.predict(csv()?)?.write_csv(&mut before)?;
    model.save(desk.0.path().join("own.safetensors"))?;
    let after = desk.run("predict own.safetensors parcels.csv")?;
    assert!(after.starts_with("prediction,p(air),p(road)\nair,"), "{after}");
    assert_eq!(after.as_bytes(), before);

    // The second row alone, from standard input.
    let mut alone = desk.command("predict own.safetensors -").spawn()?;
    alone.stdin.take().unwrap().write_all(b"REGION,Kilos\nsouth,37\n")?;
    let alone = String::from_utf8(alone.wait_with_output()?.stdout)?;
    assert_eq!(alone.lines().nth(1), after.lines().nth(2));

    desk.run(&format!("{TRAIN} --seed 7 --threads 1"))?;
    assert!(desk.read("model.safetensors")? == desk.read("own.safetensors")?);
    Ok(())
}

#[test]
fn a_closed_pipe_ends_predict_quietly() -> Result<()> {
    let desk = Desk::new()?;
    desk.run(&format!("{TRAIN} --model perceptron"))?;
    let (reader, writer) = std::io::pipe()?;
    drop(reader);
    let output = desk.command("predict model.safetensors parcels.csv").stdout(writer).output()?;
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    Ok(())
}

#[test]
fn separable_gives_a_proof_either_way() -> Result<()> {
    let desk = Desk::new()?;
    desk.write("line.csv", "kilos,service\n10,air\n30,road\n")?;
    let plane = &desk.json("separable line.csv --target service")?["hyperplane"];
    let number = |value: &Value| value.as_f64().unwrap();
    assert!((number(&plane["bias"]) / number(&plane["weights"][0]) + 20.).abs() < 1e-4);
    assert!(desk.run("separable line.csv --target service")?.contains("kilos"));

    desk.write("xor.csv", "0,0,0\n0,1,1\n1,0,1\n1,1,0\n")?;
    let verdict = desk.json("separable xor.csv --no-header --target 3")?;
    let rows = verdict["witness"]["positive"].as_array().unwrap().iter().map(|share| &share["row"]);
    assert!(verdict["separable"] == false && rows.eq(&[json!(2), json!(3)]), "{verdict}");
    Ok(())
}

#[test]
fn bad_input_gets_one_line_and_spoils_no_file() -> Result<()> {
    let desk = Desk::new()?;
    desk.run(&format!("{TRAIN} --model perceptron"))?;
    let before = [desk.read("model.safetensors")?, desk.read("parcels.csv")?];
    desk.write("few.csv", "kilos,service\n1,air\n99,road\n")?;
    for (line, phrase) in [
        (&*TRAIN.replace("service", "servise"), "did you mean \"service\""),
        (&TRAIN.replace("parcels", "few"), "too few rows"),
        (&TRAIN.replace("parcels", "absent"), "absent.csv"),
        (&TRAIN.replace("model.safetensors", "parcels.csv"), "would be overwritten"),
        (&TRAIN.replace("model.", "nowhere/model."), "create its folder"),
        ("predict model.safetensors few.csv", "\"region\""),
        ("predict parcels.csv parcels.csv", "not a safetensors file"),
    ] {
        let Output { status, stdout, stderr } = desk.command(line).output()?;
        let message = String::from_utf8(stderr)?;
        assert!(status.code() == Some(1) && stdout.is_empty(), "{line}");
        assert!(message.contains(phrase) && message.lines().count() == 1, "{line}: {message}");
    }
    assert!(before == [desk.read("model.safetensors")?, desk.read("parcels.csv")?]);
    Ok(())
}
