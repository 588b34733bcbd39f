//! What the fuzzer feeds. Input may be refused, but may not cause a panic or a hang, then or in use.

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};
use std::fs;
use tealight::checkpoint::{self, Resume};
use tealight::data::{Loader, toy};
use tealight::table::{Columns, Csv, Learner, Model, Table};
use tealight::{mlp::Mlp, optim::Scheduler, prelude::*};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Target {
    /// A file's bytes as they are.
    Container,
    Weights,
    Optimizer,
    Resume,
    TableModel,
    Cells,
}

pub struct Subject {
    target: Target,
    model: Model,
    folder: TempDir,
}

impl Subject {
    pub fn new(target: Target) -> Result<Self> {
        Ok(Self { target, model: sample_model()?, folder: tempfile::tempdir()? })
    }

    /// Valid inputs to start from.
    pub fn seeds(&self) -> Result<Vec<Vec<u8>>> {
        let mut run = Run::new()?;
        Ok(match self.target {
            Target::Container => vec![run.net.to_bytes()?, pack(&unpack(&run.net.to_bytes()?)?)],
            Target::Weights => vec![unpack(&run.net.to_bytes()?)?],
            Target::Optimizer => vec![unpack(&run.opt.to_bytes()?)?],
            Target::Resume => vec![unpack(&run.state().to_bytes()?)?],
            Target::TableModel => {
                let mut seeds = Vec::new();
                for version in fs::read_dir(tealight_bench::root().join("tests/formats"))? {
                    for file in fs::read_dir(version?.path()).into_iter().flatten().flatten() {
                        if file.file_name().to_string_lossy().starts_with("table_") {
                            seeds.push(unpack(&fs::read(file.path())?)?);
                        }
                    }
                }
                seeds
            }
            Target::Cells => {
                let tables = (12..18).map(sample_table).chain([published_table()]);
                tables.map(String::into_bytes).collect()
            }
        })
    }

    /// Succeeds if the input is accepted. What is accepted is then used, which may fail.
    pub fn attempt(&self, input: &[u8]) -> Result<()> {
        let mut run = Run::new()?;
        match self.target {
            Target::Container => {
                self.as_file(input, |path| checkpoint::inspect(path)).ok();
                checkpoint::tensors_to_bytes(checkpoint::tensors_from_bytes(input)?)?;
                run.net.load_bytes(input)?;
            }
            Target::Weights => run.net.load_bytes(&pack(input))?,
            Target::Optimizer => run.opt.load_bytes(&pack(input))?,
            Target::Resume => run.state().load_bytes(&pack(input))?,
            Target::TableModel => {
                let model = self.as_file(&pack(input), |path| Model::load(path))?;
                serve(&model, sample_table(5).as_bytes());
                model.range(0.9).inspect(|model| serve(model, sample_table(5).as_bytes())).ok();
                return Ok(());
            }
            Target::Cells => return self.read_table(input),
        }
        let (x, y) = run.loader.next_batch()?;
        run.net.compile(nn::Loss::Mse)?.run(&x, &y, &mut run.opt).ok();
        run.schedule.step_on(&mut run.opt, 1.).ok();
        Ok(())
    }

    fn as_file<T>(
        &self,
        bytes: &[u8],
        open: impl FnOnce(&std::path::Path) -> tealight::Result<T>,
    ) -> Result<T> {
        let path = self.folder.path().join("input");
        // Overwriting would make some file systems wait for the disk.
        fs::remove_file(&path).ok();
        fs::write(&path, bytes)?;
        Ok(open(&path)?)
    }

    /// The input itself picks what is done with it, so that a finding can be repeated.
    fn read_table(&self, input: &[u8]) -> Result<()> {
        serve(&self.model, input);
        let (csv, target) = match input.len() % 3 {
            _ if input.first().is_some_and(u8::is_ascii_digit) => {
                (Csv::from_reader(input).no_header(), "4")
            }
            0 => (Csv::from_reader(input), "size"),
            _ => (Csv::from_reader(input), "class"),
        };
        let table = Table::read(csv, &Columns::predicting(target))?;
        table.to_string();
        if input.len().is_multiple_of(19) {
            table.separability(None).map(|verdict| verdict.to_string()).ok();
            table.train(Learner::Perceptron, |_| {}).ok();
        }
        Ok(())
    }
}

/// A target whose seeds are refused would fuzz little but the refusal.
pub fn check_seeds() -> Result<()> {
    for &target in Target::value_variants() {
        let subject = Subject::new(target)?;
        let seeds = subject.seeds()?;
        anyhow::ensure!(!seeds.is_empty(), "{target:?} has no seed");
        for seed in &seeds {
            subject.attempt(seed).with_context(|| format!("{target:?} refuses a seed"))?;
        }
        println!("{target:?}: {} seeds, all accepted", seeds.len());
    }
    Ok(())
}

/// A file as three parts with zeros between: tealight's metadata, the tensors' header, their bytes.
/// There is no checksum, no length and no escaped JSON, any of which would stop most mutations.
pub fn unpack(file: &[u8]) -> Result<Vec<u8>> {
    let (len, rest) = file.split_first_chunk().context("the file is too short")?;
    let (header, data) = rest.split_at(u64::from_le_bytes(*len) as usize);
    let mut header: serde_json::Map<String, Value> = serde_json::from_slice(header)?;
    let metadata = header.remove("__metadata__").unwrap_or_default();
    let text = metadata["tealight"].as_str().context("the file is not tealight's")?;
    let mut stamp: serde_json::Map<String, Value> = serde_json::from_str(text)?;
    stamp.remove("checksum");
    Ok([&serde_json::to_vec(&stamp)?, &serde_json::to_vec(&header)?, data].join(&0))
}

/// The reverse of [`unpack`], for any input.
pub fn pack(input: &[u8]) -> Vec<u8> {
    let mut parts = input.splitn(3, |&byte| byte == 0);
    let [stamp, tensors, data] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let metadata = json!({ "tealight": String::from_utf8_lossy(stamp) });
    let mut header = format!(r#"{{"__metadata__":{metadata},"#).into_bytes();
    header.extend(tensors.iter().skip(1));
    header.resize(header.len().next_multiple_of(8), b' ');
    [&(header.len() as u64).to_le_bytes(), &header[..], data].concat()
}

/// What a file is loaded into. Each input gets a new one.
struct Run {
    net: Mlp,
    opt: optim::Adam,
    schedule: Scheduler,
    loader: Loader,
}

impl Run {
    fn new() -> Result<Self> {
        tealight::manual_seed(0);
        let (net, (x, y)) = (Mlp::new(&[2, 3, 1], nn::Activation::Relu)?, toy::moons(10, 0.1)?);
        let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
        let schedule = Scheduler::one_cycle(&mut opt, 0.1, 5)?
            .then(5, Scheduler::cosine(&mut opt, 9, 0.)?, &mut opt)?
            .chain(Scheduler::on_plateau(&mut opt, 0.5, 1)?);
        Ok(Self { net, opt, schedule, loader: Loader::new(&x, &y, 4)?.shuffle() })
    }

    fn state(&mut self) -> Resume<'_> {
        Resume::new(&self.net, &mut self.opt).scheduler(&mut self.schedule).loader(&mut self.loader)
    }
}

fn serve(model: &Model, rows: &[u8]) {
    let csv = || Csv::from_reader(rows);
    model.to_string();
    model
        .predict(csv())
        .and_then(|predictions| predictions.keep_all().write_csv(std::io::sink()))
        .ok();
    model.evaluate(csv()).map(|evaluation| evaluation.to_string()).ok();
}

/// A model that can predict [`sample_table`].
pub fn sample_model() -> Result<Model> {
    Ok(Model::load(tealight_bench::root().join("tests/formats/v1/table_classifier.safetensors"))?)
}

/// [`sample_table`] with a title, units, a side block, a repeated header, a total and a note.
fn published_table() -> String {
    let body = sample_table(7).replacen('\n', "\nkg,,,,,mean,3\n", 1);
    format!(
        "Sizes\n\n{body}{}Total,,,\n\nSource: a survey\n",
        sample_table(6).replace("2024-03", "15-Mar")
    )
}

/// A small table with numbers, dates and categories, whose target is `class`.
pub fn sample_table(rows: usize) -> String {
    let row = |i: usize| {
        let (colour, class) = (["red", "green", "blue"][i % 3], ["no", "yes"][i * 37 % 101 / 51]);
        format!("{}.5,2024-03-{:02},{colour},{class}\n", i * 37 % 101, i % 28 + 1)
    };
    ["size,day,colour,class\n".to_owned()].into_iter().chain((0..rows).map(row)).collect()
}
