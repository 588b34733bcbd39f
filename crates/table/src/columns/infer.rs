//! What an input column is for: quantities, categories, free text, or only telling rows apart.

use super::cells::Cells;
use super::frame::Frame;
use super::roles::Role;
use super::values::{Categories, Values};
use crate::limits;
use crate::read::cell::text::name_words;
use crate::read::cell::unit::is_among;
use crate::read::cell::{Scale, excerpt};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure};

/// With fewer rows than this, a column that never repeats is no surprise.
const TELLING_ROWS: usize = 10;

// The words that end the names of such columns.
pub(super) const IDS: &str = "id uid uuid guid";
pub(super) const SERIALS: &str =
    "index idx row # no nr num number nummer numero número key ref serial";
const CODES: &str = "zip zipcode postcode postalcode plz postleitzahl cep pincode code";
const PERIODS: &str = "year years yr month months week weeks day days hour hours time age";
/// Words that make a name that of an amount, as in `lines of code`.
const AMOUNTS: &str = "of per n count total lines size length";
/// Words that only look as if they named an id.
const NO_IDS: &str =
    "paid unpaid prepaid repaid bid acid lipid fluid liquid solid grid aid mid humid rapid";

/// A column as an input, or why it is none.
pub(crate) type Input = std::result::Result<Values, String>;

/// If it is `alone`, the column is what the user means to learn from, even if it counts the rows.
pub(crate) fn input(
    frame: &Frame,
    position: usize,
    role: Option<Role>,
    alone: bool,
) -> Result<Input> {
    let (cells, scale) = (&frame.columns[position], frame.scale(position));
    let name = excerpt(&cells.name);
    let quantities = |scale| {
        let otherwise = format!(", or --categorical {name:?} if the column holds categories");
        frame.quantities(position, scale, &otherwise)
    };
    let is_padding = |text: &str| text.bytes().all(|byte| b",;".contains(&byte));
    let input = match (role, scale) {
        (Some(Role::Categorical), _) => Ok(Values::Categories(frame.categories(position))),
        (Some(_), _) => Ok(Values::Quantities(quantities(scale.unwrap_or(Scale::Number))?)),
        (None, None) if is_padding(name) && cells.texts().all(is_padding) => {
            Err("it holds only separators".into())
        }
        (None, None) if position < 2 && labels_blocks(cells) => bail!(
            "{}, column {name:?}: it is filled only where it changes, as merged cells are exported; fill it down, or pass --categorical {name:?} if its empty cells are missing",
            frame.name
        ),
        (None, None) => text(frame.categories(position), alone),
        (None, Some(Scale::Number)) if are_codes(cells) => match frame.categories(position) {
            codes if !is_unique(&codes) && codes.keys.len() <= limits::CATEGORIES => {
                Ok(Values::Categories(codes))
            }
            _ if alone => Ok(Values::Quantities(quantities(Scale::Number)?)),
            _ => Err("it looks like an id (--numeric keeps it)".into()),
        },
        (None, Some(scale)) => match quantities(scale)? {
            numbers if scale == Scale::Number && !alone && counts(&cells.name, &numbers.rows) => {
                Err("it counts the rows, or is an id (--numeric keeps it)".into())
            }
            quantities => Ok(Values::Quantities(quantities)),
        },
    };
    if let Ok(Values::Categories(Categories { keys, .. })) = &input {
        ensure!(
            keys.len() <= limits::CATEGORIES,
            "{}, column {name:?}: its {} categories are past the limit of {}; group them, or pass --ignore {name:?}",
            frame.name,
            keys.len(),
            limits::CATEGORIES
        );
    }
    Ok(input.and_then(|values| match values.is_constant() {
        true => Err("it is the same in every row".into()),
        false => Ok(values),
    }))
}

fn text(categories: Categories, alone: bool) -> Input {
    let (variety, rows) = (categories.keys.len(), categories.rows.len() - categories.missing());
    let is_varied = is_unique(&categories) || variety > 256 || (variety > 20 && variety * 4 > rows);
    // Two words are more likely someone's name, unless there is nothing else to learn from.
    let is_free = is_varied && categories.mean_words() >= if alone { 1.5 } else { 2.5 };
    match is_free.then(|| categories.words()).flatten() {
        Some(words) => Ok(Values::Words(words)),
        None if is_unique(&categories) => {
            Err("its text is different in nearly every row (--categorical keeps it)".into())
        }
        None => Ok(Values::Categories(categories)),
    }
}

/// Whether labels each head a block of empty cells, from the first row on.
fn labels_blocks(cells: &Cells) -> bool {
    let filled = (0..cells.rows.len()).filter(|&row| cells.text(row) != Some(""));
    let labels: Vec<_> = filled.filter_map(|row| Some((row, cells.text(row)?))).collect();
    let heads_block = |pair: &[(usize, &str)]| pair[0].1 != pair[1].1 && pair[1].0 > pair[0].0 + 1;
    (3..=cells.rows.len() / 2).contains(&labels.len())
        && labels[0].0 == 0
        && labels.windows(2).filter(|pair| heads_block(pair)).count() * 10 >= (labels.len() - 1) * 9
}

fn is_unique(categories: &Categories) -> bool {
    let present = categories.rows.len() - categories.missing();
    present >= TELLING_ROWS && categories.keys.len() * 10 > present * 9
}

/// Whether the cells are digits that name things, by their leading zeros or the column's name.
pub(crate) fn are_codes(cells: &Cells) -> bool {
    let words = name_words(&cells.name);
    let is_amount = words.iter().rev().skip(1).any(|word| is_among(word, AMOUNTS));
    let is_named = words
        .last()
        .is_some_and(|last| !is_amount && (is_among(last, IDS) || is_among(last, CODES)))
        || words.first().is_some_and(|first| is_among(first, IDS));
    // `0730` under `time` is an amount all the same.
    let is_period = words.iter().any(|word| is_among(word, PERIODS));
    let is_padded = |text: &str| text.len() > 1 && text.starts_with('0') && !is_period;
    cells.are_digits()
        && (is_named || cells.texts().any(|text| is_padded(text.trim_end_matches(".0"))))
}

/// As `userid` and `Kundennummer` do.
pub(super) fn ends_in_id(word: &str) -> bool {
    ["id", "nummer", "nr"].iter().any(|end| word.ends_with(end)) && !is_among(word, NO_IDS)
}

/// Whether `rows` are a counter or an id, which may since have been shuffled or have lost some rows.
fn counts(name: &str, rows: &[f64]) -> bool {
    if rows.len() < TELLING_ROWS || rows.iter().any(|value| value.fract() != 0.) {
        return false;
    }
    let mut sorted = rows.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (low, high, count) = (sorted[0], sorted[rows.len() - 1], rows.len() as f64);
    let words = name_words(name);
    let last = words.last().map_or("", String::as_str);
    let is_named = is_among(last, SERIALS) || ends_in_id(last) || name == "column 1";
    let is_period =
        words.iter().any(|word| is_among(word, PERIODS)) || (low >= 1500. && high <= 2200.);
    let is_dense = high - low + 1. == count || (high - low + 1. < 2. * count && sorted == rows);
    // Long numbers of one length that only rise were given out in turn, unless they are Unix times.
    let is_unix_time = [1., 1e3].iter().any(|unit| low >= 1e9 * unit && high < 2e9 * unit);
    let is_issued = sorted == rows
        && rows.len() >= 30
        && low >= 1e4
        && !is_unix_time
        && low.log10().floor() == high.log10().floor();
    sorted.is_sorted_by(|a, b| a < b) && (is_named || !is_period && (is_dense || is_issued))
}
