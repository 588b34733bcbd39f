//! What a table's first row and its columns are likely to be for.

use super::Choice;
use crate::limits;
use std::collections::BTreeSet;
use tealight::table::Frame;

/// In fewer rows, whole numbers may run on by chance.
const TELLING_ROWS: usize = 5;

/// Whether most columns of numbers start with a number, in a table that was read with no header.
pub fn starts_with_data(frame: &Frame) -> bool {
    let vote = |name| match frame.numbers(name) {
        Ok(numbers) => i32::from(matches!(numbers[..], [Some(_), ..])),
        Err(_) => -1,
    };
    frame.numeric_names().map(vote).sum::<i32>() > 0
}

/// Labels have few values, and are mostly text and last or first. The axes are the first other
/// numbers that do not count the rows.
///
/// A likely label that has one class is still chosen. It is then refused, and the user is asked,
/// where passing on to the next column would teach the network something else without a word.
pub fn choice(frame: &Frame, names: &[String], numeric: &[String]) -> Option<Choice> {
    let (counters, measures): (Vec<_>, Vec<_>) =
        numeric.iter().partition(|name| counts_rows(frame, name));
    let (first, last) = (names.iter().find(|name| !counters.contains(name)), names.last());
    let mut labels: Vec<_> = last.into_iter().chain(names).collect();
    labels.sort_by_cached_key(|&name| {
        let texts = frame.texts(name).unwrap_or_default();
        let classes = BTreeSet::from_iter(texts.into_iter().flatten()).len();
        let (is_text, is_last) = (!numeric.contains(name), Some(name) == last);
        match classes {
            1..=limits::CLASSES if is_text && (is_last || Some(name) == first) => classes.min(2),
            1 if is_last => 3,
            1..=limits::CLASSES if is_text => 4,
            2..=limits::CLASSES => 5,
            _ if is_text => 6,
            _ => 7,
        }
    });
    labels.into_iter().find_map(|label| {
        let axes = measures.iter().chain(&counters).filter(|name| **name != label);
        let mut axes: Vec<_> = axes.copied().take(2).collect();
        axes.sort_by_key(|&axis| numeric.iter().position(|name| name == axis));
        let [x, y] = axes[..] else { return None };
        Some(Choice { x: x.clone(), y: y.clone(), label: label.clone() })
    })
}

/// Whether a column is a counter or an id, which may have been shuffled or have lost some rows.
pub fn counts_rows(frame: &Frame, name: &str) -> bool {
    let rows: Vec<_> = frame.numbers(name).unwrap_or_default().into_iter().flatten().collect();
    let mut sorted = rows.clone();
    sorted.sort_by(f64::total_cmp);
    let [low, .., high] = sorted[..] else { return false };
    let (span, count) = (high - low + 1., rows.len() as f64);
    let is_dense = span == count || (span < 2. * count && sorted == rows);
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name);
    let is_named = ["id", "index", "row", "no"].contains(&last_word.to_lowercase().as_str())
        || ["Id", "ID"].iter().any(|end| name.ends_with(end))
        || name == "column 1";
    rows.iter().all(|value| value.fract() == 0.)
        && sorted.is_sorted_by(|a, b| a < b)
        && (is_named || is_dense && rows.len() >= TELLING_ROWS)
}
