//! The `tealight` command: arguments and printing, over `tealight-table`.

mod args;
mod outputs;
mod workbook;

use anyhow::Result;
use args::{Cli, Command, Predict, Train};
use clap::Parser;
use indicatif::ProgressBar;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use tealight_core::{Error, checkpoint, internal::write_atomically};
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
        Command::Predict(arguments) => predict(&arguments),
        Command::Evaluate { model, data, json } => {
            let evaluation = model.load()?.evaluate(data.open()?)?;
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
    let paths = [&arguments.out].into_iter().chain(&arguments.plot).chain(&arguments.report);
    outputs::check(&arguments.data.path, None, paths)?;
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
    outputs::finish_whatever_comes()?;
    // The model comes first, so that nothing else can cost it.
    trained.model.save(&arguments.out)?;
    let shown = show(format!("saved {:?}\n{trained}", arguments.out));
    arguments.plot.iter().try_for_each(|path| trained.plot(path))?;
    arguments.report.iter().try_for_each(|path| trained.report(path))?;
    shown
}

fn predict(arguments: &Predict) -> Result<()> {
    let Predict { model: saved, data, out, .. } = arguments;
    outputs::check(&data.path, Some(&saved.model), out.iter())?;
    let is_workbook = out.as_deref().map(workbook::is_named).transpose()? == Some(true);
    let model = arguments.range.into_iter().try_fold(saved.load()?, Model::range)?;
    let mut predictions =
        arguments.keep.iter().try_fold(model.predict(data.open()?)?, |all, name| all.keep(name))?;
    if arguments.keep_all {
        predictions = predictions.keep_all();
    }
    if arguments.skip_bad_rows {
        predictions = predictions.skip_bad_rows();
    }
    if let Some(path) = out {
        let mut bytes = Vec::new();
        match is_workbook {
            true => bytes = workbook::of(&mut predictions)?,
            false => predictions.write_csv(&mut bytes)?,
        }
        outputs::finish_whatever_comes()?;
        write_atomically(path, &bytes)?;
    } else {
        predictions.write_csv(io::stdout().lock())?;
    }
    let rule =
        |(least, class)| format!("answered {class:?} wherever its probability is {least} or more");
    tell("notice", saved.threshold.zip(model.positive_class()).map(rule));
    let shifts = model
        .validation()
        .into_iter()
        .flat_map(|own| &own.shifts)
        .filter(|_| arguments.range.is_some());
    tell(
        "warning",
        shifts.map(|shift| match shift.is_later {
            true => format!(
                "the ranges are too narrow for later rows; for those, train with --time {:?}",
                shift.column
            ),
            false => format!(
                "the ranges are too narrow for a new {0:?}; for that, train with --group {0:?}",
                shift.column
            ),
        }),
    );
    tell("warning", predictions.warnings());
    Ok(())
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
