//! Numbers that may not be what they seem. In a target they are refused, since every answer would
//! be wrong. In an input, where a network can learn around them, they get a notice.

use super::cells::Cells;
use super::values::Quantities;
use crate::read::Notation;
use crate::read::cell::{self, Percent, Scale, Written, excerpt};

/// `-9999`, `999.9`, `-8888` and the like.
pub(crate) fn looks_like_mark(value: f64) -> bool {
    let digits = (value.abs().trunc() as u64).to_string();
    let repeats = |digit: char| digits.chars().all(|own| own == digit);
    digits.len() > 1
        && (repeats('9')
            || value < -700. && (repeats('8') || repeats('7') || digits.starts_with("999")))
        || [-32_768., -32_767.].contains(&value)
}

pub(crate) fn about_mark(value: f64) -> String {
    format!(
        "{value} lies far from the other values; pass --missing {value} if it marks an empty cell, or --not-missing {value} if it is a value"
    )
}

pub(crate) fn about_dash(dash: &str) -> String {
    format!(
        "{dash:?} could be zero, as accountants write it, or a missing number; pass --not-missing={dash} for zero, or --missing={dash} to leave its rows out"
    )
}

/// The least or the greatest value, if it seems to mark a missing cell.
pub(super) fn mark(quantities: &Quantities, notation: &Notation) -> Option<f64> {
    let present = || quantities.rows.iter().copied().filter(|value| !value.is_nan());
    let ends = [present().reduce(f64::min)?, present().reduce(f64::max)?];
    let is_mark = |&end: &f64| {
        let is_repeated =
            end < 0. && end.fract() == 0. && present().filter(|&value| value == end).count() > 1;
        if !looks_like_mark(end) && !is_repeated {
            return false;
        }
        let mut rest: Vec<_> = present().filter(|&value| value != end).collect();
        rest.sort_unstable_by(f64::total_cmp);
        rest.dedup();
        rest.retain(|&value| !looks_like_mark(value));
        let [low, _, _, _, .., high] = rest[..] else { return false };
        let gap = (low - end).max(end - high) / (high - low);
        gap > 2. || end < 0. && low >= 0. && (gap > 1. || looks_like_mark(end))
    };
    let is_number = quantities.form.scale == Scale::Number;
    ends.into_iter().filter(|&end| is_number && !notation.keeps_number(end)).find(is_mark)
}

/// The row and the doubt that keep these `cells` from being a target.
pub(super) fn of_target(
    cells: &Cells,
    quantities: &Quantities,
    notation: &Notation,
) -> Option<(usize, String)> {
    let rows = &quantities.rows;
    // Where zero is written out, a dash is something else.
    let is_dash = |&row: &usize| rows[row].is_nan() && cells.text(row).is_some_and(cell::is_dash);
    let dash = (0..rows.len())
        .find(is_dash)
        .filter(|_| quantities.form.scale == Scale::Number && !rows.contains(&0.));
    dash.map(|row| (row, about_dash(cells.text(row).unwrap_or("-")))).or_else(|| {
        let value = mark(quantities, notation)?;
        Some((rows.iter().position(|&own| own == value)?, about_mark(value)))
    })
}

/// What was assumed in reading these `cells`.
pub(super) fn notices(cells: &Cells, quantities: &Quantities) -> Vec<String> {
    let (name, form) = (excerpt(&cells.name), &quantities.form);
    let first = |has: fn(&Written) -> bool| {
        let mut numbers = cells.texts().take_while(|_| form.scale == Scale::Number);
        numbers.find(|text| Written::of(text).is_some_and(|number| has(&number))).map(excerpt)
    };
    let flag = first(|number| number.is_flagged)
        .map(|text| format!("passed over the flags after numbers in {name:?}, as in {text:?}"));
    let percent =
        first(|number| number.is_percent).filter(|_| form.percent == Some(Percent::Points));
    let percent = percent.map(|text| format!("passed over the percent signs in {name:?}, as in {text:?}, since its other numbers have none"));
    // From 1969 to 2068 is the custom.
    let is_unusual = quantities.rows.iter().any(|day| *day < -365. || *day >= 36_160.);
    let century = form.first_year.filter(|_| is_unusual);
    let century = century.map(|first| {
        format!("took the years of two digits in {name:?} to lie from {first} to {}", first + 99)
    });
    [flag, percent, century].into_iter().flatten().collect()
}
