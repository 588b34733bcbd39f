//! Workbooks, packed files and kinds that are not read.

use crate::{csv, fails, parcels};
use flate2::{Compression, write::GzEncoder};
use std::io::{Cursor, Write};
use tealight_core::Result;
use tealight_table::{Columns, Frame, Table};

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(bytes)?;
    Ok(packed.finish()?)
}

fn zipped(parts: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, xml) in parts {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An xlsx file with a sheet for each name and its rows' XML. Style 1 is a date, and 2 a duration.
/// A sheet called `Old` is hidden, and one called `Merged` has A2 to A4 for one cell.
fn workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let (mut names, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (name, rows) in sheets {
        let path = format!("worksheets/{name}.xml");
        let state = if *name == "Old" { "hidden" } else { "visible" };
        let merged = if *name == "Merged" {
            r#"<mergeCells><mergeCell ref="A2:A4"/></mergeCells>"#
        } else {
            ""
        };
        names += &format!(r#"<sheet name="{name}" state="{state}" r:id="{name}"/>"#);
        links += &link(name, "worksheet", &path);
        parts.push((
            format!("xl/{path}"),
            format!("<worksheet><sheetData>{rows}</sheetData>{merged}</worksheet>"),
        ));
    }
    let (root, styles) = (
        link("book", "officeDocument", "xl/workbook.xml"),
        r#"<xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/>"#,
    );
    let fixed = [
        ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns:r="{KINDS}"><sheets>{names}</sheets><calcPr fullCalcOnLoad="1"/></workbook>"#
            ),
        ),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml", format!("<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>")),
    ];
    zipped(parts.into_iter().chain(fixed.map(|(path, xml)| (path.into(), xml))))
}

fn words(words: &[&str]) -> String {
    words.iter().map(|word| format!(r#"<c t="inlineStr"><is><t>{word}</t></is></c>"#)).collect()
}

#[test]
fn a_workbook_gives_its_cells_values() -> Result<()> {
    let row = |mass: &str, day: u32, kind: &str| {
        format!(r#"<row>{mass}<c s="1"><v>{day}</v></c>{}</row>"#, words(&[kind]))
    };
    let data = [
        format!("<row>{}</row>", words(&["mass", "day", "kind"])),
        row("<c><v>2.166</v></c>", 45_364, "pear, \"red\""),
        row("<c><v>655</v></c>", 45_365, "fig"),
        row("<c><v>980</v></c>", 45_366, "fig"),
        row(r#"<c t="e"><v>#DIV/0!</v></c>"#, 45_367, "fig"),
    ];
    let book = workbook(&[
        ("Notes", format!("<row>{}</row>", words(&["Read me"]))),
        ("Fruit", data.concat()),
    ]);
    let frame = Frame::read(csv(&book).sheet("fruit"))?;
    assert_eq!(frame.numbers("mass")?, [Some(2.166), Some(655.), Some(980.), None]);
    // Excel's day 45,364 is 13 March 2024.
    assert_eq!(frame.numbers("day")?[0], Some(19_795.));
    assert_eq!(frame.texts("kind")?[0].as_deref(), Some("pear, \"red\""));

    let table = Table::read(csv(&book), &Columns::predicting("kind"))?;
    assert!(table.notices()[0].starts_with("read the sheet \"Fruit\""), "{:?}", table.notices());
    fails(Frame::read(csv(&book).sheet("Veg")), &["\"Veg\"", "\"Notes\", \"Fruit\""]);
    fails(Frame::read(csv(&book[..book.len() / 2])), &["no whole workbook"]);
    fails(Frame::read(csv(&parcels(3)).sheet("Fruit")), &["--sheet"]);
    Ok(())
}

/// A sheet with the columns `x` and `y`, where `x` has these cells and `y` counts from 1.
fn sheet(cells: &[&str]) -> String {
    let rows = (1..).zip(cells).map(|(y, cell)| format!("<row>{cell}<c><v>{y}</v></c></row>"));
    format!("<row>{}</row>", words(&["x", "y"])) + &rows.collect::<String>()
}

#[test]
fn a_merged_cell_is_in_each_of_its_rows_and_a_hidden_sheet_is_passed_by() -> Result<()> {
    let merged = sheet(&[&words(&["north"]), "<c/>", "<c/>", "<c/>"]);
    let book = workbook(&[("Old", sheet(&["<c><v>7</v></c>"])), ("Merged", merged)]);
    let north = Some("north".to_owned());
    assert_eq!(Frame::read(csv(&book))?.texts("x")?, [north.clone(), north.clone(), north, None]);
    assert_eq!(Frame::read(csv(&book).sheet("old"))?.numbers("x")?, [Some(7.)]);
    Ok(())
}

#[test]
fn a_duration_may_be_negative_or_long() -> Result<()> {
    let cells = [-0.0625, 0.5, -1.25, 50.].map(|days| format!(r#"<c s="2"><v>{days}</v></c>"#));
    let book = workbook(&[("Times", sheet(&cells.each_ref().map(|cell| &**cell)))]);
    assert_eq!(Frame::read(csv(&book))?.numbers("x")?, [-0.0625, 0.5, -1.25, 50.].map(Some));
    Ok(())
}

#[test]
fn a_formula_without_a_value_is_named_where_it_is_used() -> Result<()> {
    let frame = |cells: &[&str]| Frame::read(csv(&workbook(&[("Sums", sheet(cells))])));
    let [none, zero, five] =
        ["", "<v>0</v>", "<v>5</v>"].map(|value| format!("<c><f>B2</f>{value}</c>"));
    fails(frame(&[&five, &none]), &["line 3", "\"x\"", "formula with no saved value"]);
    fails(frame(&[&zero, &zero]), &["line 2", "formula with no saved value"]);
    assert_eq!(frame(&[&zero, &five])?.numbers("x")?, [Some(0.), Some(5.)]);

    let foot = format!("<row>{}{none}</row>", words(&["Total"]));
    let book = workbook(&[("Sums", sheet(&[&*words(&["fig"]); 5]) + &foot)]);
    assert_eq!(Frame::read(csv(&book))?.numbers("y")?.len(), 5);
    Ok(())
}

#[test]
fn an_ods_workbook_is_read_with_its_merged_cells() -> Result<()> {
    let ods = |rows: &[String]| {
        let rows = rows.iter().map(|row| format!("<table:table-row {row}</table:table-row>"));
        let content = format!(
            r#"<office:spreadsheet><table:table table:name="S">{}</table:table></office:spreadsheet>"#,
            rows.collect::<String>()
        );
        let kind = "application/vnd.oasis.opendocument.spreadsheet";
        let parts = [
            ("mimetype", kind),
            ("META-INF/manifest.xml", "<manifest/>"),
            ("content.xml", &content),
        ];
        zipped(parts.map(|(path, xml)| (path.into(), xml.into())))
    };
    let cell = |more: &str, kind: &str, value: &str| {
        format!(r#"<table:table-cell {more} office:{kind}-value="{value}"/>"#)
    };
    let frame = Frame::read(csv(&ods(&[
        format!(">{}{}", cell("", "string", "x"), cell("", "string", "took")),
        format!(
            ">{}{}",
            cell(r#"table:number-rows-spanned="2""#, "string", "north"),
            cell("", "time", "PT06H00M00S")
        ),
        format!("><table:covered-table-cell/>{}", cell("", "time", "-PT36H00M00S")),
    ])))?;
    assert_eq!(frame.texts("x")?, [Some("north".to_owned()), Some("north".to_owned())]);
    assert_eq!(frame.numbers("took")?, [Some(0.25), Some(-1.5)]);

    let wide = cell(r#"table:number-columns-repeated="90""#, "string", "x");
    let huge = ods(&[format!(r#"table:number-rows-repeated="1000000">{wide}"#)]);
    fails(Frame::read(csv(&huge)), &["unpacks past the limit"]);
    Ok(())
}

#[test]
fn gzip_is_read_whole_or_not_at_all() -> Result<()> {
    let (text, packed) = (parcels(400), gzip(parcels(400).as_bytes())?);
    assert_eq!(
        Frame::read(csv(&packed))?.numbers("kilos")?,
        Frame::read(csv(&text))?.numbers("kilos")?
    );
    fails(Frame::read(csv(&packed[..packed.len() - 20])), &["cut short"]);
    Ok(())
}

#[test]
fn a_small_file_cannot_unpack_without_end() -> Result<()> {
    let row = "a".repeat(1 << 19) + ",b\n";
    let packed = [
        gzip(("x,y\n".to_owned() + &"a,b\n".repeat(300)).as_bytes())?,
        gzip(row.as_bytes())?.repeat(400),
    ];
    fails(Frame::read(csv(&packed.concat())), &["unpacks past the limit"]);
    let corners = r#"<row r="1"><c r="A1"><v>1</v></c></row><row r="999999"><c r="XFD999999"><v>1</v></c></row>"#;
    fails(Frame::read(csv(&workbook(&[("Far", corners.into())]))), &["unpacks past the limit"]);
    Ok(())
}

#[test]
fn other_kinds_of_file_are_refused_by_name() {
    fails(Frame::read(csv(b"PAR1\x15\x04\x15\xc0\x0e")), &["Parquet", "CSV"]);
    fails(Frame::read(csv(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")), &["no whole workbook"]);
    fails(Frame::read(csv("<html><table><tr><td>1")), &["a web page"]);
}
