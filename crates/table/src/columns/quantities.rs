//! How a column writes its quantities, and their values.

use super::cells::Cells;
use super::values::Quantities;
use crate::read::Notation;
use crate::read::cell::{
    self, Convention, Form, Percent, Scale, Witness, Written, calendar, excerpt, unit,
};
use tealight_core::Result;
use tealight_core::internal::{ensure, error};

/// The median size of the `numbers` that are not zero.
fn usual_size<'a>(numbers: impl Iterator<Item = &'a Written>) -> Option<f64> {
    let sizes =
        numbers.filter_map(|number| number.readings[0].or(number.readings[1])).map(f64::abs);
    let mut sizes: Vec<_> = sizes.filter(|&size| size > 0.).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied()
}

/// What a percent sign means among these `numbers`, if any has one.
fn percent(numbers: &[Written]) -> Option<Percent> {
    let [bare, signed] =
        [false, true].map(|sign| usual_size(numbers.iter().filter(|n| n.is_percent == sign)));
    // Of 0.6 and 60, the one that is nearer to the bare numbers.
    Some(match (bare, signed?) {
        (None, _) => Percent::Signed,
        (Some(bare), signed) if bare > 10. * signed => Percent::Points,
        _ => Percent::Fraction,
    })
}

impl Cells {
    /// How the quantities are written, given the `convention` that the file shows.
    pub fn form(&self, scale: Scale, convention: Convention, has_semicolons: bool) -> Result<Form> {
        let mut form = Form { scale, convention, doubts_points: has_semicolons, ..Form::default() };
        if scale == Scale::Date {
            calendar::check_halves(self.texts())?;
            form.first_year = calendar::century_of(&self.name, self.texts())?;
        }
        if scale != Scale::Number {
            return Ok(form);
        }
        let numbers: Vec<_> = self.texts().filter_map(Written::of).collect();
        (form.percent, form.multiplies) = (percent(&numbers), self.has_multiples(&numbers));
        let plain = |unit: Option<String>| match unit.as_deref().and_then(unit::multiple) {
            Some((money, _)) if form.multiplies => money,
            _ => unit,
        };
        // Spreadsheets leave the currency off many amounts, so one sign is enough.
        let is_money = |unit: &Option<String>| unit.as_deref().is_some_and(unit::is_currency);
        let units = self.units().into_iter().rev().map(|(unit, count)| (plain(unit), count));
        let rank = |(unit, count): &(Option<String>, usize)| {
            (is_money(unit), unit.is_some() && *count > 2, *count)
        };
        form.unit = units.max_by_key(rank).and_then(|(unit, _)| unit);
        if convention.is_none() {
            let (ambiguous, clear): (Vec<_>, Vec<_>) =
                numbers.iter().partition(|n| n.ambiguous_point().is_some());
            // Whoever wrote `2.166` for about two would have written `655.000`.
            let in_hundreds =
                |n: &&&Written| n.readings[0].is_some_and(|n| (10.0..999.).contains(&n));
            form.doubts_points |= clear.iter().filter(in_hundreds).count() > 1;
            if ambiguous
                .windows(2)
                .all(|pair| pair[0].ambiguous_point() == pair[1].ambiguous_point())
            {
                form.convention = ambiguous.iter().find_map(|number| number.likely(form.doubts()));
            }
        }
        Ok(form)
    }

    /// Whether the `numbers` are of several magnitudes, as `$255K` and `$1.2M` are.
    fn has_multiples(&self, numbers: &[Written]) -> bool {
        let size = |number: &Written| {
            number.unit.as_deref().and_then(unit::multiple).map(|(_, size)| size)
        };
        let Some(first) = numbers.iter().find_map(size) else { return false };
        // `800m` beside `5k` is a distance.
        let is_metres = |text: &str| {
            text.ends_with('m') && Written::of(text).is_some_and(|n| n.unit.as_deref() == Some("m"))
        };
        // `50` beside `45k` may have lost its `k`, but `950` beside `1.2k` has not.
        let [bare, multiple] = [false, true]
            .map(|has| usual_size(numbers.iter().filter(|n| size(n).is_some() == has)));
        !self.texts().any(is_metres)
            && (numbers.iter().filter_map(size).any(|other| other != first)
                || bare.zip(multiple).is_some_and(|(bare, multiple)| bare > 5. * multiple))
    }

    /// An error starts with the line.
    pub fn quantities(
        &self,
        mut form: Form,
        notation: &Notation,
        otherwise: &str,
    ) -> Result<Quantities> {
        let magnitude = form.unit.as_deref().filter(|unit| unit::is_magnitude(unit));
        let mut witness = Witness::default();
        let mut value = |text: &str| {
            let value = notation.quantity(&form, text, &mut witness)?;
            let is_bare = || Written::of(text).is_some_and(|number| number.unit.is_none());
            ensure!(
                magnitude.is_none() || value.is_none_or(|value| value == 0.) || !is_bare(),
                "{:?} has no unit, but the column is in {:?}; convert the mixed units to one",
                excerpt(text),
                magnitude.unwrap_or_default()
            );
            Ok(value.unwrap_or(f64::NAN))
        };
        let values = self.texts.iter().map(|(text, seen)| {
            value(text).map_err(|cause| {
                let is_word = !cell::is_number(text)
                    && (form.scale == Scale::Number || !form.scale.fits(text));
                let (name, otherwise) = (excerpt(&self.name), if is_word { otherwise } else { "" });
                error!("line {}, column {name:?}: {cause}{otherwise}", seen.first_line)
            })
        });
        let values: Vec<_> = values.collect::<Result<_>>()?;
        if form.scale == Scale::Number {
            let largest = values.iter().fold(0., |largest, value| value.abs().max(largest));
            let percent =
                if form.unit.is_some() { Percent::Unclear } else { Percent::among(largest) };
            form.percent.get_or_insert(percent);
        }
        let by_row =
            |values: Vec<f64>| self.rows.iter().map(|&place| values[place as usize]).collect();
        let offsets = (form.scale == Scale::Date)
            .then(|| self.texts.keys().map(|text| cell::zone_offset(text)).collect());
        Ok(Quantities { rows: by_row(values), offsets: offsets.map_or(Vec::new(), by_row), form })
    }
}
