//! The column to predict.

use crate::cell::{Convention, Scale, excerpt};
use crate::column::{Cells, Values};
use crate::limits;
use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, list};

/// More whole numbers than this are a count, and not codes for classes.
const MOST_CODES: usize = 20;

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// One of the classes that it has seen.
    Classify,
    /// A number.
    Regress,
}

/// What a model's outputs stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outputs {
    /// A logit for each of these.
    Classes(Vec<String>),
    /// One output, which is `(target - mean) / deviation`.
    Number { mean: f64, deviation: f64, convention: Convention },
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
    /// Each row's number, or the place of its class. NaN where missing.
    pub rows: Vec<f64>,
    pub convention: Convention,
}

impl Target {
    /// An error starts with the line or the column.
    pub fn new(cells: &Cells, task: Option<Task>, convention: Convention) -> Result<Self> {
        let name = cells.name.clone();
        let numeric =
            task.map_or(cells.scale() == Some(Scale::Number), |task| task == Task::Regress);
        let otherwise = ", or --task classify if the column holds classes";
        let target = match numeric
            .then(|| cells.quantities(Scale::Number, convention, otherwise))
            .transpose()?
        {
            Some(Values::Quantities { rows, .. }) if task.is_some() || !are_codes(&rows) => {
                Self { name, classes: Vec::new(), rows, convention }
            }
            numbers => Self::of_classes(name, cells.categories(), numbers)?,
        };
        let (name, mut present) =
            (excerpt(&target.name), target.rows.iter().filter(|value| !value.is_nan()));
        let Some(&first) = present.next() else {
            bail!("column {name:?}: the target is empty in every row; fill it in")
        };
        if present.all(|&value| value == first) {
            let only =
                target.classes.first().map_or(first.to_string(), |class| excerpt(class).into());
            bail!("column {name:?}: the target has one class only, {only:?}; add rows of another")
        }
        Ok(target)
    }

    /// `numbers` are the same cells, if they read as numbers. Their gaps are then not classes.
    fn of_classes(name: String, categories: Values, numbers: Option<Values>) -> Result<Self> {
        let Values::Categories { keys, spellings, rows } = categories else { unreachable!() };
        let is_class =
            |key: &str| !(key.is_empty() || numbers.is_some() && crate::cell::is_gap(key));
        let mut order: Vec<_> = (0..keys.len()).filter(|&place| is_class(&keys[place])).collect();
        ensure!(
            order.len() <= limits::CLASSES,
            "column {:?}: its {} classes are past the limit of {}; group them, or pass --task regress if they are numbers",
            excerpt(&name),
            order.len(),
            limits::CLASSES
        );
        let number = |place: usize| keys[place].parse().unwrap_or(f64::INFINITY);
        order.sort_by(|&a, &b| number(a).total_cmp(&number(b)).then(keys[a].cmp(&keys[b])));
        let mut ranks = vec![f64::NAN; keys.len()];
        order.iter().enumerate().for_each(|(rank, &place)| ranks[place] = rank as f64);
        let classes = order.iter().map(|&place| spellings[place].clone()).collect();
        let rows = rows.iter().map(|&place| ranks[place as usize]).collect();
        Ok(Self { name, classes, rows, convention: None })
    }

    pub fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regress } else { Task::Classify }
    }

    /// The rows that have a target.
    pub fn known_rows(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| !self.rows[row].is_nan()).collect()
    }

    pub fn class_list(&self) -> String {
        list(self.classes.iter().map(|class| excerpt(class)))
    }

    /// Fits the outputs to these rows.
    pub fn outputs(&self, rows: &[usize]) -> Outputs {
        if self.task() == Task::Classify {
            return Outputs::Classes(self.classes.clone());
        }
        let mean_of = |f: &dyn Fn(f64) -> f64| {
            rows.iter().map(|&row| f(self.rows[row])).sum::<f64>() / rows.len() as f64
        };
        let mean = mean_of(&|value| value);
        let deviation =
            Some(mean_of(&|value| (value - mean).powi(2)).sqrt()).filter(|d| d.is_normal());
        Outputs::Number { mean, deviation: deviation.unwrap_or(1.), convention: self.convention }
    }
}

/// Two values are classes, and so are a few whole numbers in a run from -1, 0 or 1.
fn are_codes(rows: &[f64]) -> bool {
    let mut values: Vec<_> = rows.iter().copied().filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    let count = values.len();
    values.dedup();
    values.len() <= 2
        || (values.len() <= MOST_CODES.min(count / 2)
            && [-1., 0., 1.].contains(&values[0])
            && values.windows(2).all(|pair| pair[1] - pair[0] == 1.))
}
