//! Rows that sum up the others, as a spreadsheet has them at its foot or its head.

use super::cell::unit::is_among;
use super::cell::{Scale, fold};
use crate::columns::cells::Cells;
use csv::StringRecord;

const LABELS: &str = "total totals totale totales totaal totalt sum sums summe summa \
    suma somme somma soma gesamt gesamtsumme gesamtergebnis insgesamt razem toplam celkem итого всего \
    合計 合计 总计 総計 합계 average mean mittelwert durchschnitt moyenne promedio";
/// A total, a mean and so on may follow each other.
const MOST: usize = 3;

/// Whether a row's first text is a word for a total.
pub(crate) fn is_labelled(cells: &StringRecord) -> bool {
    cells.iter().find(|cell| cell.starts_with(char::is_alphabetic)).is_some_and(is_label)
}

pub(crate) fn is_label(text: &str) -> bool {
    text.len() < 24 && {
        let folded = fold(text.trim_end_matches(':'));
        let word = folded.trim_start_matches("grand ").trim_end_matches(" général");
        is_among(word.trim_end_matches(" general"), LABELS)
    }
}

pub(crate) fn notice(line: u64) -> String {
    format!("left out line {line}: it sums up the other rows")
}

/// The rows of totals, from the last to the first. `labelled` tells which rows say that they are one.
pub(crate) fn find(columns: &[Cells], labelled: &[bool]) -> Vec<usize> {
    let rows = labelled.len();
    if rows < 5 {
        return Vec::new();
    }
    let foot = labelled.iter().rev().take(MOST).take_while(|&&labelled| labelled).count();
    // The word alone is enough, unless the body uses it too, as the name of a category.
    if foot > 0 && !labelled[..rows - foot].contains(&true) {
        return (rows - foot..rows).rev().collect();
    }
    let is_total = |&row: &usize| {
        let (sums, others): (Vec<_>, Vec<_>) =
            columns.iter().filter_map(|cells| is_sum(cells, row)).partition(|&is_sum| is_sum);
        let has_gap = columns.iter().any(|cells| cells.text(row) == Some(""));
        sums.len() > 1 || sums.len() == 1 && (labelled[row] || others.is_empty() && has_gap)
    };
    [rows - 1, 0].into_iter().find(is_total).into_iter().collect()
}

/// Whether a row's number is the sum of the column's others, if it has a number.
fn is_sum(cells: &Cells, row: usize) -> Option<bool> {
    let own = cells.text(row)?;
    let totals = Scale::Number.readings(own);
    let adds_up = |convention: usize| {
        let (total, mut sum, mut terms) = (totals[convention].or(totals[1 - convention])?, 0., 0);
        for (text, count) in cells.counts() {
            let count = count - usize::from(text == own);
            let Some(value) = Scale::Number.readings(text)[convention].filter(|_| count > 0) else {
                continue;
            };
            // An ordinary row is told at once, by another that is as large.
            if value.abs() >= total.abs() {
                return Some(false);
            }
            (sum, terms) = (sum + value * count as f64, terms + count * usize::from(value != 0.));
        }
        // The terms may have been rounded after they were added.
        Some(terms >= 4 && (sum - total).abs() <= 1e-3 * total.abs())
    };
    Some(adds_up(0)? || adds_up(1)?)
}
