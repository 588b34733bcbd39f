//! A sheet of an xlsx workbook, as the CSV text that it would be exported to.

use super::SAMPLE_LINES;
use super::cell::{Written, excerpt, fold};
use crate::limits;
use calamine::{DataRef, Reader, SheetType, Xlsx};
use std::io::{self, Cursor, Read};
use tealight_core::internal::{bail, ensure, error, list, printable};
use tealight_core::{Error, Result};

pub(super) struct Workbook {
    book: Xlsx<Cursor<Vec<u8>>>,
    /// The most bytes that it may become.
    most: u64,
}

/// A cell that is filled: its row, its column and its text.
type Cell = (u32, u32, String);

fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause = printable(excerpt(&cause.to_string()));
    error!("it is a zip file, but no whole xlsx workbook ({cause}); give it as xlsx or CSV")
}

impl Workbook {
    pub fn read(file: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        file.take(limits::unpacked(u64::MAX)).read_to_end(&mut bytes).map_err(damaged)?;
        let most = limits::unpacked(bytes.len() as u64);
        // The sizes that an archive states need not be true, so its parts are unpacked to count them.
        let (mut archive, mut left) =
            (zip::ZipArchive::new(Cursor::new(&bytes)).map_err(damaged)?, most);
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(damaged)?;
            left -= io::copy(&mut part.take(left), &mut io::sink()).map_err(damaged)?;
            ensure!(left > 0, "{}", limits::unpacked_too_far());
        }
        Ok(Self { book: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, most })
    }

    pub fn sheets(&self) -> Vec<String> {
        let sheets = self.book.sheets_metadata().iter();
        sheets
            .filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .map(|sheet| sheet.name.clone())
            .collect()
    }

    pub fn named(&self, name: &str) -> Result<String> {
        let sheets = self.sheets();
        let found = sheets.iter().find(|sheet| fold(sheet) == fold(name)).cloned();
        found.ok_or_else(|| error!("it has no sheet {name:?}; its sheets are {}", list(&sheets)))
    }

    /// The first sheet that has the `wanted` name near its top, or else the first that is not empty.
    pub fn likeliest(&mut self, wanted: Option<&str>) -> Result<String> {
        let (wanted, mut first) = (wanted.map(fold), None);
        for sheet in self.sheets() {
            let cells = self.cells(&sheet, SAMPLE_LINES as u32)?;
            if cells.iter().any(|cell| wanted.as_ref().is_none_or(|name| *name == fold(&cell.2))) {
                return Ok(sheet);
            }
            first = first.or((!cells.is_empty()).then_some(sheet));
        }
        first.ok_or_else(|| error!("its sheets are empty; give a table with rows"))
    }

    fn cells(&mut self, sheet: &str, rows: u32) -> Result<Vec<Cell>> {
        let mut reader = self.book.worksheet_cells_reader(sheet).map_err(damaged)?;
        let (mut cells, mut bytes) = (Vec::new(), 0);
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            let ((row, column), text) = (cell.get_position(), text(cell.get_value()));
            if row >= rows {
                break;
            }
            // Any number of cells can share one long text.
            bytes += text.len() as u64;
            ensure!(bytes <= self.most, "{}", limits::unpacked_too_far());
            cells.extend((!text.is_empty()).then_some((row, column, text)));
        }
        Ok(cells)
    }

    /// Comma-separated text, whose lines have the numbers of the sheet's rows.
    pub fn csv(&mut self, sheet: &str) -> Result<Vec<u8>> {
        let mut cells = self.cells(sheet, u32::MAX)?;
        cells.sort_by_key(|cell| (cell.0, cell.1));
        let columns = || cells.iter().map(|cell| cell.1);
        let (Some(left), Some(right), Some(last)) =
            (columns().min(), columns().max(), cells.last())
        else {
            bail!("its sheet {sheet:?} is empty; choose another with --sheet")
        };
        let area = (u64::from(last.0) + 1) * (u64::from(right - left) + 1);
        ensure!(area <= self.most, "{}", limits::unpacked_too_far());
        let (mut text, mut line) = (String::new(), 0);
        for row in cells.chunk_by(|a, b| a.0 == b.0) {
            text += &"\n".repeat((row[0].0 - line) as usize);
            let mut at = left;
            for (_, column, cell) in row {
                text += &",".repeat((column - at) as usize);
                text += &format!("\"{}\"", cell.replace('"', "\"\"").replace(['\r', '\n'], " "));
                at = *column;
            }
            text += &",".repeat((right - at) as usize);
            line = row[0].0;
        }
        Ok(text.into())
    }
}

fn text(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        // A fourth decimal keeps 2.166 from being taken for thousands.
        DataRef::Float(number) => match number.to_string() {
            text if Written::of(&text).is_some_and(|n| n.ambiguous_point().is_some()) => text + "0",
            text => text,
        },
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1. => {
            let seconds = (time.as_f64() * 86_400.).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        // No spreadsheet shows a date past the year 9999.
        DataRef::DateTime(moment) if moment.as_f64() < 3e6 => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::DateTime(_) | DataRef::Error(_) => "#N/A".into(),
        DataRef::Empty => String::new(),
    }
}
