//! Rows that come of joining: files put end to end, and lines run together by stray quote marks.

use crate::read::cell::{fold, is_gap, is_number};
use crate::read::header::Header;
use crate::read::records::{Row, Separator};
use std::collections::HashSet;
use tealight_core::Result;
use tealight_core::internal::ensure;

/// Files that were joined end to end, and printed pages, have their header again.
pub(super) fn repeats_header(row: &Row, header: &Header, above: &[Row]) -> Result<bool> {
    fn bare(cell: &str) -> &str {
        cell.trim_start_matches('\u{feff}').trim_matches('"')
    }
    let is_same = |above: &Row| {
        let cells = 0..row.cells.len().max(above.cells.len());
        cells.into_iter().all(|at| bare(row.cell(at)).eq_ignore_ascii_case(bare(above.cell(at))))
    };
    let Header { names, numbered, .. } = header;
    if names.len() < 2 || *numbered {
        return Ok(false);
    } else if above.iter().any(is_same) {
        return Ok(true);
    }
    let is_name = |cell: &str| !is_number(cell) && names.contains_key(&fold(bare(cell)));
    let is_header = row.filled() == names.len()
        && row.cells.iter().take(names.len()).all(is_name)
        && row.cells.iter().collect::<HashSet<_>>().len() >= names.len();
    ensure!(
        !is_header,
        "line {}: the header comes again with its columns in another order; put them in one order",
        row.line
    );
    Ok(false)
}

/// Two stray quote marks make one cell of all the rows between them.
pub(super) fn check_quotes(row: &Row, separator: Separator, width: usize) -> Result<()> {
    let Separator::Byte(separator) = separator else { return Ok(()) };
    if !row.cells.as_slice().contains('\n') {
        return Ok(());
    }
    let separator = char::from(separator).to_string();
    let text = Vec::from_iter(&row.cells).join(&separator);
    let lines: Vec<Vec<_>> =
        text.lines().map(|line| line.split(&separator).map(str::trim).collect()).collect();
    let whole: Vec<_> = lines.iter().filter(|line| line.len() >= width.max(2)).collect();
    let holds_numbers = |at: usize| {
        whole.iter().all(|line| is_number(line[at]) || is_gap(line[at]))
            && whole.iter().any(|line| is_number(line[at]))
    };
    // Prose has a space after its commas, and no tabs.
    let are_rows = (0..width).any(holds_numbers)
        || separator == "\t"
        || lines.len() > 2 && !text.contains(&format!("{separator} "));
    ensure!(
        whole.len() < 2 || 4 * whole.len() < 3 * lines.len() || !are_rows,
        "line {}: a quote mark opens here and joins {} rows into one, up to line {}; remove it, or put the cell in quotes and double it",
        row.line,
        lines.len(),
        row.line + lines.len() as u64 - 1
    );
    Ok(())
}
