//! One page that shows how a model did, and how its table was read.

mod chart;

use crate::dataset::Dataset;
use crate::encoder::Encoder;
use crate::measures::significant;
use crate::network::highest;
use crate::pool::Pool;
use crate::target::Outputs;
use crate::values::Values;
use crate::{Trained, Validation, cell::Scale, cell::excerpt};
use std::path::Path;
use tealight_core::Result;
use tealight_core::internal::{list, printable, write_atomically};

/// More would hide each other, and swell the page.
const MOST_POINTS: usize = 1_500;
const BINS: usize = 10;

/// What the page shows beyond what the model keeps.
#[derive(Debug)]
pub(crate) struct Evidence {
    /// The file, and how many rows were trained on.
    source: String,
    notices: Vec<String>,
    /// Each column's name, what it was taken for, and its values.
    columns: Vec<[String; 3]>,
    fit: Fit,
}

#[derive(Debug)]
enum Fit {
    /// For each tenth of the scale that has rows: their mean probability, the share that came true, and their count.
    Calibration(Vec<(f64, f64, usize)>),
    /// Some rows' predictions, and how far the target was above each.
    Residuals(Vec<(f64, f64)>),
    /// A perceptron has neither.
    None,
}

impl Evidence {
    pub fn new(data: &Dataset, pool: &Pool) -> Self {
        let table = data.table;
        let inputs = table.inputs.iter().zip(&data.encoders);
        let inputs = inputs.map(|((at, values), (_, encoder))| {
            (*at, values.to_string(), contents(values, encoder))
        });
        let left_out =
            table.left_out.iter().map(|(at, reason)| (*at, "left out".into(), reason.clone()));
        let target = match data.outputs {
            Outputs::Number { mean, deviation, .. } => {
                format!("mean {}, deviation {}", significant(mean), significant(deviation))
            }
            Outputs::Classes(_) => table.target.class_list(),
        };
        let mut columns: Vec<_> = inputs
            .chain(left_out)
            .chain([(table.target_position, "the target".into(), target)])
            .collect();
        columns.sort_by_key(|column| column.0);
        Self {
            source: format!("{} rows of {}", data.rows.len(), table.name),
            notices: table.notices().into(),
            columns: columns
                .into_iter()
                .map(|(at, kind, values)| [table.names[at].clone(), kind, values])
                .collect(),
            fit: Fit::new(data, pool),
        }
    }
}

/// A column's range, or its commonest values.
fn contents(values: &Values, encoder: &Encoder) -> String {
    let commonest = |names: &[String], counts: Vec<usize>| {
        let mut order: Vec<_> =
            names.iter().zip(counts).filter(|(name, _)| !name.is_empty()).collect();
        order.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        list(order.into_iter().map(|(name, _)| excerpt(name)))
    };
    match (values, encoder) {
        (Values::Categories(categories), _) => {
            commonest(&categories.spellings, categories.counts())
        }
        (Values::Words(words), _) => {
            let mut counts = vec![0; words.vocabulary.len()];
            words.texts.iter().flatten().for_each(|&word| counts[word as usize] += 1);
            commonest(&words.vocabulary, counts)
        }
        (_, Encoder::Quantity(quantity)) => {
            let shown = |value: f64| match (quantity.form.scale, (value * 86_400.).round() as i64) {
                (Scale::Number, _) if (1e-4..1e15).contains(&value.abs()) || value == 0. => {
                    value.to_string()
                }
                (Scale::Number, _) => format!("{value:e}"),
                (Scale::Clock | Scale::Duration, second) => {
                    format!("{}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60)
                }
                (Scale::Date, second) => jiff::Timestamp::from_second(second)
                    .map_or(String::new(), |moment| {
                        jiff::tz::Offset::UTC.to_datetime(moment).date().to_string()
                    }),
            };
            let range = quantity
                .extent
                .map(|extent| format!("{} to {}", shown(extent.low), shown(extent.high)));
            let cycles = quantity.cycles.iter().map(|cycle| cycle.name().to_owned());
            range.into_iter().chain(cycles).collect::<Vec<_>>().join("; ")
        }
        _ => String::new(),
    }
}

impl Fit {
    fn new(data: &Dataset, pool: &Pool) -> Self {
        if let Outputs::Number { mean, deviation, .. } = data.outputs {
            let some = pool.answers().step_by(pool.rows.len().div_ceil(MOST_POINTS));
            let predictions =
                some.map(|(row, answer)| (row, mean + deviation * f64::from(answer[0])));
            return Self::Residuals(
                predictions.map(|(row, y)| (y, data.table.target.rows[row] - y)).collect(),
            );
        } else if !data.probabilities {
            return Self::None;
        }
        let mut bins = [(0., 0., 0); BINS];
        for (row, answer) in pool.answers() {
            let class = data.table.target.positive.unwrap_or_else(|| highest(answer));
            let (probability, came_true) =
                (f64::from(answer[class]), data.target(row) as usize == class);
            let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
            *bin = (bin.0 + probability, bin.1 + f64::from(came_true), bin.2 + 1);
        }
        let filled = bins.into_iter().filter(|bin| bin.2 > 0);
        Self::Calibration(
            filled
                .map(|(said, found, rows)| (said / rows as f64, found / rows as f64, rows))
                .collect(),
        )
    }
}

/// `text` such that a page shows it and does not run it.
fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// The cells are HTML already.
fn table<const N: usize>(
    class: &str,
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let heads = heads.map(|head| format!("<th scope=\"col\">{head}</th>")).concat();
    let rows: String =
        rows.map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"))).collect();
    format!("<table class=\"{class}\">\n<tr>{heads}</tr>\n{rows}</table>\n")
}

fn scores(validation: &Validation) -> String {
    let rows = validation.measures.iter().map(|measure| {
        let shown = |value: Option<f64>| {
            value.map_or("–".into(), |value| Validation::shown(&measure.name, value))
        };
        let (name, value) = (
            escaped(&(measure.name.clone() + &validation.about(measure))),
            shown(Some(measure.value)),
        );
        [
            name,
            format!("<b>{value}</b>"),
            shown(Some(measure.standard_error)),
            shown(measure.linear),
            shown(measure.baseline),
        ]
    });
    format!(
        "<h2>Scores</h2>\n<p>What to expect on new rows, from {} held-out ones. Scored by {}. The baseline ignores every column.</p>\n{}",
        validation.rows,
        escaped(&validation.method),
        table(
            "scores",
            ["Measure", "This model", "Standard error", "Linear model", "Baseline"],
            rows
        )
    )
}

fn importances(validation: &Validation) -> String {
    let top = validation.importances.first().map_or(0., |first| first.1).max(f64::MIN_POSITIVE);
    let rows = validation.importances.iter().map(|(name, rise)| {
        let bar =
            format!("<div class=\"bar\" style=\"width:{:.1}%\"></div>", 100. * rise.max(0.) / top);
        [escaped(excerpt(name)), Validation::shown(validation.loss(), *rise), bar]
    });
    format!(
        "<h2>Importance</h2>\n<p>The rise in {} on held-out rows when one column is shuffled. Columns that say the same thing share it.</p>\n{}",
        validation.loss(),
        table("importance", ["Column", "Rise", ""], rows)
    )
}

impl Trained {
    /// Writes one self-contained HTML page: the scores, calibration or residuals, the importances,
    /// and each column as it was read.
    pub fn report(&self, path: impl AsRef<Path>) -> Result<()> {
        let (Some(validation), evidence) = (self.model.validation(), &self.evidence) else {
            unreachable!()
        };
        let title = format!("Predicting {}", escaped(excerpt(self.model.target())));
        let mut page = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n<p>Trained on {}. The model is {}.</p>\n",
            include_str!("style.css"),
            escaped(&evidence.source),
            escaped(&validation.recipe)
        );
        let notices: String = self
            .notices
            .iter()
            .chain(&evidence.notices)
            .map(|notice| format!("<li>{}</li>\n", escaped(notice)))
            .collect();
        if !notices.is_empty() {
            page += &format!("<ul class=\"notices\">\n{notices}</ul>\n");
        }
        page += &scores(validation);
        page += &match &evidence.fit {
            Fit::Calibration(bins) => format!(
                "<h2>Calibration</h2>\n<p>Held-out rows, by the probability that they were given of {}. Where the dots are on the line, the probabilities can be taken at their word. Larger dots have more rows.</p>\n{}",
                validation.positive.as_ref().map_or("their likeliest class".into(), |class| {
                    escaped(&format!("{:?}", excerpt(class)))
                }),
                chart::calibration(bins)
            ),
            Fit::Residuals(points) => format!(
                "<h2>Residuals</h2>\n<p>{} held-out rows. An even band about the line means that the errors are of one size, and lean neither way.</p>\n{}",
                points.len(),
                chart::residuals(points)
            ),
            Fit::None => String::new(),
        };
        page += &importances(validation);
        let columns =
            evidence.columns.iter().map(|cells| cells.each_ref().map(|cell| escaped(cell)));
        page += &format!(
            "<h2>Columns</h2>\n{}</html>\n",
            table("columns", ["Column", "Read as", "Values"], columns)
        );
        write_atomically(path.as_ref(), page.as_bytes())
    }
}
