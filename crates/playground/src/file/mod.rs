//! From a table to points.

mod guess;

use crate::cloud::{Axis, Cloud};
use crate::limits;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tealight::table::{Csv, Decimal, Frame};

#[derive(Deserialize)]
struct Request {
    reading: Reading,
    /// The columns that were chosen, and the names that all had then.
    chosen: Option<(Choice, Vec<String>)>,
}

/// What a file cannot always tell of itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    header: Option<bool>,
    encoding: Option<String>,
    delimiter: Option<char>,
    missing: Option<String>,
    decimal_comma: Option<bool>,
}

#[derive(Deserialize, Serialize)]
struct Choice {
    x: String,
    y: String,
    label: String,
}

#[derive(Serialize)]
struct Opened {
    columns: Columns,
    /// If the choice gives no points, another still may.
    picked: Result<Picked, String>,
}

/// The columns to choose among, and those in use.
#[derive(Serialize)]
struct Columns {
    names: Vec<String>,
    numeric: Vec<String>,
    choice: Choice,
    /// The axes that only count the rows.
    counters: Vec<String>,
    /// The first row was found to be data.
    headless: bool,
}

#[derive(Serialize)]
struct Picked {
    cloud: Cloud,
    /// How many rows lack one of the three cells.
    incomplete: usize,
}

impl Reading {
    /// The table, and whether its first row was found to be data.
    fn table(&self, bytes: &[u8]) -> Result<(Frame, bool)> {
        let headed = self.frame(bytes, self.header.unwrap_or(true));
        let bare = self.header.is_none().then(|| self.frame(bytes, false).ok()).flatten();
        // A header that lacks the row names' column, as R's does, is passed over as a title.
        let has_more = |bare: &Frame| headed.as_ref().ok().map(rows) != Some(rows(bare));
        match bare.filter(guess::starts_with_data).filter(has_more) {
            Some(bare) => Ok((bare, true)),
            None => Ok((headed?, false)),
        }
    }

    fn frame(&self, bytes: &[u8], header: bool) -> Result<Frame> {
        let mut csv = Csv::from_reader(bytes);
        if !header {
            csv = csv.no_header();
        }
        if let Some(label) = &self.encoding {
            csv = csv.encoding(label);
        }
        if let Some(delimiter) = self.delimiter {
            csv = csv.delimiter(delimiter);
        }
        if let Some(mark) = &self.missing {
            csv = csv.missing(mark);
        }
        if let Some(comma) = self.decimal_comma {
            csv = csv.decimal(if comma { Decimal::Comma } else { Decimal::Point });
        }
        Ok(Frame::read(csv)?)
    }
}

impl Choice {
    /// The columns in the same places, since another encoding or header changes their names.
    fn renamed(&self, old: &[String], new: &[String]) -> Option<Self> {
        let find = |name| Some(new[old.iter().position(|known| known == name)?].clone());
        if old.len() != new.len() {
            return None;
        }
        Some(Self { x: find(&self.x)?, y: find(&self.y)?, label: find(&self.label)? })
    }
}

fn rows(frame: &Frame) -> usize {
    frame.names().next().and_then(|name| frame.texts(name).ok()).map_or(0, |texts| texts.len())
}

/// The library would take these for text in an unknown encoding.
fn is_picture(bytes: &[u8]) -> bool {
    let starts: [&[u8]; 6] =
        [b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"];
    starts.iter().any(|start| bytes.starts_with(start))
        || matches!(bytes.get(8..12), Some(b"WEBP" | b"heic" | b"avif")) && bytes[..8].contains(&0)
        || matches!(bytes, [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..])
}

/// Reads a table, and answers a request in JSON with its columns and their points.
pub fn open(bytes: &[u8], request: &str) -> Result<String> {
    let Request { reading, chosen } = serde_json::from_str(request)?;
    ensure!(!is_picture(bytes), "it is a picture, not a table; open a CSV file or a workbook");
    let (frame, headless) = reading.table(bytes)?;
    let names: Vec<_> = frame.names().map(String::from).collect();
    let numeric: Vec<_> = frame.numeric_names().map(String::from).collect();
    ensure!(
        numeric.len() >= 2 && names.len() >= 3,
        "the page needs a table with two columns of numbers and one of labels, but this has {} column(s), {} of numbers",
        names.len(),
        numeric.len()
    );
    let rows = rows(&frame);
    ensure!(
        rows <= limits::POINTS,
        "its {rows} rows are past the limit of {}; open a sample of them",
        limits::POINTS
    );
    let choice = chosen
        .and_then(|(choice, old)| choice.renamed(&old, &names))
        .or_else(|| guess::choice(&frame, &names, &numeric))
        .context("no column is left for the label")?;
    let picked = pick(&frame, &choice).map_err(|reason| reason.to_string());
    let counters =
        [&choice.x, &choice.y].into_iter().filter(|name| guess::counts_rows(&frame, name));
    let counters = counters.cloned().collect();
    let columns = Columns { names, numeric, choice, counters, headless };
    Ok(serde_json::to_string(&Opened { columns, picked })?)
}

fn pick(frame: &Frame, Choice { x, y, label }: &Choice) -> Result<Picked> {
    let labels = frame.texts(label)?;
    let cells = frame.numbers(x)?.into_iter().zip(frame.numbers(y)?).zip(&labels);
    let rows: Vec<_> =
        cells.filter_map(|((x, y), label)| Some(([x?, y?], label.as_ref()?))).collect();

    let mut classes = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|&(_, label)| label)));
    let number = |class: &str| class.parse().unwrap_or(f64::INFINITY);
    classes.sort_by(|a, b| number(a).total_cmp(&number(b)));
    ensure!(!rows.is_empty(), "no row has all of {x:?}, {y:?} and {label:?}; choose other columns");
    ensure!(
        classes.len() > 1,
        "column {label:?} has one class only, {:?}; choose a label with two or more",
        classes[0]
    );
    ensure!(
        classes.len() <= limits::CLASSES,
        "the {} classes in column {label:?} are past the limit of {}; choose another label",
        classes.len(),
        limits::CLASSES
    );

    let axis = |name: &str, side: usize| {
        let values = rows.iter().map(|(values, _)| values[side]);
        let (low, high) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        ensure!(low < high, "column {name:?} is {low} in every row; choose another");
        Ok(Axis::spanning(name.into(), low, high))
    };
    let axes = [axis(x, 0)?, axis(y, 1)?];
    let point = |&([x, y], label): &([f64; 2], &String)| {
        let class = classes.iter().take_while(|&&class| class != label).count();
        ([axes[0].coordinate(x), axes[1].coordinate(y)], class)
    };
    let points = rows.iter().map(point).collect();
    let cloud = Cloud::new(points, classes.into_iter().cloned().collect(), axes);
    Ok(Picked { cloud, incomplete: labels.len() - rows.len() })
}
