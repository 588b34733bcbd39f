//! One page that shows how a model did, and how its table was read.

use super::chart;
use super::effects::Effect;
use crate::read::cell::excerpt;
use crate::train::Trained;
use crate::train::evidence::Fit;
use crate::train::model::measures::significant;
use crate::train::model::validation::{Measure, Validation};
use std::path::Path;
use tealight_core::Result;
use tealight_core::internal::{printable, write_atomically};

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

fn measures(validation: &Validation, measures: &[Measure]) -> String {
    let rows = measures.iter().map(|measure| {
        let shown = |value: Option<f64>| {
            value.map_or("–".into(), |value| Validation::shown(&measure.name, value))
        };
        [
            escaped(&(measure.name.clone() + &validation.about(measure))),
            format!("<b>{}</b>", shown(Some(measure.value))),
            shown(Some(measure.standard_error)),
            shown(measure.linear),
            shown(measure.baseline),
        ]
    });
    table("scores", ["Measure", "This model", "Standard error", "Linear model", "Baseline"], rows)
}

fn scores(validation: &Validation) -> String {
    let question = match validation.shifts.is_empty() {
        true => ".".into(),
        false => format!(", which asks: {}", escaped(&validation.question())),
    };
    let mut html = format!(
        "<h2>Scores</h2>\n<p>What to expect on new rows, from {} held-out ones. Scored by {}{question} The baseline ignores every column.</p>\n{}",
        validation.rows,
        escaped(&validation.method),
        measures(validation, &validation.measures)
    );
    for shift in &validation.shifts {
        html += &format!(
            "<h2>Scores {}</h2>\n<p>These are clearly worse. They come from {} rows, and ask: {}</p>\n{}",
            escaped(&shift.rows_in_words()),
            shift.rows,
            escaped(&shift.question()),
            measures(validation, &shift.measures)
        );
    }
    html
}

fn effect(effect: &Effect) -> String {
    let what = effect
        .class
        .map_or("The prediction".into(), |class| format!("The chance of {:?}", excerpt(class)));
    let rows = effect.means.iter().map(|&(name, mean)| {
        let share = (mean - effect.ends()[0].1) / effect.reach().max(f64::MIN_POSITIVE);
        [
            escaped(name),
            significant(mean).to_string(),
            format!("<div class=\"dot\" style=\"margin-left:{:.1}%\"></div>", 92. * share),
        ]
    });
    format!(
        "<section>\n<h3>{}</h3>\n<p>{}.</p>\n{}</section>\n",
        escaped(excerpt(effect.column)),
        escaped(&format!("{what} {}", effect.course())),
        table("effect", ["Value", "Mean", ""], rows)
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
    /// which way each important column moves the prediction, and each column as it was read.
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
        let effects: String = self.effects()?.iter().map(effect).collect();
        if !effects.is_empty() {
            page += &format!(
                "<h2>Effects</h2>\n<p>The mean prediction for {} of the table's rows, with one column set to each value and the others left as they are. It shows what the model does, which need not be a cause.</p>\n<div class=\"effects\">\n{effects}</div>\n",
                evidence.sample.len()
            );
        }
        let columns =
            evidence.columns.iter().map(|cells| cells.each_ref().map(|cell| escaped(cell)));
        page += &format!(
            "<h2>Columns</h2>\n{}</html>\n",
            table("columns", ["Column", "Read as", "Values"], columns)
        );
        write_atomically(path.as_ref(), page.as_bytes())
    }
}
