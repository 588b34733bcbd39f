//! A table with its encoders, from which each network takes its own rows.

use super::model::encoder::{Encoder, Value};
use super::model::measures::surprise;
use super::model::network::{Logarithm, Plan, highest};
use super::model::outputs::{Outputs, mean_and_deviation};
use super::thresholds::{most_cuts, thresholds};
use crate::columns::Table;
use crate::columns::values::{Values, place};
use crate::limits;
use std::borrow::Cow;
use tealight_core::Result;
use tealight_core::internal::{check, ensure};

/// A target with a longer tail than this is also tried as its logarithm.
const SKEWED: f64 = 1.;
/// A column keeps this many of its categories, or more if they have two rows each on average.
const FEW_CATEGORIES: usize = 256;
const MOST_CATEGORIES: usize = 4_096;
/// A long table keeps fewer of those, so that they come to no more numbers than this.
const CATEGORY_NUMBERS: usize = 1 << 27;

pub(crate) struct Dataset<'t> {
    pub table: &'t Table,
    /// Those that have a target.
    pub rows: Vec<usize>,
    pub encoders: Vec<(usize, Encoder)>,
    pub outputs: Outputs,
    pub probabilities: bool,
    /// For each column of categories or text, the value of each different cell.
    cells: Vec<Vec<Value>>,
    /// For each column of quantities, the rows that have one, from the least.
    pub sorted: Vec<Vec<u32>>,
}

impl<'t> Dataset<'t> {
    pub fn new(table: &'t Table, probabilities: bool) -> Self {
        let rows = table.target.known_rows();
        Self::of(table, Outputs::fit(&table.target, &rows), rows, probabilities)
    }

    /// As if the table had only these `rows`, but with outputs in the same terms.
    pub fn within(&self, rows: Vec<usize>) -> Self {
        Self::of(self.table, self.outputs.clone(), rows, self.probabilities)
    }

    fn of(table: &'t Table, outputs: Outputs, rows: Vec<usize>, probabilities: bool) -> Self {
        let recurs = |values: &Values| matches!(values, Values::Categories(all) if (FEW_CATEGORIES..=all.rows.len() / 2).contains(&all.keys.len()));
        let crowded = table.inputs.iter().filter(|(_, values)| recurs(values)).count();
        let room = (CATEGORY_NUMBERS / (table.lines.len() * crowded.max(1)))
            .clamp(FEW_CATEGORIES, MOST_CATEGORIES);
        let fit = |(column, values): &(usize, Values)| {
            (
                *column,
                Encoder::fit(values, &rows, if recurs(values) { room } else { FEW_CATEGORIES }),
            )
        };
        let encoders: Vec<_> = table.inputs.iter().map(fit).collect();
        let (mut cells, mut sorted) = (Vec::new(), Vec::new());
        for ((_, values), (_, encoder)) in table.inputs.iter().zip(&encoders) {
            let (mut own, mut order) = (Vec::new(), Vec::new());
            match (values, encoder) {
                (Values::Categories(categories), Encoder::OneHot(kept)) => own.extend(
                    categories.keys.iter().map(|key| Value::Ones(Vec::from_iter(place(kept, key)))),
                ),
                (Values::Words(words), _) => {
                    own.extend(words.texts.iter().cloned().map(Value::Ones))
                }
                _ => {
                    let mut pairs: Vec<_> =
                        rows.iter().map(|&row| (values.rank(row), row as u32)).collect();
                    pairs.retain(|pair| !pair.0.is_nan());
                    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
                    order.extend(pairs.into_iter().map(|pair| pair.1));
                }
            }
            cells.push(own);
            sorted.push(order);
        }
        Self { table, outputs, rows, encoders, probabilities, cells, sorted }
    }

    /// The target in the terms of the outputs: a class's place, or a standardised number.
    pub fn target(&self, row: usize) -> f64 {
        match (&self.outputs, self.table.target.rows[row]) {
            (Outputs::Number { mean, deviation, .. }, target) => (target - mean) / deviation,
            (_, class) => class,
        }
    }

    /// What a network of this `plan` should give for a row.
    pub fn wanted(&self, plan: &Plan, row: usize) -> f64 {
        match plan.logarithm {
            Some(Logarithm { mean, deviation, .. }) => {
                (self.table.target.rows[row].ln() - mean) / deviation
            }
            None => self.target(row),
        }
    }

    pub fn is_skewed(&self) -> bool {
        let skew = self.rows.iter().map(|&row| self.target(row).powi(3)).sum::<f64>()
            / self.rows.len() as f64;
        let is_positive = self.rows.iter().all(|&row| self.table.target.rows[row] > 0.);
        self.table.target.classes.is_empty() && is_positive && skew > SKEWED
    }

    /// The logarithm of the target, standardised on these rows.
    pub fn logarithm(&self, rows: &[usize]) -> Logarithm {
        let targets = rows.iter().map(|&row| self.table.target.rows[row]);
        let (mean, deviation) = mean_and_deviation(targets.clone().map(f64::ln));
        Logarithm { mean, deviation, ceiling: 1.25 * targets.fold(0., f64::max) }
    }

    /// Each column's thresholds for a network of this `plan`, from these rows alone.
    pub fn thresholds(&self, plan: &Plan, rows: &[usize]) -> Vec<Vec<f64>> {
        let mut wanted = vec![f64::NAN; self.table.lines.len()];
        rows.iter().for_each(|&row| wanted[row] = self.wanted(plan, row));
        let (classes, most) = (self.table.target.classes.len(), most_cuts(self.encoders.len()));
        let cuts = |((_, values), order): (&(usize, Values), &Vec<u32>)| {
            let samples =
                order.iter().map(|&row| (values.rank(row as usize), wanted[row as usize]));
            thresholds(
                &samples.filter(|sample| !sample.1.is_nan()).collect::<Vec<_>>(),
                classes,
                most,
            )
        };
        self.table.inputs.iter().zip(&self.sorted).map(cuts).collect()
    }

    pub fn check_size(&self, plan: &Plan) -> Result<()> {
        let (rows, width) = (self.rows.len(), plan.shares(&self.encoders).sum::<usize>());
        ensure!(
            width <= limits::INPUTS
                && rows * width.max(self.outputs.count()) <= check::MAX_ELEMENTS,
            "{} encodes to {rows} rows of {width} inputs and {} outputs, past the limit of {} inputs or {} numbers; leave columns out with --ignore, or train on a sample",
            self.table.name,
            self.outputs.count(),
            limits::INPUTS,
            check::MAX_ELEMENTS
        );
        Ok(())
    }

    /// A row's cell in one of the inputs.
    pub fn value(&self, row: usize, input: usize) -> Cow<'_, Value> {
        match &self.table.inputs[input].1 {
            Values::Quantities(quantities) => Cow::Owned(Value::Quantity {
                value: quantities.rows[row],
                offset: quantities.offsets.get(row).copied().unwrap_or(0.),
            }),
            values => Cow::Borrowed(&self.cells[input][values.rank(row) as usize]),
        }
    }

    pub fn encode(&self, plan: &Plan, rows: &[usize]) -> Vec<f32> {
        plan.encode(&self.encoders, rows.len(), |at, input| self.value(rows[at], input))
    }

    /// The loss of an answer in the model's terms: log loss, squared error, or a perceptron's mistake.
    pub fn loss(&self, answer: &[f32], target: f64) -> f64 {
        match self.outputs {
            Outputs::Number { .. } => (f64::from(answer[0]) - target).powi(2),
            Outputs::Classes(_) if self.probabilities => surprise(answer[target as usize]),
            Outputs::Classes(_) => (highest(answer) != target as usize).into(),
        }
    }

    /// The sum of the losses of the `answers` for these rows.
    pub fn total_loss(&self, answers: &[f32], rows: &[usize]) -> f64 {
        let answers = answers.chunks(self.outputs.count()).zip(rows);
        answers.map(|(answer, &row)| self.loss(answer, self.target(row))).sum()
    }

    /// The answer of one who sees only these rows' targets: each class's share, or the mean.
    pub fn trivial_answer(&self, rows: &[usize]) -> Vec<f32> {
        let (count, classes) = (rows.len() as f64, self.table.target.classes.len() as f64);
        if classes == 0. {
            return vec![(rows.iter().map(|&row| self.target(row)).sum::<f64>() / count) as f32];
        }
        // Half a row for each class, since a fold may lack a rare one.
        let share = |own: usize| ((own as f64 + 0.5) / (count + 0.5 * classes)) as f32;
        self.table.target.counts(rows).into_iter().map(share).collect()
    }
}
