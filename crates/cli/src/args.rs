//! The command line.

use anyhow::{Result, bail};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;
use tealight_table::{Columns, Csv, DateOrder, Decimal, Learner, Model, Task};

const EXAMPLES: &str = "Examples:
  tealight train penguins.csv --target species --out model.safetensors
  tealight predict model.safetensors new.csv > predictions.csv
  tealight evaluate model.safetensors test.csv --json
  tealight separable iris.csv --no-header --target 5 --positive Iris-setosa
  tealight inspect model.safetensors";

/// Train a small neural network on a CSV file, and predict from it.
#[derive(Parser)]
#[command(name = "tealight", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The most threads to use [default: all the cores that the process may use]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<std::num::NonZeroUsize>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, and save it as one file
    #[command(after_help = "Examples:
  tealight train penguins.csv --target species --out model.safetensors
  tealight train wine.csv --target quality --ignore bottle --report wine.html --out model.safetensors")]
    Train(Train),
    /// Write a prediction for each row, as CSV on standard output or to a file
    #[command(after_help = "Examples:
  tealight predict model.safetensors new.csv > predictions.csv
  tealight predict model.safetensors new.csv --keep id --threshold 0.2
  tealight predict model.safetensors new.csv --range 0.9 --keep-all --out answers.xlsx
  cat new.csv | tealight predict model.safetensors -")]
    Predict(Predict),
    /// Score a model on rows whose targets are known
    #[command(after_help = "Example:\n  tealight evaluate model.safetensors test.csv --json")]
    Evaluate {
        #[command(flatten)]
        model: Saved,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Prove that a hyperplane parts one class from the rest, or that none does
    #[command(
        after_help = "Example:\n  tealight separable iris.csv --no-header --target 5 --positive Iris-setosa"
    )]
    Separable {
        #[command(flatten)]
        roles: Roles,
        /// The class to part from the rest, if there are more than two
        #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
        positive: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Describe any safetensors file
    #[command(after_help = "Example:\n  tealight inspect model.safetensors")]
    Inspect {
        /// The file
        file: PathBuf,
    },
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub roles: Roles,
    /// Where to save the model
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// What to train
    #[arg(long, default_value = "mlp")]
    model: ModelName,
    /// What the target holds [default: inferred]
    #[arg(long)]
    task: Option<TaskName>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Draw the learning curves, as SVG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Write a page of the scores, the importances and the columns, as HTML
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Hold out together the rows that share this column's value, such as one patient's
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Score on the rows that are latest in this column
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Which of two classes is looked for [default: 1, yes or true, or else the rarer]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    #[command(flatten)]
    pub data: Data,
}

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    pub model: Saved,
    /// Add `low` and `high`, which hold the truth for this share of rows, such as 0.9
    #[arg(long, value_name = "SHARE", allow_hyphen_values = true)]
    pub range: Option<f64>,
    /// Write a CSV file, or a workbook if the name ends in .xlsx
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Copy a column, such as an id, into the output (can be repeated)
    #[arg(long, value_name = "COLUMN")]
    pub keep: Vec<String>,
    /// Copy every column into the output
    #[arg(long, conflicts_with = "keep")]
    pub keep_all: bool,
    /// Give a row that cannot be read an empty prediction, and go on
    #[arg(long)]
    pub skip_bad_rows: bool,
    #[command(flatten)]
    pub data: Data,
}

#[derive(Args)]
pub struct Saved {
    /// A file that `train` wrote
    pub model: PathBuf,
    /// With two classes, answer the positive one from this probability up [default: 0.5]
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    pub threshold: Option<f64>,
    /// Which of two classes is looked for [default: as in training]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
}

#[derive(Args)]
pub struct Roles {
    /// The column to predict: a name, or a position from 1 with --no-header
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// Leave a column out (can be repeated)
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Use a column as numbers or dates (can be repeated)
    #[arg(long, value_name = "COLUMN")]
    numeric: Vec<String>,
    /// Use a column as categories (can be repeated)
    #[arg(long, value_name = "COLUMN")]
    categorical: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the table")]
pub struct Data {
    /// A CSV file, plain or in gzip, a workbook (xlsx, xls or ods), or - for standard input
    #[arg(value_name = "DATA", help_heading = "Arguments")]
    pub path: PathBuf,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The sheet of a workbook [default: the first visible one that has the columns]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The separator: one character, `tab` or `space` [default: detected]
    #[arg(long, value_parser = delimiter)]
    delimiter: Option<char>,
    /// Such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long)]
    encoding: Option<String>,
    /// The decimal mark [default: what the numbers show]
    #[arg(long)]
    decimal: Option<DecimalName>,
    /// How to read 03/04/2024 [default: what the dates show]
    #[arg(long)]
    date_order: Option<DateOrderName>,
    /// Another text that marks a missing cell, as NA does (can be repeated)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// A text such as NA that is a category or a class here; among numbers, - is then zero (can be repeated)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    not_missing: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModelName {
    Mlp,
    Perceptron,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    Classify,
    Regress,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalName {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum DateOrderName {
    DayFirst,
    MonthFirst,
}

fn delimiter(text: &str) -> Result<char> {
    match (text, text.parse()) {
        ("tab" | "\\t", _) => Ok('\t'),
        ("space", _) => Ok(' '),
        (_, Ok(character)) => Ok(character),
        _ => bail!("give one character, `tab` or `space`"),
    }
}

impl Train {
    pub fn learner(&self) -> Learner {
        match self.model {
            ModelName::Mlp => Learner::Mlp,
            ModelName::Perceptron => Learner::Perceptron,
        }
    }

    pub fn columns(&self) -> Columns {
        let mut columns = self.roles.columns();
        columns = self.group.as_deref().into_iter().fold(columns, Columns::group);
        columns = self.time.as_deref().into_iter().fold(columns, Columns::time);
        columns = self.positive.as_deref().into_iter().fold(columns, Columns::positive);
        match self.task {
            None => columns,
            Some(TaskName::Classify) => columns.task(Task::Classify),
            Some(TaskName::Regress) => columns.task(Task::Regress),
        }
    }
}

impl Saved {
    pub fn load(&self) -> Result<Model> {
        let model = Model::load(&self.model)?;
        let model = self.positive.as_deref().into_iter().try_fold(model, Model::positive)?;
        Ok(self.threshold.into_iter().try_fold(model, Model::threshold)?)
    }
}

impl Roles {
    pub fn columns(&self) -> Columns {
        let columns = Columns::predicting(&self.target);
        let columns = self.ignore.iter().fold(columns, |columns, name| columns.ignore(name));
        let columns = self.numeric.iter().fold(columns, |columns, name| columns.numeric(name));
        self.categorical.iter().fold(columns, |columns, name| columns.categorical(name))
    }
}

impl Data {
    pub fn open(&self) -> Result<Csv<'static>> {
        let mut csv = match self.path.to_str() {
            Some("-") => Csv::from_reader(std::io::stdin()),
            _ => Csv::open(&self.path)?,
        };
        if self.no_header {
            csv = csv.no_header();
        }
        csv = self.delimiter.into_iter().fold(csv, Csv::delimiter);
        csv = self.encoding.as_deref().into_iter().fold(csv, Csv::encoding);
        csv = self.sheet.as_deref().into_iter().fold(csv, Csv::sheet);
        csv = self.not_missing.iter().fold(csv, |csv, text| csv.not_missing(text));
        csv = match self.decimal {
            None => csv,
            Some(DecimalName::Point) => csv.decimal(Decimal::Point),
            Some(DecimalName::Comma) => csv.decimal(Decimal::Comma),
        };
        csv = match self.date_order {
            None => csv,
            Some(DateOrderName::DayFirst) => csv.date_order(DateOrder::DayFirst),
            Some(DateOrderName::MonthFirst) => csv.date_order(DateOrder::MonthFirst),
        };
        Ok(self.missing.iter().fold(csv, |csv, mark| csv.missing(mark)))
    }
}
