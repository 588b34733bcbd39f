//! The column to predict.

use super::cells::Cells;
use super::frame::Frame;
use super::values::{Categories, Quantities};
use super::{Columns, Task, infer};
use crate::limits;
use crate::read::cell::unit::is_among;
use crate::read::cell::{self, Convention, Form, Scale, excerpt};
use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};

/// More whole numbers than this are a count, and not codes for classes.
const MOST_CODES: usize = 20;
/// The words that end the names of columns of classes.
const KINDS: &str = "status class label category type kind group cluster segment code id";

/// What a model's outputs stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outputs {
    /// A logit for each of these.
    Classes(Vec<String>),
    /// One output, which is `(target - mean) / deviation`.
    Number { mean: f64, deviation: f64, convention: Convention, unit: Option<String> },
}

impl Outputs {
    pub fn count(&self) -> usize {
        if let Self::Classes(classes) = self { classes.len() } else { 1 }
    }
}

#[derive(Debug)]
pub(crate) struct Target {
    pub name: String,
    /// Sorted, and empty for regression.
    pub classes: Vec<String>,
    /// Which of two classes is the one that is looked for.
    pub positive: Option<usize>,
    /// Each row's number, or the place of its class. NaN where missing.
    pub rows: Vec<f64>,
    /// How the numbers are written.
    pub form: Option<Form>,
}

impl Target {
    pub fn new(
        frame: &Frame,
        position: usize,
        columns: &Columns,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let (cells, task) = (&frame.columns[position], columns.task);
        let name = excerpt(&cells.name);
        let placed = |cause| error!("{}, column {name:?}: {cause}", frame.name);
        let numeric =
            task.map_or(frame.scale(position) == Some(Scale::Number), |task| task == Task::Regress);
        let otherwise = ", or --task classify if the column holds classes";
        let numbers = numeric.then(|| frame.quantities(position, Scale::Number, otherwise));
        let mut target = match numbers.transpose()? {
            Some(Quantities { rows, form, .. })
                if task.is_some() || !are_classes(cells, &rows, notices) =>
            {
                Self {
                    name: cells.name.clone(),
                    classes: Vec::new(),
                    positive: None,
                    rows,
                    form: Some(form),
                }
            }
            numbers => Self::of_classes(&cells.name, frame.categories(position), numbers.is_some())
                .map_err(placed)?,
        };
        target.check().map_err(placed)?;
        if let Some(class) = &columns.positive {
            ensure!(
                target.classes.len() == 2,
                "{name:?} does not hold two classes, so neither is the positive one; leave --positive out"
            );
            target.positive = Some(find_class(name, &target.classes, class)?);
        }
        target.note(cells, frame, notices);
        Ok(target)
    }

    /// If the cells read as numbers, their gaps are not classes.
    fn of_classes(name: &str, categories: Categories, are_numbers: bool) -> Result<Self> {
        let counts = categories.counts();
        let Categories { keys, spellings, rows } = categories;
        let is_class = |key: &str| !(key.is_empty() || are_numbers && cell::is_gap(key));
        let mut order: Vec<_> = (0..keys.len()).filter(|&place| is_class(&keys[place])).collect();
        ensure!(
            order.len() <= limits::CLASSES,
            "its {} classes are past the limit of {}; group them, or pass --task regress if they are numbers",
            order.len(),
            limits::CLASSES
        );
        let number = |place: usize| keys[place].parse().unwrap_or(f64::INFINITY);
        order.sort_by(|&a, &b| number(a).total_cmp(&number(b)).then(keys[a].cmp(&keys[b])));
        let mut ranks = vec![f64::NAN; keys.len()];
        order.iter().enumerate().for_each(|(rank, &place)| ranks[place] = rank as f64);
        let positive = if let [first, second] = order[..] {
            let is_yes = is_among(&keys[second], "1 yes y true t positive");
            Some(usize::from(is_yes || counts[second] <= counts[first]))
        } else {
            None
        };
        let classes = order.iter().map(|&place| spellings[place].clone()).collect();
        let rows = rows.iter().map(|&place| ranks[place as usize]).collect();
        Ok(Self { name: name.into(), classes, positive, rows, form: None })
    }

    fn check(&self) -> Result<()> {
        let mut present = self.rows.iter().filter(|value| !value.is_nan());
        let Some(&first) = present.next() else {
            bail!("the target is empty in every row; fill it in")
        };
        let only = self.classes.first().map_or(first.to_string(), |class| excerpt(class).into());
        ensure!(
            present.any(|&value| value != first),
            "the target has one class only, {only:?}; add rows of another, or pass --not-missing NA if that is one"
        );
        Ok(())
    }

    fn note(&self, cells: &Cells, frame: &Frame, notices: &mut Vec<String>) {
        let (known, mut na) =
            (self.known_rows(), cells.na().filter(|_| self.task() == Task::Classify));
        let is_class =
            |text: &str| self.classes.iter().any(|class| class.eq_ignore_ascii_case(text));
        if let Some(na) = na.take_if(|na| is_class(na)).filter(|na| !frame.notation.keeps(na)) {
            notices.push(format!("took {na:?} for a class, since it is written like the others (--missing {na} leaves its rows out)"));
        }
        if known.len() < self.rows.len() {
            let doubt = na.map(|na| format!("; if {na:?} is a class, pass --not-missing {na}"));
            let count = self.rows.len() - known.len();
            notices.push(format!(
                "left out {count} row(s) that have no target{}",
                doubt.unwrap_or_default()
            ));
        }
        if self.task() == Task::Regress {
            return;
        }
        let spellings: std::collections::HashSet<_> =
            known.iter().map(|&row| cells.text(row)).collect();
        let (spellings, classes) = (spellings.len(), self.classes.len());
        if spellings > classes {
            notices.push(format!("the target's {spellings} spellings make {classes} classes, since letter case and spacing do not count"));
        }
        let counts = self.counts(&known);
        let lone: Vec<_> =
            known.iter().filter(|&&row| counts[self.rows[row] as usize] == 1).collect();
        if let (Some(&&first), true) = (lone.first(), known.len() >= 2 * classes + 2) {
            let names =
                list(lone.iter().map(|&&row| excerpt(&self.classes[self.rows[row] as usize])));
            let line = frame.lines[first];
            notices.push(format!("the class(es) {names} have a single row, which may be a typing slip; see line {line}"));
        }
    }

    pub fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regress } else { Task::Classify }
    }

    /// The rows that have a target.
    pub fn known_rows(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| !self.rows[row].is_nan()).collect()
    }

    /// How many of these rows each class has.
    pub fn counts(&self, rows: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        rows.iter().for_each(|&row| counts[self.rows[row] as usize] += 1);
        counts
    }

    pub fn class_list(&self) -> String {
        list(self.classes.iter().map(|class| excerpt(class)))
    }

    /// Fits the outputs to these rows.
    pub fn outputs(&self, rows: &[usize]) -> Outputs {
        let Some(Form { convention, unit, .. }) = self.form.clone() else {
            return Outputs::Classes(self.classes.clone());
        };
        let (mean, deviation) = mean_and_deviation(rows.iter().map(|&row| self.rows[row]));
        Outputs::Number { mean, deviation, convention, unit }
    }
}

/// The deviation is 1 if the values have none.
pub(crate) fn mean_and_deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    (mean, if deviation.is_normal() { deviation } else { 1. })
}

/// The place of `label` among the `classes` of the target `name`.
pub(crate) fn find_class(name: &str, classes: &[String], label: &str) -> Result<usize> {
    let place = classes.iter().position(|class| cell::category(class) == cell::category(label));
    let names = || list(classes.iter().map(|class| excerpt(class)));
    place.ok_or_else(|| error!("{name:?} has no class {label:?}; choose one of {}", names()))
}

/// Two values are classes. So are a few whole numbers in a run from -1, 0 or 1, and a few that are
/// codes: by the column's name, by leading zeros, or by lying far and unevenly apart.
fn are_classes(cells: &Cells, rows: &[f64], notices: &mut Vec<String>) -> bool {
    let mut sorted: Vec<_> = rows.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let runs: Vec<_> = sorted.chunk_by(|a, b| a == b).collect();
    let steps: Vec<_> = runs.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect();
    if runs.len() <= 2 {
        return true;
    } else if runs.len() * 2 > sorted.len() || runs.iter().any(|run| run[0].fract() != 0.) {
        return false;
    } else if runs.len() > MOST_CODES {
        return infer::are_codes(cells) && runs.len() * 5 <= sorted.len();
    } else if [-1., 0., 1.].contains(&sorted[0]) && steps.iter().all(|&step| step == 1.) {
        return true;
    }
    let is_named =
        cell::text::name_words(&cells.name).last().is_some_and(|last| is_among(last, KINDS));
    let least_step = steps.iter().copied().fold(f64::INFINITY, f64::min);
    let is_grid = steps.iter().all(|step| step % least_step == 0.)
        && steps.iter().sum::<f64>() / least_step < 2. * runs.len() as f64;
    let all_recur = runs.iter().filter(|run| run.len() < 3).count() <= 1;
    let are_codes =
        is_named || infer::are_codes(cells) || (!is_grid && all_recur && runs.len() <= 10);
    let (count, name) = (runs.len(), excerpt(&cells.name));
    notices.push(match are_codes {
        true => format!("took the {count} numbers in {name:?} for classes (--task regress takes them for amounts)"),
        false => format!("took the {count} numbers in {name:?} for amounts (--task classify takes them for classes)"),
    });
    are_codes
}
