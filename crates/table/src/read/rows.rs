//! The rows of data in a file, with what is needed to say where a fault lies.

use super::body::Body;
use super::cell::excerpt;
use super::header::Header;
use super::notation::Notation;
use super::records::{Row, SAMPLE_LINES, Separator};
use super::workbook::UNSAVED;
use crate::limits;
use std::collections::VecDeque;
use tealight_core::internal::{ensure, error};
use tealight_core::{Error, Result};

pub(crate) struct Rows<'a> {
    /// The file, for messages.
    pub name: String,
    pub notation: Notation,
    pub body: Body<'a>,
    /// What was assumed in opening the file.
    notices: Vec<String>,
    /// The first rows, if they were read ahead.
    ahead: VecDeque<Row>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        name: String,
        notation: Notation,
        notices: Vec<String>,
        body: Body<'a>,
    ) -> Self {
        Self { name, notation, body, notices, ahead: VecDeque::new() }
    }

    pub fn header(&self) -> &Header {
        self.body.header()
    }

    /// The position of a column.
    pub fn find(&self, column: &str) -> Result<usize> {
        self.header().find(column).map_err(|cause| error!("{} {cause}", self.name))
    }

    /// Such files come from places where a point may part the thousands.
    pub fn has_semicolons(&self) -> bool {
        self.body.separator() == Separator::Byte(b';')
    }

    /// What has been left out or assumed so far, each as a line to show the user.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.iter().cloned().chain(self.body.notices())
    }

    /// Reads the first rows ahead, and goes on while the last ones read leave a `doubt`, as far as
    /// the memory that one row may take.
    pub fn read_ahead(&mut self, mut doubt: impl FnMut(&Row) -> bool) {
        let (mut bytes, mut is_in_doubt) = (0, false);
        while self.ahead.len() < SAMPLE_LINES || is_in_doubt && bytes < limits::ROW_BYTES {
            let Some(row) = self.body.next() else { break };
            bytes += size_of::<Row>() + row.cells.as_slice().len() + 8 * row.cells.len();
            is_in_doubt = doubt(&row);
            self.ahead.push_back(row);
        }
    }

    /// A column's cells in the rows that were read ahead, but for those that the user calls missing.
    pub fn sample(&self, position: usize) -> impl Iterator<Item = &str> + Clone {
        self.ahead.iter().map(move |row| self.notation.present(row.cell(position)))
    }

    /// The text of a cell that is to be used. An error says what is wrong, but not where.
    pub fn text<'r>(&self, row: &'r Row, position: usize) -> Result<&'r str> {
        ensure!(
            row.cell(position) != UNSAVED,
            "the cell is a formula with no saved value; open the workbook in a spreadsheet program and save it, so that it is calculated"
        );
        Ok(self.notation.present(row.cell(position)))
    }

    /// What is wrong with a cell, and where it is.
    pub fn fault(&self, row: &Row, column: &str, cause: Error) -> Error {
        error!("{}, line {}, column {:?}: {cause}", self.name, row.line, excerpt(column))
    }

    pub fn next(&mut self) -> Option<Row> {
        let mut row = self.ahead.pop_front().or_else(|| self.body.next())?;
        row.fault = row.fault.map(|fault| error!("{}, {fault}", self.name));
        Some(row)
    }
}
