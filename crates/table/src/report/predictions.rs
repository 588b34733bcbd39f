//! A file's predictions, made a batch at a time, and written as CSV.

use super::reading::{Oddity, Reading};
use crate::read::cell::excerpt;
use crate::read::{Csv, Row, Rows};
use crate::train::model::encoder::Value;
use crate::train::model::{Model, Prediction};
use std::collections::VecDeque;
use tealight_core::Result;
use tealight_core::internal::{error, list};

/// Rows go through the networks together until their inputs or outputs are this many numbers.
const BATCH_NUMBERS: usize = 1 << 14;

/// An iterator over a file's predictions, in the order of its rows.
///
/// A bad row gives an error, after the predictions for all the rows before it, and ends it.
pub struct Predictions<'a> {
    pub(super) model: &'a Model,
    pub(super) rows: Rows<'a>,
    pub(super) readings: Vec<Reading<'a>>,
    /// For each input column, how many cells had each oddity.
    oddities: Vec<[usize; 3]>,
    /// The position of the target's column, if the file has it.
    pub(crate) target: Option<usize>,
    pub(super) kept: Vec<usize>,
    skips_bad_rows: bool,
    /// How many rows were skipped, and why the first was.
    skipped: Option<(usize, String)>,
    ready: VecDeque<(Row, Result<Prediction>)>,
    failed: bool,
}

impl Model {
    /// Predicts for each row of a file, which is read only as the predictions are taken.
    ///
    /// Columns are matched by name. Without a header they are the training file's, with or without
    /// its target; a model that was trained without a header expects none.
    pub fn predict<'a>(&'a self, csv: Csv<'a>) -> Result<Predictions<'a>> {
        let (rows, readings, target) = self.start(csv)?;
        Ok(Predictions::new(self, rows, readings, target))
    }
}

impl<'a> Predictions<'a> {
    fn new(
        model: &'a Model,
        rows: Rows<'a>,
        readings: Vec<Reading<'a>>,
        target: Option<usize>,
    ) -> Self {
        Self {
            model,
            rows,
            oddities: vec![[0; 3]; readings.len()],
            readings,
            target,
            kept: Vec::new(),
            skips_bad_rows: false,
            skipped: None,
            ready: VecDeque::new(),
            failed: false,
        }
    }

    /// Has [`write_csv`](Self::write_csv) copy a column of the file, as text, before the prediction.
    pub fn keep(mut self, column: &str) -> Result<Self> {
        self.kept.push(self.rows.find(column)?);
        Ok(self)
    }

    /// The same for every column, in the file's order.
    #[must_use]
    pub fn keep_all(mut self) -> Self {
        self.kept = (0..self.rows.header().names.len()).collect();
        self
    }

    /// Goes on after a bad row. The iterator gives its error in its place, and
    /// [`write_csv`](Self::write_csv) an empty prediction.
    #[must_use]
    pub fn skip_bad_rows(self) -> Self {
        Self { skips_bad_rows: true, ..self }
    }

    /// The next row, with its prediction or its fault.
    pub(crate) fn next_row(&mut self) -> Option<(Row, Result<Prediction>)> {
        if self.ready.is_empty() {
            self.batch();
        }
        self.ready.pop_front()
    }

    fn batch(&mut self) {
        let design = &self.model.design;
        let widest = design.widths(&design.members[0])[0].max(design.outputs.count());
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        while !self.failed && rows.len() < (BATCH_NUMBERS / widest).clamp(1, 128) {
            let Some(mut row) = self.rows.next() else { break };
            match row.fault.take().map_or_else(|| self.values(&row), Err) {
                Ok(own) => values.push(own),
                Err(fault) => {
                    // A change of convention puts other rows in doubt too, so it cannot be skipped.
                    row.is_fatal |= !self.skips_bad_rows
                        || self.readings.iter().any(|own| own.witness.has_objected());
                    self.failed = row.is_fatal;
                    if !row.is_fatal {
                        self.skipped.get_or_insert_with(|| (0, fault.to_string())).0 += 1;
                    }
                    row.fault = Some(fault);
                }
            }
            rows.push(row);
        }
        let mut answers = self.model.answer(&values).map(Vec::into_iter);
        for mut row in rows {
            let prediction = match (row.fault.take(), &mut answers) {
                (Some(fault), _) => Err(fault),
                (None, Ok(answers)) => answers.next().ok_or_else(|| unreachable!()),
                (None, Err(cause)) => {
                    (row.is_fatal, self.failed) = (true, true);
                    return self.ready.push_back((row, Err(error!("{cause}"))));
                }
            };
            self.ready.push_back((row, prediction));
        }
    }

    fn values(&mut self, row: &Row) -> Result<Vec<Value>> {
        let read = |(reading, name): (&mut Reading, &str)| {
            let text = self.rows.text(row, reading.position);
            text.and_then(|text| reading.read(text, &self.rows.notation))
                .map_err(|cause| self.rows.fault(row, name, cause))
        };
        let cells = self
            .readings
            .iter_mut()
            .zip(self.model.inputs())
            .map(read)
            .collect::<Result<Vec<_>>>()?;
        for (counts, (_, oddity)) in self.oddities.iter_mut().zip(&cells) {
            oddity.inspect(|&oddity| counts[oddity as usize] += 1);
        }
        Ok(cells.into_iter().map(|(value, _)| value).collect())
    }

    /// What was odd in the rows so far, each as a line to show the user: missing cells, unseen
    /// categories, values far outside the training range, empty rows and skipped ones.
    pub fn warnings(&self) -> Vec<String> {
        let kinds = [
            (Oddity::Missing, "missing cell(s)"),
            (Oddity::Unseen, "cell(s) with an unseen category"),
            (Oddity::Far, "value(s) far outside the training range"),
        ];
        let cells = kinds.into_iter().filter_map(|(oddity, what)| {
            let counts = self
                .model
                .inputs()
                .map(excerpt)
                .zip(self.oddities.iter().map(|own| own[oddity as usize]));
            let (names, counts): (Vec<_>, Vec<_>) = counts.filter(|&(_, count)| count > 0).unzip();
            (!names.is_empty())
                .then(|| format!("{} {what}, in {}", counts.iter().sum::<usize>(), list(names)))
        });
        let empty = self.rows.body.empty_rows();
        let empty =
            (empty > 0).then(|| format!("passed by {empty} empty row(s), which get no prediction"));
        let skipped = self
            .skipped
            .as_ref()
            .map(|(count, first)| format!("skipped {count} bad row(s); the first is {first}"));
        self.rows.notices().chain(cells).chain(empty).chain(skipped).collect()
    }
}

impl Iterator for Predictions<'_> {
    type Item = Result<Prediction>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().map(|(_, prediction)| prediction)
    }
}
