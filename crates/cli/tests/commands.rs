//! The `tealight` command, run as a user runs it.

use anyhow::Result;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use tealight_table::{Columns, Csv, Frame, Learner, Table};

/// A folder with `parcels.csv`, in which a heavy parcel goes by road.
struct Desk(tempfile::TempDir);

const TRAIN: &str = "train parcels.csv --target service --out model.safetensors";

impl Desk {
    fn new() -> Result<Self> {
        let row = |i: usize| {
            let (kilos, region) = (i * 37 % 101, ["north", "south"][i % 2]);
            format!("{kilos},{region},{}\n", if kilos < [40, 60][i % 2] { "air" } else { "road" })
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

    /// The one line that a command fails with, before it has printed anything else.
    #[track_caller]
    fn refusal(mut command: Command) -> Result<String> {
        let Output { status, stdout, stderr } = command.output()?;
        let message = String::from_utf8(stderr)?;
        assert!(status.code() == Some(1) && stdout.is_empty(), "{command:?}");
        assert_eq!(message.lines().count(), 1, "{message}");
        Ok(message)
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
    let report = desk.run(&format!("{TRAIN} --plot curves.svg --report page.html"))?;
    let last = report.lines().last().unwrap();
    assert!(report.contains("region  2 categories"), "{report}");
    assert!(last.starts_with("validation accuracy") && last.contains("baseline"), "{report}");
    assert!(String::from_utf8(desk.read("curves.svg")?)?.contains("validation"));
    assert!(String::from_utf8(desk.read("page.html")?)?.contains("Calibration"));

    desk.write("known.csv", "service,region,kilos\nair,north,1\nroad,north,99\nair,south,98\n")?;
    let scores = desk.json("evaluate model.safetensors known.csv")?;
    assert_eq!((&scores["rows"], &scores["accuracy"]), (&json!(3), &json!(2. / 3.)));
    assert!(desk.run("evaluate model.safetensors known.csv")?.contains("actual \\ predicted"));
    let described = desk.run("inspect model.safetensors")?;
    assert!(described.contains("table model") && described.contains("\"kilos\""), "{described}");
    assert_eq!(described.lines().last(), Some(last));

    desk.write("new.csv", "id,kilos,region\n007,1,north\n008,light,north\n")?;
    let line =
        "predict model.safetensors new.csv --keep id --skip-bad-rows --positive road --threshold 0";
    let written = String::from_utf8(desk.command(line).output()?.stdout)?;
    assert!(written.contains("\n007,road,") && written.ends_with("\n008,,,\n"), "{written}");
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
fn predict_writes_a_file_or_a_workbook_whole_or_not_at_all() -> Result<()> {
    let desk = Desk::new()?;
    desk.run("train parcels.csv --target kilos --out model.safetensors")?;
    desk.write("new.csv", "id,region,service\n007,north,air\n=A1,south,road\n")?;
    let line = "predict model.safetensors new.csv --range 0.9 --keep-all";
    let shown = desk.run(line)?;
    assert!(shown.starts_with("id,region,service,prediction,low,high\n007,north,air,"), "{shown}");
    assert_eq!(
        desk.run(&format!("{line} --out out.csv"))?
            + &desk.run(&format!("{line} --out out.XLSX"))?,
        ""
    );
    assert_eq!(desk.read("out.csv")?, shown.as_bytes());
    let frame = |name: &str| Frame::read(Csv::open(desk.0.path().join(name))?);
    assert_eq!(frame("out.XLSX")?.texts("id")?, [Some("007".into()), Some("=A1".into())]);
    assert_eq!(frame("out.XLSX")?.numbers("high")?, frame("out.csv")?.numbers("high")?);

    desk.write("new.csv", "id,region,service\n007,north,air\n008,south,road,late\n")?;
    for (out, phrase) in [
        ("out.csv", "line 3"),
        ("new.csv", "overwritten"),
        ("model.safetensors", "overwritten"),
        ("out.ods", ".xlsx"),
    ] {
        let message = Desk::refusal(desk.command(&format!("{line} --out {out}")))?;
        assert!(message.contains(phrase), "{message}");
    }
    assert_eq!(desk.read("out.csv")?, shown.as_bytes());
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
        (&format!("{TRAIN} --plot nowhere/curves.svg"), "create its folder"),
        (&format!("{TRAIN} --report parcels.csv/page.html"), "cannot write"),
        (&format!("{TRAIN} --report ."), "is a folder"),
        (&format!("{TRAIN} --plot ./model.safetensors"), "named twice"),
        ("predict model.safetensors few.csv", "\"region\""),
        ("predict parcels.csv parcels.csv", "a safetensors file"),
    ] {
        let message = Desk::refusal(desk.command(line))?;
        assert!(message.contains(phrase), "{line}: {message}");
    }
    let mut redirected = desk.command("train - --target service --out parcels.csv");
    redirected.stdin(fs::File::open(desk.0.path().join("parcels.csv"))?);
    assert!(Desk::refusal(redirected)?.contains("would be overwritten"));
    assert!(before == [desk.read("model.safetensors")?, desk.read("parcels.csv")?]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_signal_in_mid_save_leaves_no_temporary_file() -> Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    let desk = Desk::new()?;
    let line = format!("{TRAIN} --model perceptron --plot curves.svg --report page.html");
    let is_saving = || {
        let mut files = fs::read_dir(&desk.0).unwrap().flatten();
        files.any(|file| file.file_name().to_string_lossy().starts_with('.'))
    };
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut child = desk.command(&line).spawn()?;
        while child.try_wait()?.is_none() {
            if is_saving() {
                kill_process(Pid::from_child(&child), signal)?;
                break;
            }
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
        assert!(child.wait()?.success() && !is_saving(), "{signal:?}");
    }
    Ok(())
}

#[test]
fn a_number_past_the_range_of_f32_is_a_number() -> Result<()> {
    let desk = Desk::new()?;
    let row = |i: usize| format!("{}e39,{}\n", i * 37 % 101, ["air", "road"][i * 37 % 101 / 51]);
    desk.write("parcels.csv", &(0..60).map(row).fold("kilos,service\n".into(), add))?;
    desk.run(&format!("{TRAIN} --model perceptron"))?;
    desk.write("new.csv", "kilos\n1e39\n1e41\n")?;
    assert_eq!(desk.run("predict model.safetensors new.csv")?, "prediction\nair\nroad\n");

    desk.write("line.csv", "kilos,service\n1,air\n1e39,road\n")?;
    let message = Desk::refusal(desk.command("separable line.csv --target service"))?;
    assert!(message.contains("line 3, column \"kilos\": 1e39 is past the limit"), "{message}");
    Ok(())
}
