//! What the user said about how a file is written. A model keeps it.

use super::cell::{self, Convention, DateOrder, Decimal, Form, Scale, Witness};
use serde::{Deserialize, Serialize};
use tealight_core::Result;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Notation {
    pub missing: Vec<String>,
    pub delimiter: Option<char>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
    #[serde(default)]
    pub not_missing: Vec<String>,
    // These two are kept by the encoders of the columns that they bear on.
    #[serde(skip)]
    pub decimal: Option<Decimal>,
    #[serde(skip)]
    pub date_order: Option<DateOrder>,
}

impl Notation {
    pub fn convention(&self, scale: Scale) -> Convention {
        match scale {
            Scale::Number => self.decimal.map(|decimal| decimal == Decimal::Comma),
            Scale::Date => self.date_order.map(|order| order == DateOrder::MonthFirst),
            Scale::Clock | Scale::Duration => None,
        }
    }

    /// Takes on another's marks for a missing cell, and its texts that are none, unless this one differs.
    pub fn add_marks(&mut self, other: &Self) {
        let marks: Vec<_> =
            other.missing.iter().filter(|mark| !self.keeps(mark)).cloned().collect();
        let kept = other.not_missing.iter().filter(|text| !self.present(text).is_empty());
        self.not_missing.extend(kept.cloned().collect::<Vec<_>>());
        self.missing.extend(marks);
    }

    /// Whether the user said that `text` is not missing.
    pub fn keeps(&self, text: &str) -> bool {
        self.not_missing.iter().any(|kept| kept.eq_ignore_ascii_case(text))
    }

    /// `text`, or nothing if it is spelled as one of the user's marks for a missing cell.
    pub fn present<'t>(&self, text: &'t str) -> &'t str {
        if self.missing.iter().any(|mark| mark.eq_ignore_ascii_case(text)) { "" } else { text }
    }

    /// The key of a cell's category, which is empty if one of the user's marks has the same.
    pub fn category(&self, text: &str) -> String {
        let key = cell::category(text);
        if self.missing.iter().any(|mark| cell::category(mark) == key) {
            String::new()
        } else {
            key
        }
    }

    /// Whether the user said that a number which looks like a mark for a missing cell is a value.
    pub fn keeps_number(&self, value: f64) -> bool {
        self.not_missing.iter().any(|kept| Scale::Number.readings(kept).contains(&Some(value)))
    }

    /// A cell's quantity, or none if it is a gap or has the value of one of the user's marks.
    pub fn quantity(&self, form: &Form, text: &str, witness: &mut Witness) -> Result<Option<f64>> {
        if form.scale == Scale::Number
            && cell::is_dash(text)
            && self.not_missing.iter().any(|kept| cell::is_dash(kept))
        {
            return Ok(Some(0.));
        }
        let marks = || {
            let readings = self.missing.iter().map(|mark| form.scale.readings(mark));
            readings.filter_map(|[first, second]| match form.convention {
                Some(true) => second.or(first),
                _ => first.or(second),
            })
        };
        let value =
            form.value(self.present(text))?.filter(|&value| !marks().any(|mark| mark == value));
        // With the decimal mark given, a number that has the other is still clear.
        if value.is_some() && (form.scale != Scale::Number || self.decimal.is_none()) {
            witness.hear(form, text)?;
        }
        Ok(value)
    }
}
