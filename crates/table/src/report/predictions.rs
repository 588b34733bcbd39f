//! A file's predictions, made a batch at a time, and written as CSV.

use super::reading::{Oddity, Reading};
use crate::read::cell::{excerpt, is_number};
use crate::read::{Csv, Row, Rows, totals};
use crate::train::model::encoder::Value;
use crate::train::model::{Model, Prediction};
use std::collections::VecDeque;
use std::io::Write;
use tealight_core::internal::{error, list, printable};
use tealight_core::{Error, Result};

/// Rows go through the networks together until their inputs or outputs are this many numbers.
const BATCH_NUMBERS: usize = 1 << 14;

/// An iterator over a file's predictions, in the order of its rows.
///
/// A bad row gives an error, after the predictions for all the rows before it, and ends it.
pub struct Predictions<'a> {
    model: &'a Model,
    pub(crate) rows: Rows<'a>,
    readings: Vec<Reading<'a>>,
    /// For each input column, how many cells had each oddity.
    oddities: Vec<[usize; 3]>,
    /// The position of the target's column, if the file has it.
    pub(crate) target: Option<usize>,
    kept: Vec<usize>,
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
    pub(crate) fn new(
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
        let position = self.rows.header.find(column);
        self.kept.push(position.map_err(|cause| error!("{} {cause}", self.rows.name))?);
        Ok(self)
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

    pub(crate) fn is_at_end(&mut self) -> bool {
        self.ready.is_empty() && self.rows.is_at_end()
    }

    fn batch(&mut self) {
        let design = &self.model.design;
        let widest = design.widths(&design.members[0])[0].max(design.outputs.count());
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        while !self.failed && rows.len() < (BATCH_NUMBERS / widest).clamp(1, 128) {
            let Some(mut row) = self.rows.next() else { break };
            match row.fault.take().map_or_else(|| self.values(&row), Err) {
                Ok(own) => values.push(own),
                Err(_) if !row.is_fatal && self.is_total(&row) => {
                    self.rows.notices.push(totals::notice(row.line));
                    break;
                }
                Err(fault) => {
                    row.is_fatal |= !self.skips_bad_rows;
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

    /// Whether the last row has a word for a total in place of a quantity.
    fn is_total(&mut self, row: &Row) -> bool {
        let mut quantities = self.readings.iter().filter(|reading| reading.form.is_some());
        quantities.any(|reading| row.cells.get(reading.position).is_some_and(totals::is_label))
            && self.rows.is_at_end()
    }

    fn values(&mut self, row: &Row) -> Result<Vec<Value>> {
        let read = |(reading, name): (&Reading, &str)| {
            let value = reading.read(&row.cells[reading.position], &self.rows.notation);
            value.map_err(|cause| self.rows.fault(row, name, cause))
        };
        let cells =
            self.readings.iter().zip(self.model.inputs()).map(read).collect::<Result<Vec<_>>>()?;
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
        let empty = self.rows.empty();
        let empty =
            (empty > 0).then(|| format!("passed by {empty} empty row(s), which get no prediction"));
        let skipped = self
            .skipped
            .as_ref()
            .map(|(count, first)| format!("skipped {count} bad row(s); the first is {first}"));
        self.rows.notices.iter().cloned().chain(cells).chain(empty).chain(skipped).collect()
    }

    /// Writes the remaining predictions as CSV: any kept columns, `prediction`, then each class's probability.
    ///
    /// A failure to write is [`Error::Io`].
    pub fn write_csv(&mut self, out: impl Write) -> Result<()> {
        let mut out = csv::Writer::from_writer(out);
        let unwritten = |cause: csv::Error| match cause.into_kind() {
            csv::ErrorKind::Io(cause) => Error::Io(cause),
            other => error!("cannot write the predictions: {other:?}"),
        };
        let classes = self.model.classes().iter().filter(|_| self.model.design.probabilities);
        let mut header: Vec<_> =
            self.kept.iter().map(|&at| inert(&self.rows.header.names[at])).collect();
        header.extend(
            ["prediction".into()]
                .into_iter()
                .chain(classes.map(|class| format!("p({})", printable(class)))),
        );
        // A file that is bad from its first row gives no output at all.
        let mut next = self.next_row();
        if !next.as_ref().is_some_and(|(row, _)| row.is_fatal) {
            out.write_record(&header).map_err(unwritten)?;
        }
        while let Some((row, prediction)) = next {
            let mut cells: Vec<_> =
                self.kept.iter().map(|&at| inert(row.cells.get(at).unwrap_or(""))).collect();
            match prediction {
                Ok(prediction) => {
                    cells.push(inert(&prediction.to_string()));
                    cells.extend(prediction.probabilities().iter().map(|p| format!("{p:.6}")));
                }
                Err(fault) if row.is_fatal => {
                    return out.flush().map_err(Error::Io).and(Err(fault));
                }
                Err(_) => cells.resize(header.len(), String::new()),
            }
            out.write_record(cells).map_err(unwritten)?;
            next = self.next_row();
        }
        out.flush().map_err(Error::Io)
    }
}

/// `text` such that a spreadsheet or a terminal shows it and does not run it.
fn inert(text: &str) -> String {
    let formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !is_number(text);
    printable(&if formula { format!("'{text}") } else { text.into() })
}

impl Iterator for Predictions<'_> {
    type Item = Result<Prediction>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().map(|(_, prediction)| prediction)
    }
}
