//! Predictions as an xlsx workbook.

use anyhow::{Result, ensure};
use rust_xlsxwriter::{Format, Workbook};
use std::path::Path;
use tealight_core::internal::error;
use tealight_table::{Field, Predictions};

/// Whether `path` asks for a workbook. A name that promises a kind which is not written is refused.
pub fn is_named(path: &Path) -> Result<bool> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        !["xls", "xlsm", "xlsb", "ods", "gz", "parquet", "json"].contains(&&*ending),
        "cannot write {path:?}, since predictions are CSV or xlsx; end the name in .csv or .xlsx"
    );
    Ok(ending == "xlsx")
}

/// Text goes into cells of text, which a spreadsheet neither runs nor converts.
pub fn of(predictions: &mut Predictions) -> Result<Vec<u8>> {
    let (mut book, mut row) = (Workbook::new(), 0);
    let sheet = book.add_worksheet().set_name("Predictions")?.set_freeze_panes(1, 0)?;
    let clock = Format::new().set_num_format("[h]:mm:ss");
    predictions.write_rows(|fields| {
        for (column, field) in (0..).zip(fields) {
            let written = match *field {
                Field::Text(text) => sheet.write_string(row, column, text),
                Field::Seconds(seconds) => sheet.write_number_with_format(row, column, seconds / 86_400., &clock),
                Field::Probability(p) => sheet.write_number(row, column, (p * 1e6).round() / 1e6),
                Field::Kept(_, number) | Field::Number(number) => sheet.write_number(row, column, number),
            };
            written.map_err(|cause| error!("row {}, column {} does not fit a workbook ({cause}); write a .csv file instead", row + 1, column + 1))?;
        }
        row += 1;
        Ok(())
    })?;
    Ok(book.save_to_buffer()?)
}
