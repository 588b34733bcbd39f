//! From raw rows to predictions, a batch at a time.

use crate::cell::{self, Convention, Scale, excerpt};
use crate::encoder::{Encoder, one_hot};
use crate::read::{Csv, Header, Row, Rows};
use crate::{Model, Prediction};
use std::collections::{HashMap, VecDeque};
use std::io::Write;
use tealight_core::internal::{bail, ensure, error, list, printable};
use tealight_core::{Error, Result};

/// Rows go through the networks together until their inputs or outputs are this many numbers.
const BATCH_NUMBERS: usize = 1 << 14;

impl Model {
    /// Predicts for one row, given as names and cells. An empty cell is a missing one.
    ///
    /// Names are matched in any order and letter case, and others are ignored.
    pub fn predict_row<'a>(
        &self,
        row: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Prediction> {
        let mut cells = HashMap::new();
        for (name, text) in row {
            ensure!(
                cells.insert(cell::fold(name), text.trim()).is_none(),
                "the row has {name:?} twice; give it once"
            );
        }
        let mut x = vec![0.; self.design.width()];
        for (name, (encoder, inputs)) in self.inputs().zip(self.design.shares(&mut x)) {
            let Some(&text) = cells.get(&cell::fold(name)) else {
                bail!(
                    "the row has no {name:?}, which the model needs; give it, empty if it is unknown"
                )
            };
            let text = if cell::is_missing(text) { "" } else { text };
            Reading::default()
                .encode(encoder, text, inputs)
                .map_err(|cause| error!("column {name:?}: {cause}"))?;
        }
        Ok(self.answer(&x)?.remove(0))
    }

    /// Predicts for each row of a file, which is read only as the predictions are taken.
    ///
    /// Columns are matched by name. Without a header they are the training file's, with or without
    /// its target; a model that was trained without a header expects none.
    pub fn predict<'a>(&'a self, csv: Csv<'a>) -> Result<Predictions<'a>> {
        let csv = if self.design.numbered { csv.no_header() } else { csv };
        let mut rows = csv.start(&self.inputs().collect::<Vec<_>>())?;
        let (positions, target) = match rows.header.numbered {
            true => self.by_position(&mut rows)?,
            false => self.by_name(&rows)?,
        };
        let scale = |encoder: &Encoder| {
            if let Encoder::Quantity(quantity) = encoder { Some(quantity.scale) } else { None }
        };
        let columns = || {
            positions
                .iter()
                .zip(&self.design.inputs)
                .map(|(&at, (_, encoder))| (at, scale(encoder)))
        };
        let in_file = Scale::ALL.map(|scale| {
            let columns = columns().filter(|(_, own)| *own == Some(scale));
            scale.convention(columns.flat_map(|(at, _)| rows.sample(at)))
        });
        let readings = columns().map(|(position, scale)| {
            let convention = scale
                .and_then(|scale| rows.convention(scale, position).or(in_file[scale as usize]));
            Reading { position, convention, ..Reading::default() }
        });
        let readings = readings.collect();
        Ok(Predictions {
            model: self,
            rows,
            readings,
            target,
            ready: VecDeque::new(),
            failed: false,
        })
    }

    /// Where the inputs are, and the target.
    fn by_name(&self, rows: &Rows) -> Result<(Vec<usize>, Option<usize>)> {
        let position = |name: &str| rows.header.names.get_index_of(&cell::fold(name));
        let absent: Vec<_> =
            self.inputs().filter(|name| position(name).is_none()).map(excerpt).collect();
        if let Some(Err(cause)) = absent.first().map(|name| rows.header.find(name)) {
            bail!("the model needs the column(s) {}, but {} {cause}", list(absent), rows.name)
        }
        Ok((self.inputs().filter_map(position).collect(), position(self.target())))
    }

    fn by_position(&self, rows: &mut Rows) -> Result<(Vec<usize>, Option<usize>)> {
        let (all, target) = (self.design.columns.len(), self.design.target);
        let filled = rows.header.names.len();
        let width = rows.ahead.front().map_or(all, |row| row.cells.len().min(all)).max(filled);
        ensure!(
            width == all || width + 1 == all,
            "{} has {width} columns and no header, but the model was trained on {all}; give the same columns, with or without the target",
            rows.name
        );
        ensure!(
            width != all || filled + 1 != all || target + 1 == all || rows.ahead.len() == 1,
            "the last column of {} is empty, so it may or may not hold the target; remove any separator that ends its rows",
            rows.name
        );
        rows.header = Header::numbered(width);
        let position = |column: usize| column - usize::from(width < all && column > target);
        Ok((
            self.design.inputs.iter().map(|(column, _)| position(*column)).collect(),
            (width == all).then_some(target),
        ))
    }
}

/// How one input column is read, and what was met in it.
#[derive(Default)]
struct Reading {
    position: usize,
    convention: Convention,
    missing: usize,
    unseen: usize,
}

impl Reading {
    fn encode(&mut self, encoder: &Encoder, text: &str, inputs: &mut [f32]) -> Result<()> {
        match encoder {
            Encoder::Quantity(quantity) => {
                let value = quantity.scale.value(text, self.convention.or(quantity.convention))?;
                self.missing += usize::from(value.is_none());
                quantity.encode(value, inputs);
            }
            Encoder::OneHot(keys) => {
                let known = one_hot(keys, &cell::category(text), inputs);
                self.missing += usize::from(text.is_empty());
                self.unseen += usize::from(!known && !text.is_empty());
            }
        }
        Ok(())
    }
}

/// An iterator over a file's predictions, in the order of its rows. It ends after an error.
pub struct Predictions<'a> {
    model: &'a Model,
    pub(crate) rows: Rows<'a>,
    readings: Vec<Reading>,
    /// The position of the target's column, if the file has it.
    pub(crate) target: Option<usize>,
    ready: VecDeque<Prediction>,
    failed: bool,
}

impl Predictions<'_> {
    /// The next rows with their predictions: none at the end of the file.
    pub(crate) fn batch(&mut self) -> Result<(Vec<Row>, Vec<Prediction>)> {
        let design = &self.model.design;
        let width = design.width();
        let most = (BATCH_NUMBERS / width.max(design.outputs.count())).clamp(1, 128);
        let (mut rows, mut x) = (Vec::new(), Vec::new());
        while let Some(row) = (rows.len() < most).then(|| self.rows.next()).transpose()?.flatten() {
            x.resize(x.len() + width, 0.);
            let shares = self.model.inputs().zip(design.shares(&mut x[rows.len() * width..]));
            for (reading, (name, (encoder, inputs))) in self.readings.iter_mut().zip(shares) {
                let text = self.rows.notation.present(&row.cells[reading.position]);
                reading
                    .encode(encoder, text, inputs)
                    .map_err(|cause| self.rows.fault(&row, name, cause))?;
            }
            rows.push(row);
        }
        Ok((rows, self.model.answer(&x)?))
    }

    /// Counts of the missing cells and unseen categories so far, each as a line to show the user.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |what: &str, count: fn(&Reading) -> usize| {
            let counts = self.model.inputs().map(excerpt).zip(self.readings.iter().map(count));
            let (names, counts): (Vec<_>, Vec<_>) = counts.filter(|&(_, count)| count > 0).unzip();
            (!names.is_empty())
                .then(|| format!("{} {what}, in {}", counts.iter().sum::<usize>(), list(names)))
        };
        let missing = warning("missing cell(s)", |reading| reading.missing);
        missing
            .into_iter()
            .chain(warning("cell(s) with an unseen category", |reading| reading.unseen))
            .collect()
    }

    /// Writes the remaining predictions as CSV: `prediction`, then each class's probability.
    ///
    /// A failure to write is [`Error::Io`].
    pub fn write_csv(&mut self, out: impl Write) -> Result<()> {
        let mut out = csv::Writer::from_writer(out);
        let unwritten = |cause: csv::Error| match cause.into_kind() {
            csv::ErrorKind::Io(cause) => Error::Io(cause),
            other => error!("cannot write the predictions: {other:?}"),
        };
        let classes = self.model.classes().iter().filter(|_| self.model.design.probabilities);
        let names = classes.map(|class| format!("p({})", printable(class)));
        // The first batch comes before the header, so that a small bad file gives no output at all.
        let first = self.next().transpose()?;
        out.write_record(["prediction".to_owned()].into_iter().chain(names)).map_err(unwritten)?;
        for prediction in first.map(Ok).into_iter().chain(self) {
            let prediction = prediction?;
            let probabilities = prediction.probabilities().iter().map(|p| format!("{p:.6}"));
            out.write_record([inert(prediction.to_string())].into_iter().chain(probabilities))
                .map_err(unwritten)?;
        }
        out.flush().map_err(Error::Io)
    }
}

/// `text` such that a spreadsheet shows it and does not run it.
fn inert(text: String) -> String {
    let formula =
        text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !Scale::Number.fits(&text);
    if formula { format!("'{text}") } else { text }
}

impl Iterator for Predictions<'_> {
    type Item = Result<Prediction>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() && !self.failed {
            match self.batch() {
                Ok((_, predictions)) => self.ready = predictions.into(),
                Err(cause) => {
                    self.failed = true;
                    return Some(Err(cause));
                }
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
