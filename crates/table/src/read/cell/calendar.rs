//! What only a whole column of dates shows: its century, and whether a spreadsheet has garbled it.

use super::date::{self, FIRST_YEAR};
use super::text::{excerpt, name_words};
use super::unit::is_among;
use tealight_core::Result;
use tealight_core::internal::{bail, ensure};

const BIRTHS: &str =
    "born birth birthdate birthday dob geburtsdatum geboren naissance nacimiento nascimento";
/// With fewer unused years than this in a century, there is no telling where it begins.
const LEAST_GAP: i16 = 5;

fn year(day: f64) -> i16 {
    (1970. + (day + 0.5) / 365.2425).floor() as i16
}

/// The first of the hundred years that two digits stand for, in a column that runs between these days.
pub(crate) fn century_around(low: f64, high: f64) -> i16 {
    let [low, high] = [low, high].map(|day| year(day).clamp(100, 9_000));
    match 99 - (high - low) {
        ..0 => high + LEAST_GAP - 99,
        spare => FIRST_YEAR.clamp(high + (spare / 2).min(20) - 99, low - (spare / 2).min(20)),
    }
}

/// The same for the column of this `name`, if it has years of two digits. They are put as close
/// together as they can be, and near any that have four.
pub(crate) fn century_of<'a>(
    name: &str,
    texts: impl Iterator<Item = &'a str> + Clone,
) -> Result<Option<i16>> {
    let day =
        |text: &str, first_year| date::readings(text, first_year).into_iter().flatten().next();
    let is_short = |text: &&str| {
        text.get(..4).is_none_or(|start| start.parse::<u16>().is_err())
            && day(text, 1900) != day(text, 2000)
    };
    let mut years: Vec<_> =
        texts.clone().filter(is_short).filter_map(|text| day(text, 2000)).map(year).collect();
    years.sort_unstable();
    let Some(&earliest) = years.first() else { return Ok(None) };
    let next = years.iter().skip(1).copied().chain([earliest + 100]);
    let Some((gap, last)) = years.iter().zip(next).map(|(own, next)| (next - own, *own)).max()
    else {
        unreachable!()
    };
    ensure!(
        gap >= LEAST_GAP,
        "its years have two digits and fill a whole century, so each could be in either of two; write them with four digits"
    );
    let whole: Vec<_> =
        texts.filter(|text| !is_short(text)).filter_map(|text| day(text, FIRST_YEAR)).collect();
    let usual =
        if name_words(name).iter().any(|word| is_among(word, BIRTHS)) { 1975 } else { 2000 };
    let mean = (!whole.is_empty())
        .then(|| year(whole.iter().sum::<f64>() / whole.len() as f64).clamp(200, 9_000));
    let near = mean.map_or(usual, |mean| usual.clamp(mean - 20, mean + 20));
    let middle = last - (100 - gap) / 2;
    let last = last + (near - middle + 50).div_euclid(100) * 100;
    Ok(Some(last + gap / 2 - 99))
}

/// A spreadsheet that expects the other order takes `01/11/2023` for a date, with the day and the
/// month swapped, and leaves `28/03/2023` as text.
pub(crate) fn check_halves<'a>(texts: impl Iterator<Item = &'a str>) -> Result<()> {
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    for text in texts {
        let is_iso = text.get(4..5) == Some("-") && text.get(7..8) == Some("-");
        match text.get(8..10).and_then(|day| day.parse::<u8>().ok()).filter(|_| is_iso) {
            Some(..=12) => taken.push(text),
            Some(_) => return Ok(()),
            None => match date::readings(text, FIRST_YEAR) {
                [None, None] => {}
                [Some(_), Some(_)] => return Ok(()),
                _ => left.push(text),
            },
        }
    }
    match (&taken[..], &left[..]) {
        ([taken, _, ..], [left, _, ..]) => bail!(
            "the days up to 12 are dates, such as {:?}, and the rest are text, such as {:?}, so a spreadsheet has likely swapped their days and months; import the original file again with its own date order",
            excerpt(taken),
            excerpt(left)
        ),
        _ => Ok(()),
    }
}
