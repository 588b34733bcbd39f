//! A sheet of an xlsx, xls or ods workbook, as the CSV text that it would be exported to.

use super::cell::{Written, clock_text, excerpt, fold};
use super::ods;
use super::records::SAMPLE_LINES;
use crate::limits;
use calamine::{Data, Dimensions, Ods, Range, Reader, Sheet, SheetType, SheetVisible, Xls, Xlsx};
use std::io::{self, Cursor, Read};
use tealight_core::internal::{bail, ensure, error, list, printable};
use tealight_core::{Error, Result};

/// How an xls file starts, and also a newer workbook that has a password.
pub(super) const XLS: &[u8] = b"\xd0\xcf\x11\xe0";
/// Stands for a formula that has no saved value, which is a fault only in a cell that is used.
pub(super) const UNSAVED: &str = "#UNSAVED!";

type File = Cursor<Vec<u8>>;

enum Book {
    /// With whether it asks to be calculated when it is opened.
    Xlsx(Box<Xlsx<File>>, bool),
    Xls(Box<Xls<File>>),
    /// With each sheet's merged cells.
    Ods(Box<Ods<File>>, Vec<Vec<Dimensions>>),
}

pub(super) struct Workbook {
    book: Book,
    pub sheets: Vec<Sheet>,
    /// The most bytes that it may become.
    most: u64,
}

/// A cell that is filled: its row, its column and its text.
type Cell = (u32, u32, String);

fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause = printable(excerpt(&cause.to_string()));
    error!("it is no whole workbook, or has a password ({cause}); give it as xlsx, xls, ods or CSV")
}

impl Book {
    fn unzip(bytes: Vec<u8>, most: u64) -> Result<Self> {
        // The sizes that an archive states need not be true, so its parts are unpacked to count them.
        let (mut archive, mut left) =
            (zip::ZipArchive::new(Cursor::new(&bytes)).map_err(damaged)?, most);
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(damaged)?;
            left -= io::copy(&mut part.take(left), &mut io::sink()).map_err(damaged)?;
            ensure!(left > 0, "{}", limits::unpacked_too_far());
        }
        let mut part = |name: &str| io::read_to_string(archive.by_name(name).ok()?).ok();
        let Some(content) = part("content.xml") else {
            let is_stale =
                part("xl/workbook.xml").is_some_and(|xml| xml.contains("fullCalcOnLoad=\"1\""));
            return Ok(Self::Xlsx(
                Xlsx::new(Cursor::new(bytes)).map_err(damaged)?.into(),
                is_stale,
            ));
        };
        let (merged, size) = ods::survey(&content).map_err(damaged)?;
        ensure!(size <= most, "{}", limits::unpacked_too_far());
        Ok(Self::Ods(Ods::new(Cursor::new(bytes)).map_err(damaged)?.into(), merged))
    }
}

impl Workbook {
    pub fn read(file: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        file.take(limits::unpacked(u64::MAX)).read_to_end(&mut bytes).map_err(damaged)?;
        let most = limits::unpacked(bytes.len() as u64);
        let book = match bytes.starts_with(XLS) {
            true => Book::Xls(Xls::new(Cursor::new(bytes)).map_err(damaged)?.into()),
            false => Book::unzip(bytes, most)?,
        };
        let sheets = match &book {
            Book::Xlsx(book, _) => book.sheets_metadata(),
            Book::Xls(book) => book.sheets_metadata(),
            Book::Ods(book, _) => book.sheets_metadata(),
        };
        let sheets =
            sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
        Ok(Self { book, sheets, most })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.sheets.iter().map(|sheet| &sheet.name)
    }

    pub fn named(&self, name: &str) -> Result<String> {
        let found = self.names().find(|sheet| fold(sheet) == fold(name)).cloned();
        found.ok_or_else(|| {
            error!("it has no sheet {name:?}; its sheets are {}", list(self.names()))
        })
    }

    /// Of the visible sheets, the first that has the `wanted` name near its top, or else the first
    /// that is not empty.
    pub fn likeliest(&mut self, wanted: Option<&str>) -> Result<String> {
        let (wanted, mut first) = (wanted.map(fold), None);
        let visible = self.sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
        for sheet in visible.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
            let cells = self.cells(&sheet, SAMPLE_LINES as u32)?;
            if cells.iter().any(|cell| wanted.as_ref().is_none_or(|name| *name == fold(&cell.2))) {
                return Ok(sheet);
            }
            first = first.or((!cells.is_empty()).then_some(sheet));
        }
        first.ok_or_else(|| error!("its visible sheets are empty; give a table with rows, or name a hidden sheet with --sheet"))
    }

    /// The cells in a sheet's first `rows`, in order.
    fn cells(&mut self, sheet: &str, rows: u32) -> Result<Vec<Cell>> {
        let (mut cells, mut bytes) = (Vec::new(), 0);
        let mut add = |(row, column): (u32, u32), text: String| {
            // Any number of cells can share one long text.
            bytes += text.len() as u64;
            ensure!(bytes <= self.most, "{}", limits::unpacked_too_far());
            cells.extend((row < rows && !text.is_empty()).then_some((row, column, text)));
            Ok(())
        };
        let mut add_all = |range: Range<Data>| {
            let (top, left) = range.start().unwrap_or_default();
            range.used_cells().try_for_each(|(row, column, value)| {
                add((top + row as u32, left + column as u32), text(value))
            })
        };
        match &mut self.book {
            Book::Xls(book) => add_all(book.worksheet_range(sheet).map_err(damaged)?)?,
            Book::Ods(book, _) => add_all(book.worksheet_range(sheet).map_err(damaged)?)?,
            Book::Xlsx(book, is_stale) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
                // A program that cannot calculate saves no value, or zero for every formula.
                let (mut zeros, mut has_results) = (Vec::new(), !*is_stale);
                while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
                    match (cell.value.into(), cell.formula.is_some()) {
                        _ if cell.pos.0 >= rows => break,
                        (Data::Empty, true) => add(cell.pos, UNSAVED.into())?,
                        (Data::Float(0.), true) => zeros.push(cell.pos),
                        (value, is_formula) => {
                            has_results |= is_formula;
                            add(cell.pos, text(&value))?
                        }
                    }
                }
                let zero = if has_results { "0" } else { UNSAVED };
                zeros.into_iter().try_for_each(|place| add(place, zero.into()))?
            }
        }
        cells.sort_by_key(|cell| (cell.0, cell.1));
        Ok(cells)
    }

    /// Gives each row the text of a cell that is merged down over it. One that is merged across
    /// stays in its first column, since it is a title or a name above others.
    fn unmerge(&mut self, sheet: &str, cells: &mut Vec<Cell>) -> Result<()> {
        let merged = match &mut self.book {
            Book::Xlsx(book, _) => book.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
            Book::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
            Book::Ods(_, merged) => {
                let at = self.sheets.iter().position(|own| own.name == sheet);
                at.and_then(|at| merged.get(at)).cloned().unwrap_or_default()
            }
        };
        let rows = Vec::from_iter(cells.chunk_by(|a, b| a.0 == b.0).map(|row| row[0].0));
        let (mut copies, mut bytes) = (Vec::new(), 0);
        for Dimensions { start, end } in merged {
            let Ok(at) = cells.binary_search_by_key(&start, |cell| (cell.0, cell.1)) else {
                continue;
            };
            let below = &rows[rows.partition_point(|&row| row <= start.0)..];
            for &row in below.iter().take_while(|&&row| row <= end.0) {
                bytes += (size_of::<Cell>() + cells[at].2.len()) as u64;
                ensure!(bytes <= self.most, "{}", limits::unpacked_too_far());
                copies.push((row, start.1, cells[at].2.clone()));
            }
        }
        // The copies come first, since a covered cell may keep a value that is not shown.
        cells.splice(..0, copies);
        cells.sort_by_key(|cell| (cell.0, cell.1));
        cells.dedup_by_key(|cell| (cell.0, cell.1));
        Ok(())
    }

    /// Comma-separated text, whose lines have the numbers of the sheet's rows.
    pub fn csv(&mut self, sheet: &str) -> Result<Vec<u8>> {
        let mut cells = self.cells(sheet, u32::MAX)?;
        self.unmerge(sheet, &mut cells)?;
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

fn text(value: &Data) -> String {
    match value {
        Data::Int(number) => number.to_string(),
        // A fourth decimal keeps 2.166 from being taken for thousands.
        Data::Float(number) => match number.to_string() {
            text if Written::of(&text).is_some_and(|n| n.ambiguous_point().is_some()) => text + "0",
            text => text,
        },
        Data::String(text) | Data::DateTimeIso(text) => text.clone(),
        Data::DurationIso(text) => text
            .parse()
            .map_or(text.clone(), |span: jiff::SignedDuration| clock_text(span.as_secs_f64(), 3)),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1. => {
            clock_text(time.as_f64() * 86_400., 3)
        }
        // No spreadsheet shows a date past the year 9999.
        Data::DateTime(moment) if moment.as_f64() < 3e6 => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        Data::DateTime(_) | Data::Error(_) => "#N/A".into(),
        Data::Empty => String::new(),
    }
}
