//! From raw rows to the values that a model's encoders take.

use crate::read::cell::{self, Form, Percent, Scale, Signs, Witness, Written, calendar, excerpt};
use crate::read::{Csv, Notation, Row, Rows, body};
use crate::train::model::encoder::{Encoder, Value, bag, one_hot};
use crate::train::model::{Model, Prediction};
use std::collections::HashMap;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, error, list};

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
        let value = |(column, encoder): &(usize, Encoder)| {
            let name = &self.design.columns[*column];
            let Some(text) = cells
                .get(&cell::fold(name))
                .or_else(|| self.aliases(*column).find_map(|alias| cells.get(alias)))
            else {
                bail!(
                    "the row has no {name:?}, which the model needs; give it, empty if it is unknown"
                )
            };
            let read = Reading::new(encoder, 0).read(text, &self.design.reading);
            read.map(|(value, _)| value).map_err(|cause| error!("column {name:?}: {cause}"))
        };
        let values = self.design.inputs.iter().map(value).collect::<Result<_>>()?;
        Ok(self.answer(&[values])?.remove(0))
    }

    /// The other names of one of the training file's columns.
    fn aliases(&self, column: usize) -> impl Iterator<Item = &str> {
        self.design.aliases.iter().filter(move |(_, own)| **own == column).map(|(name, _)| &**name)
    }

    /// A file's rows, how each input is read from them, and where the target is.
    pub(super) fn start<'a>(
        &'a self,
        csv: Csv<'a>,
    ) -> Result<(Rows<'a>, Vec<Reading<'a>>, Option<usize>)> {
        let csv = if self.design.numbered { csv.no_header() } else { csv };
        let aliases = self.design.inputs.iter().flat_map(|(column, _)| self.aliases(*column));
        let mut rows =
            csv.start(&self.inputs().chain(aliases).collect::<Vec<_>>(), &self.design.reading)?;
        let (positions, target) = match rows.header().numbered {
            true => self.by_position(&mut rows)?,
            false => self.by_name(&rows)?,
        };
        let encoders = self.design.inputs.iter().map(|(_, encoder)| encoder);
        let categories = encoders
            .clone()
            .flat_map(|encoder| if let Encoder::OneHot(keys) = encoder { &keys[..] } else { &[] });
        if categories.chain(self.classes()).any(|key| body::is_word_for_total(key)) {
            rows.body.expect_word_for_total();
        }
        let mut readings: Vec<_> =
            encoders.zip(positions).map(|(encoder, at)| Reading::new(encoder, at)).collect();
        let on = |scale: Scale| {
            move |own: &&Reading| own.form.as_ref().is_some_and(|form| form.scale == scale)
        };
        let dates = Vec::from_iter(readings.iter().filter(on(Scale::Date)).map(|own| own.position));
        rows.read_ahead(doubts_order(&dates));
        for (reading, name) in
            readings.iter().zip(self.inputs()).filter(|(own, _)| dates.contains(&own.position))
        {
            let checked = calendar::check_halves(rows.sample(reading.position));
            checked
                .map_err(|cause| error!("{}, column {:?}: {cause}", rows.name, excerpt(name)))?;
        }
        for scale in [Scale::Number, Scale::Date] {
            let in_file: Signs = readings
                .iter()
                .filter(on(scale))
                .map(|own| scale.signs(rows.sample(own.position)))
                .sum();
            for Reading { form, position, .. } in &mut readings {
                form.iter_mut()
                    .filter(|form| form.scale == scale)
                    .for_each(|form| self.adapt(form, &rows, *position, in_file));
            }
        }
        Ok((rows, readings, target))
    }

    /// Puts what a file shows of its convention before what the training file showed.
    pub(super) fn adapt(&self, form: &mut Form, rows: &Rows, position: usize, in_file: Signs) {
        let shown = || form.scale.signs(rows.sample(position)).convention();
        let given = rows.notation.convention(form.scale);
        form.convention = given.or_else(shown).or(in_file.convention()).or(form.convention);
        // A model of format version 1 learned from points that were read without doubt.
        form.doubts_points = rows.has_semicolons() && self.design.validation.is_some();
    }

    /// Where the inputs are, and the target.
    fn by_name(&self, rows: &Rows) -> Result<(Vec<usize>, Option<usize>)> {
        let (header, name) = (rows.header(), |column: usize| &self.design.columns[column]);
        // One alias does not match another: `temp degF` is not `temp degC`.
        let position = |column: usize| {
            header
                .position(name(column))
                .or_else(|| self.aliases(column).find_map(|alias| header.names.get_index_of(alias)))
        };
        let inputs = self.design.inputs.iter().map(|(column, _)| *column);
        let absent: Vec<_> = inputs
            .clone()
            .filter(|&column| position(column).is_none())
            .map(|column| excerpt(name(column)))
            .collect();
        if let Some(&first) = absent.first() {
            let cause =
                header.find(first).err().map_or("lacks them".into(), |cause| cause.to_string());
            bail!("the model needs the column(s) {}, but {} {cause}", list(absent), rows.name)
        }
        Ok((inputs.filter_map(position).collect(), position(self.design.target)))
    }

    fn by_position(&self, rows: &mut Rows) -> Result<(Vec<usize>, Option<usize>)> {
        let (all, target) = (self.design.columns.len(), self.design.target);
        let filled = rows.header().names.len();
        let width = rows.body.ahead.front().map_or(all, |row| row.cells.len().min(all)).max(filled);
        ensure!(
            width == all || width + 1 == all,
            "{} has {width} columns and no header, but the model was trained on {all}; give the same columns, with or without the target",
            rows.name
        );
        ensure!(
            width != all || filled + 1 != all || target + 1 == all || rows.body.ahead.len() == 1,
            "the last column of {} is empty, so it may or may not hold the target; remove any separator that ends its rows",
            rows.name
        );
        rows.body.set_width(width);
        let position = |column: usize| column - usize::from(width < all && column > target);
        Ok((
            self.design.inputs.iter().map(|(column, _)| position(*column)).collect(),
            (width == all).then_some(target),
        ))
    }
}

/// Tells, after each row, whether these columns have had `dates` of either order and none that shows which.
fn doubts_order(dates: &[usize]) -> impl FnMut(&Row) -> bool {
    let (mut is_doubtful, mut is_shown) = (false, false);
    move |row| {
        for &position in dates {
            match Scale::Date.readings(row.cell(position)) {
                [Some(first), Some(second)] => is_doubtful |= first != second,
                [first, second] => is_shown |= first != second,
            }
        }
        is_doubtful && !is_shown
    }
}

/// What a warning counts about a cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Oddity {
    Missing,
    Unseen,
    Far,
}

/// How one input column of a file is read.
pub(super) struct Reading<'a> {
    pub position: usize,
    encoder: &'a Encoder,
    pub form: Option<Form>,
    pub witness: Witness,
}

impl<'a> Reading<'a> {
    fn new(encoder: &'a Encoder, position: usize) -> Self {
        let form = if let Encoder::Quantity(own) = encoder { Some(own.later_form()) } else { None };
        Self { position, encoder, form, witness: Witness::default() }
    }

    pub fn read(&mut self, text: &str, notation: &Notation) -> Result<(Value, Option<Oddity>)> {
        let (places, is_missing) = match self.encoder {
            Encoder::Quantity(quantity) => {
                let form = self.form.as_ref().unwrap_or(&quantity.form);
                let value = notation.quantity(form, text, &mut self.witness)?;
                let oddity = value
                    .map_or(Some(Oddity::Missing), |x| quantity.is_far(x).then_some(Oddity::Far));
                let has_lost_sign = form.percent == Some(Percent::Signed)
                    && oddity == Some(Oddity::Far)
                    && value.is_some_and(|x| x.abs() > 1. || !quantity.is_far(x / 100.))
                    && Written::of(text)
                        .is_some_and(|number| !number.is_percent && number.readings[0] != Some(0.));
                ensure!(
                    !has_lost_sign,
                    "{:?} has no percent sign, but the training file's numbers had one; add it, or divide by 100",
                    excerpt(text)
                );
                let offset = if form.scale == Scale::Date { cell::zone_offset(text) } else { 0. };
                return Ok((Value::Quantity { value: value.unwrap_or(f64::NAN), offset }, oddity));
            }
            Encoder::OneHot(keys) => one_hot(keys, text, notation),
            Encoder::Words(vocabulary) => bag(vocabulary, text, notation),
        };
        let oddity = if is_missing {
            Some(Oddity::Missing)
        } else {
            places.is_empty().then_some(Oddity::Unseen)
        };
        Ok((Value::Ones(places), oddity))
    }
}
