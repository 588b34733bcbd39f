//! A file's predictions as rows of cells, and as CSV in the file's own manner.

use super::predictions::Predictions;
use crate::read::cell::{Decimal, Scale, Signs, clock_text, is_number};
use crate::read::{Row, Separator};
use crate::train::model::outputs::Outputs;
use crate::train::model::{Answer, Prediction};
use std::io::Write;
use tealight_core::internal::{error, printable};
use tealight_core::{Error, Result};

/// A cell of the output, for a program that [writes](Predictions::write_rows) it in a form of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// A name, a class, a cell that was kept, or nothing.
    Text(&'a str),
    /// A cell that was kept from a column of numbers, with its value.
    Kept(&'a str, f64),
    /// A prediction, or an end of its range.
    Number(f64),
    /// The same for a duration.
    Seconds(f64),
    /// The probability of a class.
    Probability(f64),
}

fn fields(prediction: &Prediction) -> Vec<Field<'_>> {
    match &prediction.0 {
        Answer::Class { place, classes, probabilities } => {
            let probabilities = probabilities.iter().map(|&p| Field::Probability(p.into()));
            [Field::Text(&classes[*place])].into_iter().chain(probabilities).collect()
        }
        Answer::Number { value, range, is_duration } => {
            let field = if *is_duration { Field::Seconds } else { Field::Number };
            [*value].into_iter().chain(range.iter().flatten().copied()).map(field).collect()
        }
    }
}

impl Predictions<'_> {
    /// Gives `write` a header and then each remaining row: any kept columns, `prediction`, and then each
    /// class's probability, or the `low` and `high` of a [range](crate::Model::range).
    pub fn write_rows(&mut self, mut write: impl FnMut(&[Field]) -> Result<()>) -> Result<()> {
        let classes = self.model.classes().iter().filter(|_| self.model.design.probabilities);
        let ends = ["low", "high"].into_iter().filter(|_| self.model.range.is_some());
        let mut header: Vec<_> =
            self.kept.iter().map(|&at| self.rows.header().names[at].clone()).collect();
        header.extend(["prediction"].into_iter().chain(ends).map(String::from));
        header.extend(classes.map(|class| format!("p({class})")));
        let readings: Vec<_> = self
            .kept
            .iter()
            .map(|&at| self.readings.iter().position(|own| own.position == at))
            .collect();
        // A file that is bad from its first row gives no output at all.
        let mut next = self.next_row();
        if !next.as_ref().is_some_and(|(row, _)| row.is_fatal) {
            write(&Vec::from_iter(header.iter().map(|name| Field::Text(name))))?;
        }
        while let Some((row, prediction)) = next {
            let prediction = if row.is_fatal { Ok(prediction?) } else { prediction };
            let mut cells: Vec<_> = self
                .kept
                .iter()
                .zip(&readings)
                .map(|(&at, &reading)| self.kept(&row, at, reading))
                .collect();
            cells.extend(prediction.iter().flat_map(fields));
            cells.resize(header.len(), Field::Text(""));
            write(&cells)?;
            next = self.next_row();
        }
        Ok(())
    }

    /// A cell is a number only if the model reads it as one, and that loses nothing of its text.
    fn kept<'r>(&self, row: &'r Row, position: usize, reading: Option<usize>) -> Field<'r> {
        let text = row.cell(position);
        let is_bare = text.len() <= 15
            && text.bytes().all(|byte| byte.is_ascii_digit() || b"-.,".contains(&byte));
        let form = reading
            .and_then(|at| self.readings[at].form.as_ref())
            .filter(|form| is_bare && form.scale == Scale::Number);
        form.and_then(|form| form.value(text).ok()?)
            .map_or(Field::Text(text), |value| Field::Kept(text, value))
    }

    /// Whether the file has decimal commas, by its own numbers or else by the training file's.
    fn has_decimal_commas(&self) -> bool {
        let signs =
            (0..self.rows.header().names.len()).map(|at| Scale::Number.signs(self.rows.sample(at)));
        let forms = self.readings.iter().filter_map(|own| own.form.as_ref());
        let target = if let Outputs::Number { form, .. } = &self.model.design.outputs {
            Some(form)
        } else {
            None
        };
        let trained = forms
            .chain(target)
            .any(|form| form.scale == Scale::Number && form.convention == Some(true));
        let given = self.rows.notation.decimal.map(|decimal| decimal == Decimal::Comma);
        let has_commas = self.rows.header().names.len() > 1
            && self.rows.body.separator() == Separator::Byte(b',');
        given.or(signs.sum::<Signs>().convention()).unwrap_or(trained && !has_commas)
    }

    /// Writes the [rows](Self::write_rows) as CSV, with the separator and the decimal mark of the file
    /// that they come from.
    ///
    /// A failure to write is [`Error::Io`].
    pub fn write_csv(&mut self, out: impl Write) -> Result<()> {
        let mark = if self.has_decimal_commas() { "," } else { "." };
        let separator = match self.rows.body.separator() {
            Separator::Byte(byte) if self.rows.header().names.len() > 1 => byte,
            _ if mark == "," => b';',
            _ => b',',
        };
        let mut out = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
        let text = |field: &Field| match *field {
            Field::Text(text) | Field::Kept(text, _) => inert(text),
            Field::Number(number) => number.to_string().replace('.', mark),
            Field::Seconds(seconds) => clock_text(seconds, 3).replace('.', mark),
            Field::Probability(p) => format!("{p:.6}").replace('.', mark),
        };
        let written = self.write_rows(|fields| {
            out.write_record(fields.iter().map(text)).map_err(|cause| match cause.into_kind() {
                csv::ErrorKind::Io(cause) => Error::Io(cause),
                other => error!("cannot write the predictions: {other:?}"),
            })
        });
        out.flush().map_err(Error::Io).and(written)
    }
}

/// `text` such that a spreadsheet or a terminal shows it and does not run it.
fn inert(text: &str) -> String {
    let formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !is_number(text);
    printable(&if formula { format!("'{text}") } else { text.into() })
}
