//! The `tealight` command: arguments and printing, over `tealight-table`.

mod args;

use anyhow::{Context, Result, ensure};
use args::{Cli, Command, Train};
use clap::Parser;
use indicatif::ProgressBar;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tealight_core::{Error, checkpoint};
use tealight_table::{Model, Progress, Table, Task};

fn main() -> ExitCode {
    let cli = Cli::parse();
    tealight_core::set_num_threads(cli.threads.map_or(0, usize::from));
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tell("error", [format!("{error:#}")]);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Train(arguments) => train(&arguments),
        Command::Predict { model, data } => {
            let model = Model::load(model)?;
            let mut predictions = model.predict(data.open()?)?;
            predictions.write_csv(io::stdout().lock())?;
            tell("warning", predictions.warnings());
            Ok(())
        }
        Command::Evaluate { model, data, json } => {
            let evaluation = Model::load(model)?.evaluate(data.open()?)?;
            tell("warning", &evaluation.warnings);
            if json { show(serde_json::to_string(&evaluation)?) } else { show(evaluation) }
        }
        Command::Separable { roles, positive, json, data } => {
            let table = Table::read(data.open()?, &roles.columns().task(Task::Classify))?;
            let verdict = table.separability(positive.as_deref())?;
            tell("notice", table.notices());
            tell("warning", &verdict.warnings);
            if json { show(serde_json::to_string(&verdict)?) } else { show(verdict) }
        }
        Command::Inspect { file } => {
            show(checkpoint::inspect(&file)?)?;
            Model::load(&file).map_or(Ok(()), show)
        }
    }
}

fn train(arguments: &Train) -> Result<()> {
    let mut taken = Vec::from_iter(arguments.data.path.canonicalize());
    for path in [&arguments.out].into_iter().chain(&arguments.plot) {
        let resolved = destination(path)?;
        ensure!(
            !taken.contains(&resolved),
            "{path:?} is named twice and would be overwritten; choose another name"
        );
        taken.push(resolved);
    }
    let table = Table::read(arguments.data.open()?, &arguments.columns())?;
    let mut introduction = Some(&table);
    tealight_core::manual_seed(arguments.seed);
    // It draws on standard error, and only if that is a terminal.
    let spinner = ProgressBar::new_spinner();
    let trained = table.train(arguments.learner(), |Progress { network, networks, epoch, validation_loss, .. }| {
        // Held back until training has begun, so that a refusal is one line. A reader who has gone stops nothing.
        if let Some(table) = introduction.take() {
            show(table).ok();
            tell("notice", table.notices());
        }
        spinner.set_message(format!("network {network} of {networks}, epoch {epoch}, validation loss {validation_loss:.4}"));
    });
    spinner.finish_and_clear();
    let trained = trained?;
    tell("notice", &trained.notices);
    // From here Ctrl-C only sets a flag, so that it cannot strand a temporary file in mid-save.
    signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
    arguments.plot.iter().try_for_each(|path| trained.plot(path))?;
    trained.model.save(&arguments.out)?;
    show(format!("saved {:?}\n{trained}", arguments.out))
}

/// Where `path` leads. A wrong folder is better found before training than after.
fn destination(path: &Path) -> Result<PathBuf> {
    ensure!(!path.is_dir(), "{path:?} is a folder; give a file's name");
    let whole = std::path::absolute(path)?;
    let folder = whole.parent().unwrap_or(&whole).canonicalize();
    let folder =
        folder.with_context(|| format!("cannot write {path:?}; create its folder first"))?;
    Ok(path.canonicalize().unwrap_or_else(|_| folder.join(whole.file_name().unwrap_or_default())))
}

/// `println!` would panic on a closed pipe.
fn show(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}").map_err(Error::Io)?)
}

fn tell(kind: &str, lines: impl IntoIterator<Item: Display>) {
    for line in lines {
        writeln!(io::stderr(), "{kind}: {line}").ok();
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Io(cause)) if cause.kind() == io::ErrorKind::BrokenPipe)
}
