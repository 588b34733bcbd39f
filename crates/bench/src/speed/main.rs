//! Times tealight beside its peers. `docs/performance.md` gives the method and the latest figures.

mod chart;
mod datasets;
mod entrants;
mod generation;
mod models;
mod race;
mod report;
mod sweep;
mod workload;

use anyhow::{Result, ensure};
use clap::Parser;
use race::Entrant;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tealight_kernels::Level;

/// Times a training step and inference, beside plain Candle.
#[derive(Parser)]
struct Options {
    /// Add the Python peers, SmolLM2 and the runs on real data. Needs micromamba the first time
    #[arg(long)]
    peers: bool,
    /// Run only these: a workload's name, `dense`, `tuned`, `families`, `single`, `inference`, `smollm2`, `perceptron` or `adult`
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Time every operation beside PyTorch instead, or those whose cases start with these names
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 0..)]
    sweep: Option<Vec<String>>,
    /// How many rounds a median is taken over. More make it steadier on a shared host
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..1000))]
    rounds: u16,
    /// How many turns an entrant has in a round
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..1000))]
    turns: u16,
    /// Draw the training times, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// The folder that holds adult-train.csv and adult-test.csv
    #[arg(long, value_name = "FOLDER", default_value = "../shared/data")]
    tables: PathBuf,
    /// Be one entrant: its name and its input
    #[arg(long, hide = true, num_args = 2)]
    entrant: Vec<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let [name, input] = &options.entrant[..] {
        return entrants::serve(name, input.as_ref());
    }
    ensure!(!cfg!(debug_assertions), "an unoptimised build would mislead; add --release");
    let parts = workload::ALL.iter().map(|workload| workload.name);
    let parts = parts.chain(models::all().map(|model| model.name));
    let parts = parts.chain(["dense"]).chain(models::GROUPS.iter().map(|group| group.0));
    let parts = Vec::from_iter(parts.chain(["inference", "smollm2", "perceptron", "adult"]));
    for name in &options.only {
        ensure!(parts.contains(&name.as_str()), "there is no part {name:?}; choose from {parts:?}");
    }
    let wanted =
        |name: &str| options.only.is_empty() || options.only.iter().any(|only| only == name);
    let folder = tempfile::tempdir()?;
    if let Some(only) = &options.sweep {
        return sweep::run(&python()?, folder.path(), only);
    }
    let [input, images] =
        ["input.safetensors", "images.safetensors"].map(|name| folder.path().join(name));
    // Real data is timed last, but half an hour is too long to wait to hear that it is missing.
    let [perceptron, adult] = ["perceptron", "adult"].map(|name| options.peers && wanted(name));
    ensure!(
        !adult || options.tables.join("adult-train.csv").exists(),
        "{:?} has no adult-train.csv; name its folder with --tables",
        options.tables
    );
    if perceptron {
        datasets::write_fashion_mnist(&images)?;
    }
    let python = options.peers.then(python).transpose()?;
    let peer = |name, cores| python.as_ref().map(|python| Entrant::peer(python, name, cores));
    let rounds = options.rounds.into();
    let race = |entrants: &[Entrant], input: &Path| {
        race::run(entrants, input, rounds, options.turns.into())
    };
    // A fit to real data takes up to several seconds, and is a round by itself.
    let race_fits = |entrants: &[Entrant], input: &Path| race::run(entrants, input, rounds, 1);

    let mut entrants = Vec::from(
        ["compiled", "eager", "own struct", "Candle", "peak"].map(|name| Entrant::own(name, 1)),
    );
    entrants.extend(report::PEERS.into_iter().filter_map(|name| peer(name, 1)));
    if tealight_kernels::level() > Level::Avx2 {
        entrants.extend(["compiled", "peak"].map(|name| Entrant::own(name, 1).on_avx2()));
    }
    let cores = std::thread::available_parallelism()?.get();
    if cores > 1 {
        entrants.extend(["compiled", "eager"].map(|name| Entrant::own(name, 2)));
        entrants.extend(report::PEERS.into_iter().filter_map(|name| peer(name, 2)));
    }
    let mut races = Vec::new();
    for workload in workload::ALL.iter().filter(|workload| wanted("dense") || wanted(workload.name))
    {
        eprintln!("timing {}", workload.name);
        workload.write(&input, workload.batch)?;
        races.push((workload, race(&entrants, &input)?.agreeing()?));
    }
    if !races.is_empty() {
        report::training(&races);
        options.chart.iter().try_for_each(|path| chart::draw(&races, path))?;
    }

    for (group, models) in models::GROUPS {
        let mut races = Vec::new();
        for model in models.iter().filter(|model| wanted(group) || wanted(model.name)) {
            eprintln!("timing {}", model.name);
            let entrants = model.entrants(python.as_deref(), cores);
            races.push((model, race(&entrants, &model.write(folder.path())?)?.agreeing()?));
        }
        if !races.is_empty() {
            models::report(&races);
        }
    }

    if wanted("inference") {
        let entrants = Vec::from_iter(
            [Entrant::own("predictor", 1), Entrant::own("Candle inference", 1)]
                .into_iter()
                .chain(peer("PyTorch inference", 1)),
        );
        for (workload, batch) in
            workload::ALL[1..4].iter().flat_map(|workload| [(workload, 1), (workload, 1024)])
        {
            workload.write(&input, batch)?;
            report::duel(
                &format!("Inference on {} at batch {batch}", workload.name),
                "loss",
                &race(&entrants, &input)?.agreeing()?,
            );
        }
    }
    if options.peers && wanted("smollm2") {
        let own = generation::OWN.map(|name| Entrant::own(name, 1));
        let peers = generation::PEERS.into_iter().filter_map(|name| peer(name, 1));
        let race = race_fits(&Vec::from_iter(own.into_iter().chain(peers)), &generation::fetch()?)?;
        report::duel("A token of SmolLM2", "first token", &race);
    }
    if perceptron {
        for (own, other) in datasets::PERCEPTRONS {
            let entrants = Vec::from_iter([Entrant::own(own, 1)].into_iter().chain(peer(other, 1)));
            report::duel(
                "Five epochs of Fashion-MNIST",
                "test accuracy",
                &race_fits(&entrants, &images)?,
            );
        }
    }
    if adult {
        let peers = ["boosting, one-hot", "boosting, categories"]
            .into_iter()
            .filter_map(|name| peer(name, 1));
        let entrants = Vec::from_iter([Entrant::own("table model", 1)].into_iter().chain(peers));
        report::duel("Adult", "test accuracy", &race_fits(&entrants, &options.tables)?);
    }
    Ok(())
}

/// The peers' interpreter, which is installed if it is not there yet.
fn python() -> Result<PathBuf> {
    let output = Command::new(tealight_bench::root().join("scripts/python-env"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "cannot set up the peers' Python");
    Ok(PathBuf::from(String::from_utf8(output.stdout)?.trim()).join("python"))
}
