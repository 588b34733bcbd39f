//! What calamine does not tell of an ods workbook: its merged cells, and its size before it is read.

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

/// Each sheet's merged cells, and about how many bytes all the cells take once their repeats are spelled out.
pub(super) fn survey(content: &str) -> quick_xml::Result<(Vec<Vec<Dimensions>>, u64)> {
    let count = |tag: &BytesStart, name: &str| {
        let value = tag.try_get_attribute(&format!("table:number-{name}")).ok().flatten();
        value.and_then(|found| found.value.parse::<u32>().ok()).unwrap_or(1).max(1)
    };
    let (mut reader, mut sheets) = (quick_xml::Reader::from_str(content), Vec::<Vec<_>>::new());
    // The first row and column of the element in hand, and how many it stands for.
    let (mut rows, mut columns, mut extent, mut bytes) = ((0u32, 0), (0u32, 0), (0, 0), 0f64);
    loop {
        match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "table" => {
                    bytes += f64::from(extent.0) * f64::from(extent.1);
                    (rows, extent) = ((0, 0), (0, 0));
                    sheets.push(Vec::new());
                }
                "table-row" => {
                    (rows, columns) =
                        ((rows.0.saturating_add(rows.1), count(&tag, "rows-repeated")), (0, 0))
                }
                "table-cell" | "covered-table-cell" => {
                    columns =
                        (columns.0.saturating_add(columns.1), count(&tag, "columns-repeated"));
                    if tag.contains("office:") || tag.contains("table:formula") {
                        let end =
                            (rows.0.saturating_add(rows.1), columns.0.saturating_add(columns.1));
                        extent = (extent.0.max(end.0), extent.1.max(end.1));
                        bytes += tag.len() as f64 * (f64::from(rows.1) * f64::from(columns.1) - 1.);
                    }
                    let last = rows.0.saturating_add(count(&tag, "rows-spanned") - 1);
                    if let Some(merged) = sheets.last_mut().filter(|_| last > rows.0) {
                        merged.push(Dimensions::new((rows.0, columns.0), (last, columns.0)));
                    }
                }
                _ => {}
            },
            Event::Text(text) => {
                bytes += text.trim().len() as f64 * f64::from(rows.1) * f64::from(columns.1)
            }
            Event::Eof => {
                return Ok((sheets, (bytes + f64::from(extent.0) * f64::from(extent.1)) as u64));
            }
            _ => {}
        }
    }
}
