//! What the report shows of a training run, beyond what the model keeps.

use super::dataset::Dataset;
use super::importance::sample;
use super::model::encoder::{Encoder, Value};
use super::model::measures::significant;
use super::model::network::highest;
use super::model::outputs::Outputs;
use super::pool::Pool;
use crate::columns::values::{Values, place};
use crate::read::cell::{DAY, Scale, clock_text, excerpt};
use tealight_core::internal::list;

/// More would hide each other, and swell the page.
const MOST_POINTS: usize = 1_500;
const BINS: usize = 10;
const SAMPLE_ROWS: usize = 200;
const MOST_EFFECTS: usize = 8;
const PROBES: usize = 9;

#[derive(Debug)]
pub(crate) struct Evidence {
    /// The file, and how many rows were trained on.
    pub source: String,
    pub notices: Vec<String>,
    /// Each column's name, what it was taken for, and its values.
    pub columns: Vec<[String; 3]>,
    pub fit: Fit,
    /// Some rows' inputs.
    pub sample: Vec<Vec<Value>>,
    /// The important inputs, each with some values to try in those rows, and their names.
    pub probes: Vec<(usize, Vec<(String, Value)>)>,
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
    pub fn new(data: &Dataset, pool: &Pool, importances: &[(usize, f64)]) -> Self {
        let table = data.table;
        let important = importances
            .iter()
            .take(MOST_EFFECTS)
            .filter(|own| own.1 > 0.02 * importances[0].1.abs());
        let cells = |row| {
            (0..data.encoders.len()).map(|input| data.value(row, input).into_owned()).collect()
        };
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
            sample: sample(&data.rows, SAMPLE_ROWS).into_iter().map(cells).collect(),
            probes: important.map(|&(input, _)| (input, probes(data, input))).collect(),
        }
    }
}

fn shown(scale: Scale, value: f64) -> String {
    match scale {
        Scale::Number if (1e-4..1e15).contains(&value.abs()) || value == 0. => value.to_string(),
        Scale::Number => format!("{value:e}"),
        Scale::Clock | Scale::Duration => clock_text(value * DAY, 0),
        Scale::Date => jiff::Timestamp::from_second((value * DAY).round() as i64)
            .map_or(String::new(), |moment| {
                jiff::tz::Offset::UTC.to_datetime(moment).date().to_string()
            }),
    }
}

/// Values from all through a quantity's range, or the commonest categories or words.
fn probes(data: &Dataset, input: usize) -> Vec<(String, Value)> {
    let commonest = |mut all: Vec<(usize, &str, u32)>| {
        all.sort_by_key(|own| std::cmp::Reverse(own.0));
        let named = |(_, name, place): (usize, &str, u32)| {
            (
                if name.is_empty() { "(missing)" } else { excerpt(name) }.to_owned(),
                Value::Ones(vec![place]),
            )
        };
        all.into_iter().take(PROBES).map(named).collect()
    };
    match (&data.table.inputs[input].1, &data.encoders[input].1) {
        (Values::Categories(all), Encoder::OneHot(kept)) => {
            let each = all.counts().into_iter().zip(&all.spellings).zip(&all.keys);
            commonest(
                each.filter_map(|((count, name), key)| Some((count, &**name, place(kept, key)?)))
                    .collect(),
            )
        }
        (Values::Words(words), _) => {
            let each = words.counts().into_iter().zip(&words.vocabulary).zip(0..);
            commonest(each.map(|((count, word), place)| (count, &**word, place)).collect())
        }
        (Values::Quantities(quantities), _) => {
            let order = &data.sorted[input];
            // The middles of even parts, and the ends too if nearly all rows have one value.
            let parts = (0..PROBES).map(|part| (2 * part + 1) * order.len() / (2 * PROBES));
            let value = |at: usize| order.get(at).map(|&row| quantities.rows[row as usize]);
            let mut places: Vec<_> = parts.collect();
            places.dedup_by_key(|at| value(*at));
            if places.len() < 3 {
                places = [0].into_iter().chain(places).chain(order.len().checked_sub(1)).collect();
                places.dedup_by_key(|at| value(*at));
            }
            let probe = |at: usize| {
                Some((
                    shown(quantities.form.scale, value(at)?),
                    data.value(order[at] as usize, input).into_owned(),
                ))
            };
            places.into_iter().filter_map(probe).collect()
        }
        _ => Vec::new(),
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
        (Values::Words(words), _) => commonest(&words.vocabulary, words.counts()),
        (_, Encoder::Quantity(quantity)) => {
            let shown = |value| shown(quantity.form.scale, value);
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
