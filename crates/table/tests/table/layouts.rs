//! What is published around a table is left out with a notice, and rows that only look like it are kept.

use crate::{csv, fails, noticed, parcels, predict, read, rows, train};
use tealight_core::Result;
use tealight_table::{Frame, Learner};

/// `text` with each line changed, given its place.
fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
}

#[test]
fn the_body_is_the_same_whatever_is_around_it() -> Result<()> {
    // More rows than the reader looks ahead.
    let clean = parcels(230);
    let after = |place: usize, more: &str| {
        each_line(
            &clean,
            |at, line| if at == place { format!("{line}\n{more}") } else { line.into() },
        )
    };
    let summary =
        |at: usize| ["Summary,", "mean,50.2", "most,100.25"].get(at).copied().unwrap_or(",");
    let layouts = [
        (after(0, "(kg),name,class"), "joined lines 1 to 2"),
        (after(0, "-----,------,-------"), "joined lines 1 to 2"),
        (after(0, "kg,-,-"), "joined lines 1 to 2"),
        (after(210, "kilos,region,service"), "line 212: it repeats the header"),
        (
            format!("Parcels\n{}", after(99, "Parcels\n\u{feff}Kilos,region,service")),
            "they repeat the header",
        ),
        (
            format!("{clean},,\nSource: own survey,,\n* provisional,,\n"),
            "lines 233, 234: they are notes",
        ),
        (format!("{clean}\nSource: the post office, March, 2024, page 3\n"), "it is a note"),
        (format!("{clean}Weights are rounded to a quarter,,\n"), "it is a note"),
        (format!("{clean}11568,Total,\n\nNote: rounded\n"), "line 232: it sums up"),
        (each_line(&clean, |at, line| format!("{line},,{}", summary(at))), "beside the table"),
        (each_line(&clean, |at, line| format!("{},,{line}", summary(at))), "beside the table"),
        (
            each_line(&clean, |at, line| {
                format!("{line},{}", if at == 220 { "check" } else { "" })
            }),
            "line 221",
        ),
        (
            each_line(&clean, |at, line| {
                line.to_owned() + [",remark", ",late", ",", ""][at.min(3)]
            }),
            "omit their last cells",
        ),
        (
            each_line(&clean, |at, line| {
                if at == 0 { line.into() } else { format!("\"{}\",{line}", 900 - 3 * at) }
            }),
            "for its name",
        ),
        (
            each_line(&clean, |at, line| {
                if at == 0 { format!("{line},") } else { format!("{},{line},", 70 + at) }
            }),
            "for its name",
        ),
    ];
    let (model, expected) =
        (train(&read(&clean, "service")?, Learner::Perceptron)?, Frame::read(csv(&clean))?);
    for (text, notice) in layouts {
        let frame = Frame::read(csv(&text))?;
        assert!(noticed(frame.notices(), notice), "{notice}: {:?}", frame.notices());
        assert_eq!(frame.numbers("kilos")?, expected.numbers("kilos")?, "{notice}");
        assert_eq!(predict(&model, csv(&text))?, predict(&model, csv(&clean))?, "{notice}");
        assert_eq!(model.evaluate(csv(&text))?.rows, 230, "{notice}");
    }
    Ok(())
}

#[test]
fn the_rows_of_a_header_are_joined() -> Result<()> {
    let names = |header: &str| {
        let frame = Frame::read(csv(&rows(header, 12, |i| {
            format!("{},k{},{i}.5,{}.5", 2010 + i, i % 2, i % 5)
        })))?;
        assert_eq!(frame.texts(frame.names().next().unwrap())?.len(), 12, "{header}");
        Result::<_>::Ok(frame.names().collect::<Vec<_>>().join("|"))
    };
    assert_eq!(names("Model,Model,Fuel,\nYear,,City,Hwy")?, "Model Year|Model|Fuel City|Fuel Hwy");
    assert_eq!(names(",,Men,Women\nyear,kind,mass,mass")?, "year|kind|Men mass|Women mass");
    assert_eq!(names("year,kind,Sales,\n,,2023,2024")?, "year|kind|Sales 2023|Sales 2024");
    assert_eq!(names("year,kind,mass,mass\n,,kg,\n")?, "year|kind|mass kg|mass");
    assert_eq!(names("year,kind,mass,size\n,,kg,")?, "year|kind|mass kg|size");
    assert_eq!(names("year,,mass,Mass")?, "year|column 2|mass (1)|Mass (2)");

    let noted = parcels(20).replacen('\n', "\nkg,,\n", 1) + "\nSource: a survey\n";
    assert!(Frame::read(csv(&noted))?.names().eq(["kilos kg", "region", "service"]));

    let survey = rows("id,Cycle?,Swim?\n,Response,Response", 20, |i| {
        format!("{i},{},{}", ["Yes", "No"][i % 2], ["Yes", "No"][i / 10])
    });
    assert_eq!(Frame::read(csv(&survey))?.texts("Swim?")?.len(), 20);
    Ok(())
}

#[test]
fn a_column_answers_to_its_top_name_but_not_in_another_unit() -> Result<()> {
    let with = |units: &str| parcels(40).replacen('\n', &format!("\n{units}\n"), 1);
    let model = train(&read(&with("kg,name,class"), "service")?, Learner::Perceptron)?;
    assert!(model.inputs().eq(["kilos kg", "region name"]));
    assert_eq!(predict(&model, csv(&parcels(40)))?, predict(&model, csv(&with("kg,name,class")))?);
    assert_eq!(model.predict_row([("kilos", "1"), ("region name", "north")])?.class(), Some("air"));
    fails(predict(&model, csv(&with("lb,name,class"))), &["\"kilos kg\"", "\"kilos lb\""]);
    Ok(())
}

#[test]
fn subtotals_are_left_out_however_they_are_labelled() -> Result<()> {
    let section = |name: &str, from: usize| {
        (from..from + 6).map(|i| format!("{name},{i},{}\n", 2 * i)).collect::<String>()
    };
    // The sums are 75 and 150 from 10, and 135 and 270 from 20.
    let (north, south) = (section("North", 10), section("South", 20));
    let below = ["# Total", "Total #", "Subtotal", "# Ergebnis", "All #", ""].map(|label| {
        let [first, second] = ["North", "South"].map(|name| label.replace('#', name));
        format!("{north}{first},75,150\n{south}{second},135,270\nGrand Total,210,420\n")
    });
    let others = [
        format!("North Total,75,150\n{north}South Total,135,270\n{south}"),
        format!("{north}North Average,12.5,25\n{south}South Average,22.5,45\n"),
        format!("World,210,420\n{north}{south}"),
        format!("{north}{south}\nMean,17.5,35\nMax,25,50\nCount,12,12\n"),
    ];
    for text in below.into_iter().chain(others) {
        let frame = Frame::read(csv(&format!("region,ads,sales\n{text}")))?;
        let ads = frame.numbers("ads")?.into_iter().flatten();
        assert!(ads.eq((10..16).chain(20..26).map(f64::from)), "{text}");
        assert!(noticed(frame.notices(), "left out line"), "{text}");
    }
    // `All` in the rows that remain is no total.
    let text = rows("sex,age,people,pay", 30, |i| {
        let part = [i / 3 + 10, i / 3 + 20, i / 3 * 2 + 30][i % 3];
        format!("{},All ages,{part},{}", ["Men", "Women", "Total"][i % 3], 7 * part)
    });
    assert_eq!(Frame::read(csv(&text))?.texts("sex")?.len(), 20);
    Ok(())
}

#[test]
fn rows_that_only_look_like_a_total_a_note_or_a_header_are_kept() -> Result<()> {
    let brands = ["Colgate", "Colgate Total", "Total Recall", "Average", "All in one"];
    for text in [
        rows("brand,a,b", 30, |i| format!("{},{},{}", brands[i % 5], 1 + i % 3, 1 + i % 2)),
        rows("rating,year,b", 30, |i| format!("{},2024,1", ["Good", "Good", "Average"][i % 3])),
        rows("review,label", 30, |i| format!("it was {}good,", "very ".repeat(i))),
        rows("review", 30, |i| format!("Note: {}good", "very ".repeat(i))),
        rows("name,a,b", 30, |i| if i < 29 { format!("n{i},1,2") } else { "Max,,".into() }),
        rows("land,city,x", 30, |i| ["Albania,Tirana,1", "Spain,Madrid,2"][i.min(1)].into()),
        rows("a,b,c", 30, |i| format!("{i},\"12 High St, Flat {i}\nLondon, UK\",5")),
        rows("name,a,b,c", 30, |i| {
            format!("{}Smith,{}", "Jo ".repeat(i / 8), ["x,,", ",,x", ",,"][i % 3])
        }),
        rows("review,label,stars", 30, |i| {
            format!("it was {}good,{}", "very ".repeat(i), if i < 9 { "a,5" } else { "," })
        }),
        rows("a,,b", 30, |i| format!("{i},,{}", i % 4)),
    ] {
        let frame = Frame::read(csv(&text))?;
        assert!(frame.notices().is_empty(), "{:?}: {text}", frame.notices());
        assert_eq!(frame.texts(frame.names().last().unwrap())?.len(), 30);
    }
    Ok(())
}

#[test]
fn merged_cells_that_were_exported_as_text_are_named() {
    let label = |i: usize| if i.is_multiple_of(8) { ["north", "south", "east"][i / 8] } else { "" };
    fails(
        read(&rows("region,x,y", 24, |i| format!("{},{i}.5,{}", label(i), i % 2)), "y"),
        &["\"region\"", "merged"],
    );
}

#[test]
fn rows_that_were_run_together_or_reordered_are_refused() {
    for separator in ["\t", ",", ";"] {
        let item = |i: usize| match i {
            3 => "\"Deluxe kit",
            9 => "screen 24\"",
            _ => "plain",
        };
        let text = rows("a,item,y", 20, |i| format!("{i},{},{}", item(i), i % 2));
        fails(read(&text.replace(',', separator), "y"), &["line 5", "quote mark", "line 11"]);
    }
    let joined = rows("a,b,y", 20, |i| if i == 9 { "b,a,y".into() } else { format!("p{i},q,r") });
    fails(read(&joined, "y"), &["line 11", "another order"]);
}
