//! The column to predict.

use super::cells::Cells;
use super::frame::Frame;
use super::values::{Categories, Quantities};
use super::{Columns, Task, doubts, infer};
use crate::limits;
use crate::read::cell::unit::is_among;
use crate::read::cell::{self, Form, Scale, excerpt};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};

/// More whole numbers than this are a count, and not codes for classes.
const MOST_CODES: usize = 20;
/// The words that end the names of columns of classes.
const KINDS: &str = "status class label category type kind group cluster segment code id";
/// What people mark a row with, where the other rows are left empty.
const TICKS: &str = "x ✓ ✔ √ ☑ ✗ * + checked";
/// The class of those other rows.
pub(crate) const BLANK: &str = "(blank)";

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
        // A few times that come again and again are slots, and so classes.
        let variety = cells.texts().count();
        let is_varied = variety > MOST_CODES || 2 * variety > frame.lines.len();
        let scale = match (frame.scale(position), task) {
            (_, Some(Task::Classify)) => None,
            (Some(time @ (Scale::Clock | Scale::Duration)), _) => {
                (is_varied || task.is_some()).then_some(time)
            }
            (Some(Scale::Number), _) | (_, Some(Task::Regress)) => Some(Scale::Number),
            _ => None,
        };
        let otherwise = ", or --task classify if the column holds classes";
        let numbers = scale.map(|scale| frame.quantities(position, scale, otherwise));
        let mut target = match numbers.transpose()? {
            Some(numbers)
                if task.is_some()
                    || scale != Some(Scale::Number)
                    || !are_classes(cells, &numbers.rows, notices) =>
            {
                if let Some((row, doubt)) = doubts::of_target(cells, &numbers, &frame.notation) {
                    bail!("{}, line {}, column {name:?}: {doubt}", frame.name, frame.lines[row])
                }
                notices.extend(doubts::notices(cells, &numbers));
                let Quantities { rows, form, .. } = numbers;
                let rows = rows.into_iter().map(|value| in_target_units(&form, value)).collect();
                Self {
                    name: cells.name.clone(),
                    classes: Vec::new(),
                    positive: None,
                    rows,
                    form: Some(form),
                }
            }
            numbers => {
                let mut categories = frame.categories(position);
                if let Some(tick) = name_the_blank(&mut categories) {
                    notices.push(format!("took the empty cells of {name:?} for the class {BLANK:?}, since all the others are {tick:?}"));
                }
                Self::of_classes(&cells.name, categories, numbers.is_some()).map_err(placed)?
            }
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
            let tick = [second, first].iter().position(|&place| keys[place] == BLANK);
            tick.or(Some(usize::from(is_yes || counts[second] <= counts[first])))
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
            notices.push(format!("the target's {spellings} spellings make {classes} classes, since letter case, spacing and the word for yes or no do not count"));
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
}

/// A duration is learned and scored in seconds.
pub(crate) fn in_target_units(form: &Form, value: f64) -> f64 {
    if form.scale == Scale::Number { value } else { value * cell::DAY }
}

/// Makes a class of the empty cells, if the others all hold one tick, which it gives.
fn name_the_blank(categories: &mut Categories) -> Option<String> {
    let blank = categories.keys.get_index_of("").filter(|_| categories.keys.len() == 2)?;
    let tick = &categories.keys[1 - blank];
    (is_among(tick, TICKS) || cell::text::truth(tick) == Some(true)).then_some(())?;
    categories.keys.replace_index(blank, BLANK.into()).ok()?;
    categories.spellings[blank] = BLANK.into();
    Some(categories.spellings[1 - blank].clone())
}

/// The place of `label` among the `classes` of the target `name`.
pub(crate) fn find_class(name: &str, classes: &[String], label: &str) -> Result<usize> {
    let (keys, key) =
        (Vec::from_iter(classes.iter().map(|class| cell::category(class))), cell::category(label));
    let place = keys.iter().position(|own| *own == key);
    let place = place.or_else(|| cell::text::synonym(keys.iter().map(String::as_str), &key));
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
