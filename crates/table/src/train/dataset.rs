//! A table with its encoders, from which each network takes its own rows.

use super::model::encoder::{Encoder, Value};
use super::model::network::{Logarithm, Plan};
use super::thresholds::{most_cuts, thresholds};
use crate::columns::Table;
use crate::columns::target::{Outputs, mean_and_deviation};
use crate::columns::values::{Values, place};
use crate::limits;
use std::borrow::Cow;
use tealight_core::Result;
use tealight_core::internal::{check, ensure};

/// A target with a longer tail than this is also tried as its logarithm.
const SKEWED: f64 = 1.;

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
    sorted: Vec<Vec<u32>>,
}

impl<'t> Dataset<'t> {
    pub fn new(table: &'t Table, probabilities: bool) -> Self {
        let rows = table.target.known_rows();
        let fit = |(column, values): &(usize, Values)| (*column, Encoder::fit(values, &rows));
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
        Self {
            table,
            outputs: table.target.outputs(&rows),
            rows,
            encoders,
            probabilities,
            cells,
            sorted,
        }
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

    pub fn encode(&self, plan: &Plan, rows: &[usize]) -> Vec<f32> {
        plan.encode(&self.encoders, rows.len(), |at, column| match &self.table.inputs[column].1 {
            Values::Quantities(quantities) => Cow::Owned(Value::Quantity {
                value: quantities.rows[rows[at]],
                offset: quantities.offsets.get(rows[at]).copied().unwrap_or(0.),
            }),
            values => Cow::Borrowed(&self.cells[column][values.rank(rows[at]) as usize]),
        })
    }

    /// The loss of an answer in the model's terms: log loss, squared error, or a perceptron's mistake.
    pub fn loss(&self, answer: &[f32], target: f64) -> f64 {
        match self.outputs {
            Outputs::Number { .. } => (f64::from(answer[0]) - target).powi(2),
            Outputs::Classes(_) if self.probabilities => {
                crate::train::model::measures::surprise(answer[target as usize])
            }
            Outputs::Classes(_) => {
                (crate::train::model::network::highest(answer) != target as usize).into()
            }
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
