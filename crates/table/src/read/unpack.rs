//! From a file of any kind to UTF-8 text.

use super::workbook;
use crate::limits;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::io::{self, Cursor, Read};
use tealight_core::Result;
use tealight_core::internal::{bail, error};

/// How files start that hold tables in forms that are not read.
const FOREIGN: [(&[u8], &str); 12] = [
    (b"PAR1\x15", "a Parquet file"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"<!DOCTYPE", "a web page"),
    (b"<html", "a web page"),
    (b"<table", "a web page"),
    (b"<?xml", "an XML document"),
    (b"\x89HDF", "an HDF5 file"),
    (b"%PDF-", "a PDF document"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd"),
    (b"\xfd7zXZ", "packed with xz"),
    (b"BZh91AY", "packed with bzip2"),
];

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

/// What a file holds.
pub(super) enum Contents<'a> {
    Text(Bytes<'a>),
    Workbook(Box<workbook::Workbook>),
}

/// Tells a file's kind by its first bytes. An error follows the file's name.
pub(super) fn open(bytes: Bytes) -> Result<Contents> {
    let (mut start, mut bytes) = peek(bytes, 16)?;
    if start.starts_with(b"\x1f\x8b") {
        let packed = MultiGzDecoder::new(bytes.take(u64::MAX));
        (start, bytes) = peek(Box::new(Gzip { packed, unpacked: 0 }), 16)?;
    }
    if let Some((_, kind)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("it is {kind}, which tealight does not read; give it as CSV, gzip, xlsx, xls or ods")
    }
    match start.starts_with(b"PK\x03\x04") || start.starts_with(workbook::XLS) {
        true => workbook::Workbook::read(bytes).map(|book| Contents::Workbook(book.into())),
        false => Ok(Contents::Text(bytes)),
    }
}

/// The first bytes, and all of them still to be read.
pub(super) fn peek(mut bytes: Bytes, count: u64) -> Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start).map_err(|cause| error!("{cause}"))?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

struct Gzip<'a> {
    /// The limit of its `Take` only counts what has been read.
    packed: MultiGzDecoder<io::Take<Bytes<'a>>>,
    unpacked: u64,
}

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.packed.read(buffer).map_err(|cause| {
            io::Error::other(format!(
                "its gzip data is cut short or damaged ({cause}); copy it again"
            ))
        })?;
        self.unpacked += len as u64;
        match self.unpacked > limits::unpacked(u64::MAX - self.packed.get_ref().limit()) {
            true => Err(io::Error::other(limits::unpacked_too_far())),
            false => Ok(len),
        }
    }
}

pub(super) fn decode<'a>(bytes: Bytes<'a>, label: Option<&str>) -> Result<Bytes<'a>> {
    let encoding = label.map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            error!("{label:?} is not an encoding; try utf-8, utf-16le or windows-1252")
        })
    });
    // UTF-8 passes through undecoded, so that a bad byte is an error and not a replacement character.
    let encoding = encoding.transpose()?.filter(|&encoding| encoding != encoding_rs::UTF_8);
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true);
    Ok(Box::new(builder.build(bytes)))
}
