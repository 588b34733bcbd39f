//! What the report shows of a training run, beyond what the model keeps.

use super::dataset::Dataset;
use super::model::encoder::Encoder;
use super::model::measures::significant;
use super::model::network::highest;
use super::pool::Pool;
use crate::columns::target::Outputs;
use crate::columns::values::Values;
use crate::read::cell::{Scale, excerpt};
use tealight_core::internal::list;

/// More would hide each other, and swell the page.
const MOST_POINTS: usize = 1_500;
const BINS: usize = 10;

#[derive(Debug)]
pub(crate) struct Evidence {
    /// The file, and how many rows were trained on.
    pub source: String,
    pub notices: Vec<String>,
    /// Each column's name, what it was taken for, and its values.
    pub columns: Vec<[String; 3]>,
    pub fit: Fit,
}

#[derive(Debug)]
pub(crate) enum Fit {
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
