//! Learning from the held-out errors where they are large, and how large.

use super::dataset::Dataset;
use super::model::encoder::Encoder;
use super::model::spread::{Rule, Spread, quantile};
use super::pool::Pool;

const MOST_ROWS: usize = 10_000;
const MOST_COLUMNS: usize = 100;
const MOST_RULES: usize = 60;
const MOST_QUANTILES: usize = 399;
/// A rule on a quantity ends at one of this many even steps through its rows.
const STEPS: usize = 16;
/// A rule needs this many rows on each side, and to gain this many nats, which chance seldom gives.
const LEAST_ROWS: f64 = 20.;
const LEAST_GAIN: f64 = 6.;
/// Each rule is followed only this far, as a power of its factor, since it was picked for looking good.
const CAUTION: f64 = 0.7;

/// What a rule can be about: the output or an input, cut into bins.
struct Feature {
    input: Option<usize>,
    is_ordered: bool,
    /// Each bin's greatest key, and each row's bin.
    tops: Vec<f64>,
    bins: Vec<usize>,
}

impl Feature {
    fn new(input: Option<usize>, is_ordered: bool, keys: Vec<f64>) -> Self {
        let mut tops = keys.clone();
        tops.sort_unstable_by(f64::total_cmp);
        if is_ordered {
            let steps = (0..=STEPS).map(|step| tops[step * (keys.len() - 1) / STEPS]);
            tops = steps.collect();
        }
        tops.dedup();
        let bins = keys.iter().map(|key| tops.partition_point(|top| top < key)).collect();
        Self { input, is_ordered, tops, bins }
    }

    /// The rule that best parts large `errors` from small ones, with its gain and its last bin.
    fn best_rule(&self, errors: &[f64]) -> Option<(f64, usize, Rule)> {
        let mut sums = vec![[0.; 2]; self.tops.len()];
        self.bins
            .iter()
            .zip(errors)
            .for_each(|(&bin, error)| sums[bin] = [sums[bin][0] + error, sums[bin][1] + 1.]);
        let add = |a: [f64; 2], b: &[f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let all = sums.iter().fold([0.; 2], add);
        // The negative log likelihood of errors that fall off exponentially, but for a constant.
        let cost = |[total, count]: [f64; 2]| count * (total / count).ln();
        let mut inside = [0.; 2];
        let rules = sums.iter().zip(&self.tops).enumerate().filter_map(|(bin, (sum, &top))| {
            inside = if self.is_ordered { add(inside, sum) } else { *sum };
            let outside = [all[0] - inside[0], all[1] - inside[1]];
            let factor = (inside[0] / inside[1] / (outside[0] / outside[1])).powf(CAUTION);
            let rule = Rule {
                input: self.input,
                between: [if self.is_ordered { f64::MIN } else { top }, top],
                factor,
            };
            (inside[1].min(outside[1]) >= LEAST_ROWS)
                .then(|| (cost(all) - cost(inside) - cost(outside), bin, rule))
        });
        rules.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// Adds the best rule for as long as one gains enough.
fn rules(data: &Dataset, pool: &Pool, inputs: &[usize]) -> Vec<Rule> {
    let some: Vec<_> = pool.answers().step_by(pool.rows.len().div_ceil(MOST_ROWS)).collect();
    let mut features =
        vec![Feature::new(None, true, some.iter().map(|(_, answer)| answer[0].into()).collect())];
    for &input in inputs.iter().take(MOST_COLUMNS) {
        let keys = some.iter().map(|&(row, _)| data.value(row, input).key());
        match data.encoders[input].1 {
            Encoder::Words(_) => {}
            ref other => features.push(Feature::new(
                Some(input),
                matches!(other, Encoder::Quantity(_)),
                keys.collect(),
            )),
        }
    }
    let mut errors: Vec<_> =
        some.iter().map(|&(row, answer)| (data.target(row) - f64::from(answer[0])).abs()).collect();
    let mean = |errors: &[f64]| errors.iter().sum::<f64>() / errors.len() as f64;
    // Rows that are exactly right would have a size of zero, and one wild row would make a rule of its own.
    let least = 0.03 * mean(&errors) + 1e-12;
    errors.iter_mut().for_each(|error| *error += least);
    let mut rules = Vec::new();
    while rules.len() < MOST_RULES {
        let most = 6. * mean(&errors);
        let tamed: Vec<_> = errors.iter().map(|error| error.min(most)).collect();
        let best =
            features.iter().filter_map(|feature| Some((feature, feature.best_rule(&tamed)?)));
        let best =
            best.filter(|(_, rule)| rule.0 > LEAST_GAIN).max_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let Some((feature, (_, last, rule))) = best else { break };
        let meeting = errors
            .iter_mut()
            .zip(&feature.bins)
            .filter(|(_, bin)| **bin == last || feature.is_ordered && **bin < last);
        meeting.for_each(|(error, _)| *error /= rule.factor);
        rules.push(rule);
    }
    rules
}

/// The rules come from `all` the rows, and the quantiles from those that were `scored`, which for a
/// forecast are the latest. `inputs` start with the most important.
pub(crate) fn spread(
    data: &Dataset,
    all: &Pool,
    scored: &Pool,
    inputs: &[usize],
) -> Option<Spread> {
    let rules = rules(data, all, inputs);
    let errors = scored
        .answers()
        .map(|(row, answer)| (row, answer[0], data.target(row) - f64::from(answer[0])));
    let errors: Vec<_> = errors.collect();
    // These are the errors of the mean of two networks. That of them all has smaller ones.
    let shrinkage =
        (scored.total_loss() / errors.iter().map(|own| own.2 * own.2).sum::<f64>()).min(1.).sqrt();
    let multiple = |&(row, output, error): &(usize, f32, f64)| {
        (shrinkage * error / Rule::size(&rules, output, |input| data.value(row, input).key()))
            as f32
    };
    let mut sorted: Vec<_> = errors.iter().map(multiple).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let count = sorted.len().min(MOST_QUANTILES);
    let quantiles: Vec<_> =
        (1..=count).map(|at| quantile(&sorted, at as f64 / (count + 1) as f64) as f32).collect();
    quantiles.iter().all(|own| own.is_finite()).then_some(Spread { rules, quantiles })
}
