//! What is inferred about columns, and how it is overridden.

use crate::{csv, fails, parcels, read, rows, train};
use tealight_core::Result;
use tealight_table::{Columns, Learner, Table, Task};

fn orders() -> String {
    rows("id,name,shop,day,postcode,total,stars", 40, |i| {
        let (day, total) = (i % 28 + 1, i * 37 % 101);
        format!(
            "{},Order {i},main,2024-02-{day:02},{},{total}.5,{}",
            i + 1,
            1000 + i % 3,
            i % 5 + 1
        )
    })
}

#[test]
fn counters_names_and_constants_are_left_out_with_a_notice() -> Result<()> {
    let table = read(&orders(), "stars")?;
    assert!(train(&table, Learner::Perceptron)?.inputs().eq(["day", "postcode", "total"]));
    assert!(table.to_string().contains("day       date"), "{table}");
    for (notice, name) in table.notices().iter().zip(["id", "name", "shop"]) {
        assert!(notice.starts_with(&format!("left out {name:?}")), "{notice}");
    }
    assert_eq!(table.notices().len(), 3);
    Ok(())
}

#[test]
fn the_user_has_the_last_word() -> Result<()> {
    let columns = Columns::predicting("STARS").numeric("id").categorical("postcode").ignore("day");
    let table = Table::read(csv(&orders()), &columns)?;
    assert!(train(&table, Learner::Perceptron)?.inputs().eq(["id", "postcode", "total"]));
    assert!(table.to_string().contains("postcode  3 categories"), "{table}");
    assert_eq!(table.task(), Task::Classify);
    assert_eq!(Table::read(csv(&orders()), &columns.task(Task::Regress))?.task(), Task::Regress);
    assert_eq!(read(&orders(), "total")?.task(), Task::Regress);
    Ok(())
}

#[test]
fn a_stray_word_among_numbers_is_reported_with_its_line() {
    let text = parcels(40).replace("\n74.25,", "\nheavy,");
    fails(read(&text, "service"), &["line 4", "\"kilos\"", "\"heavy\"", "--missing"]);
}
