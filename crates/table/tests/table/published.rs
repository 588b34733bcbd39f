//! Real files, as their publishers laid them out.

use tealight_core::Result;
use tealight_table::{Columns, Csv, Table};

#[test]
#[ignore = "needs the real tables"]
fn each_is_read_as_it_is() -> Result<()> {
    for (name, target, rows, column) in [
        ("fuel2022.csv", "CO2 Emissions", 976, "Fuel Consumption Hwy (L/100 km)"),
        ("montreal.csv", "Berri 1", 310, "Rachel1"),
        ("thanksgiving.csv", "Age", 1025, "What's the age cutoff"),
        ("seoul.csv", "Rented Bike Count", 8760, "Hour"),
        ("concrete.xls", "Concrete compressive strength(MPa, megapascals)", 1030, "Cement"),
    ] {
        let csv = Csv::open(format!(
            "{}/../../../shared/data/published/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))?;
        let csv = if name == "montreal.csv" { csv.encoding("windows-1252") } else { csv };
        let shown = Table::read(csv, &Columns::predicting(target))?.to_string();
        let is_number = |line: &str| line.trim().starts_with(column) && line.contains("  number");
        assert!(
            shown.starts_with(&format!("{rows} rows")) && shown.lines().any(is_number),
            "{shown}"
        );
    }
    Ok(())
}
