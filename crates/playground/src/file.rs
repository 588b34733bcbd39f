//! From a table to points.

use crate::cloud::{Axis, Cloud};
use crate::limits;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tealight::table::{Csv, Decimal, Frame};

/// What a file cannot always tell of itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    header: Option<bool>,
    encoding: Option<String>,
    delimiter: Option<char>,
    missing: Option<String>,
    decimal_comma: Option<bool>,
}

#[derive(Deserialize, Serialize)]
pub struct Choice {
    x: String,
    y: String,
    label: String,
}

/// The columns to choose among, and a first guess.
#[derive(Serialize)]
pub struct Columns {
    names: Vec<String>,
    numeric: Vec<String>,
    choice: Choice,
    /// The first row was found to be data.
    headless: bool,
}

#[derive(Serialize)]
pub struct Picked {
    cloud: Cloud,
    /// How many rows lack one of the three cells.
    incomplete: usize,
}

impl Reading {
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

/// Whether most columns of numbers are also headed by a number.
fn starts_with_data(frame: &Frame) -> bool {
    let is_number = |name: &&str| name.replace(',', ".").parse().is_ok_and(f64::is_finite);
    2 * frame.numeric_names().filter(is_number).count() > frame.numeric_names().count()
}

pub fn read(bytes: &[u8], reading: &Reading) -> Result<(Frame, Columns)> {
    let mut frame = reading.frame(bytes, reading.header.unwrap_or(true))?;
    let headless = reading.header.is_none() && starts_with_data(&frame);
    if headless {
        frame = reading.frame(bytes, false)?;
    }
    let names: Vec<_> = frame.names().map(String::from).collect();
    let numeric: Vec<_> = frame.numeric_names().map(String::from).collect();
    ensure!(
        numeric.len() >= 2 && names.len() >= 3,
        "the page needs a table with two columns of numbers and one of labels, but this has {} column(s), {} of numbers",
        names.len(),
        numeric.len()
    );
    let rows = frame.texts(&names[0])?.len();
    ensure!(
        rows <= limits::POINTS,
        "its {rows} rows are past the limit of {}; open a sample of them",
        limits::POINTS
    );
    let choice = guess(&frame, &names, &numeric).context("no column is left for the label")?;
    Ok((frame, Columns { names, numeric, choice, headless }))
}

/// Labels are mostly last or first, and have few values. The axes are the first other numbers.
fn guess(frame: &Frame, names: &[String], numeric: &[String]) -> Option<Choice> {
    let has_classes = |name: &String| {
        let classes = |texts: Vec<_>| BTreeSet::from_iter(texts.into_iter().flatten()).len();
        frame.texts(name).is_ok_and(|texts| (2..=limits::CLASSES).contains(&classes(texts)))
    };
    let mut labels: Vec<_> = names.last().into_iter().chain(names).collect();
    labels.sort_by_cached_key(|name| (!has_classes(name), numeric.contains(name)));
    labels.into_iter().find_map(|label| {
        let mut axes = numeric.iter().filter(|name| *name != label).cloned();
        Some(Choice { x: axes.next()?, y: axes.next()?, label: label.clone() })
    })
}

pub fn pick(frame: &Frame, Choice { x, y, label }: Choice) -> Result<Picked> {
    let labels = frame.texts(&label)?;
    let cells = frame.numbers(&x)?.into_iter().zip(frame.numbers(&y)?).zip(&labels);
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

    let axis = |name: String, side: usize| {
        let values = rows.iter().map(|(values, _)| values[side]);
        let (low, high) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        ensure!(low < high, "column {name:?} is {low} in every row; choose another");
        Ok(Axis::spanning(name, low, high))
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
