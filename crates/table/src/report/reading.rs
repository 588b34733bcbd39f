//! From raw rows to the values that a model's encoders take.

use crate::read::cell::{self, Form, Scale, Signs, excerpt};
use crate::read::{Csv, Header, Notation, Rows};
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
        let value = |(name, (_, encoder)): (&str, &(usize, Encoder))| {
            let Some(text) = cells.get(&cell::fold(name)) else {
                bail!(
                    "the row has no {name:?}, which the model needs; give it, empty if it is unknown"
                )
            };
            let read = Reading::new(encoder, 0).read(text, &self.design.reading);
            read.map(|(value, _)| value).map_err(|cause| error!("column {name:?}: {cause}"))
        };
        let values = self.inputs().zip(&self.design.inputs).map(value).collect::<Result<_>>()?;
        Ok(self.answer(&[values])?.remove(0))
    }

    /// A file's rows, how each input is read from them, and where the target is.
    pub(super) fn start<'a>(
        &'a self,
        csv: Csv<'a>,
    ) -> Result<(Rows<'a>, Vec<Reading<'a>>, Option<usize>)> {
        let csv = if self.design.numbered { csv.no_header() } else { csv };
        let mut rows = csv.start(&self.inputs().collect::<Vec<_>>(), &self.design.reading)?;
        let (positions, target) = match rows.header.numbered {
            true => self.by_position(&mut rows)?,
            false => self.by_name(&rows)?,
        };
        let encoders = self.design.inputs.iter().map(|(_, encoder)| encoder);
        let mut readings: Vec<_> =
            encoders.zip(positions).map(|(encoder, at)| Reading::new(encoder, at)).collect();
        let mut forms: Vec<_> = readings
            .iter_mut()
            .filter_map(|own| Some((own.position, own.form.as_mut()?)))
            .collect();
        for scale in [Scale::Number, Scale::Date] {
            let own = forms.iter().filter(|(_, form)| form.scale == scale);
            let in_file: Signs = own.map(|(at, _)| scale.signs(rows.sample(*at))).sum();
            let own = forms.iter_mut().filter(|(_, form)| form.scale == scale);
            own.for_each(|(at, form)| self.adapt(form, &rows, *at, in_file));
        }
        Ok((rows, readings, target))
    }

    /// Puts what a file shows of its convention before what the training file showed.
    pub(crate) fn adapt(&self, form: &mut Form, rows: &Rows, position: usize, in_file: Signs) {
        let shown = || form.scale.signs(rows.sample(position)).convention();
        let given = rows.notation.convention(form.scale);
        form.convention = given.or_else(shown).or(in_file.convention()).or(form.convention);
        // A model of format version 1 learned from points that were read without doubt.
        form.doubts_points = rows.has_semicolons && self.design.validation.is_some();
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
        rows.header = Header { empty_before: rows.header.empty_before, ..Header::numbered(width) };
        let position = |column: usize| column - usize::from(width < all && column > target);
        Ok((
            self.design.inputs.iter().map(|(column, _)| position(*column)).collect(),
            (width == all).then_some(target),
        ))
    }
}

/// What a warning counts about a cell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Oddity {
    Missing,
    Unseen,
    Far,
}

/// How one input column of a file is read.
pub(crate) struct Reading<'a> {
    pub position: usize,
    encoder: &'a Encoder,
    pub form: Option<Form>,
}

impl<'a> Reading<'a> {
    fn new(encoder: &'a Encoder, position: usize) -> Self {
        let form = if let Encoder::Quantity(own) = encoder { Some(own.form.clone()) } else { None };
        Self { position, encoder, form }
    }

    pub fn read(&self, text: &str, notation: &Notation) -> Result<(Value, Option<Oddity>)> {
        let (places, is_missing) = match self.encoder {
            Encoder::Quantity(quantity) => {
                let form = self.form.as_ref().unwrap_or(&quantity.form);
                let value = notation.quantity(form, text)?;
                let oddity = value
                    .map_or(Some(Oddity::Missing), |x| quantity.is_far(x).then_some(Oddity::Far));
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
