//! Which columns a model leans on, and whether one alone gives the target away.

use super::blend::Blend;
use super::dataset::Dataset;
use super::folds::Folds;
use super::model::outputs::Outputs;
use tealight_core::Result;
use tealight_core::internal::{permutation, with_rng};

/// Each column costs a pass over all the inputs, so a wide table has only its likeliest measured.
const MOST_COLUMNS: usize = 200;
/// About how many shuffled rows are predicted in all.
const ROWS_PREDICTED: usize = 60_000;
/// The most rows that a column is judged alone on.
const ROWS_ALONE: usize = 20_000;

pub(crate) fn sample(rows: &[usize], most: usize) -> Vec<usize> {
    let order = with_rng(|rng| permutation(rows.len(), rng));
    order.into_iter().take(most).map(|at| rows[at as usize]).collect()
}

/// For each column, the share of the target's variation that it explains alone: how much more alike
/// the targets are of rows that are next to each other in it, than those of any two rows.
pub(crate) fn strengths(data: &Dataset, folds: &Folds) -> Vec<f64> {
    let rows = sample(&data.rows, ROWS_ALONE);
    let distance = |a: usize, b: usize| match data.outputs {
        Outputs::Classes(_) => f64::from(data.target(a) != data.target(b)),
        Outputs::Number { .. } => (data.target(a) - data.target(b)).powi(2),
    };
    let any_two = match data.outputs {
        Outputs::Classes(_) => {
            1. - data.trivial_answer(&data.rows).iter().map(|&p| f64::from(p * p)).sum::<f64>()
        }
        Outputs::Number { .. } => 2.,
    };
    let strength = |values: &crate::columns::values::Values| {
        let mut order: Vec<_> = rows.iter().map(|&row| (values.rank(row), row)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let pairs =
            order.windows(2).filter(|pair| folds.units[pair[0].1] != folds.units[pair[1].1]);
        let (total, count) =
            pairs.fold((0., 0.), |sum, pair| (sum.0 + distance(pair[0].1, pair[1].1), sum.1 + 1.));
        // Even a perfect column has a step between each two classes.
        let steps = (data.outputs.count() - 1) as f64;
        if count < 10. * (steps + 1.) { 0. } else { 1. - (total - steps) / count / any_two }
    };
    data.table.inputs.iter().map(|(_, values)| strength(values)).collect()
}

/// Input columns, from the one that matters most, with the rise in the loss on held-out rows when each is shuffled.
pub(crate) fn importances(
    data: &Dataset,
    folds: &Folds,
    blend: &Blend,
    strengths: &[f64],
) -> Result<Vec<(usize, f64)>> {
    let mut columns: Vec<_> = (0..strengths.len()).collect();
    columns.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
    columns.truncate(MOST_COLUMNS);
    // The last is for no column.
    let (mut losses, mut count) = (vec![0.; columns.len() + 1], 0.);
    for (index, fold) in folds.folds.iter().enumerate() {
        let rows =
            sample(&fold.held, (ROWS_PREDICTED / columns.len() / folds.folds.len()).max(100));
        let mut means = vec![vec![0.; rows.len() * data.outputs.count()]; losses.len()];
        for &(share, family) in blend {
            let (plan, weights) = (&family.fitted[index].plan, &family.fitted[index].weights);
            let (x, shares) =
                (data.encode(plan, &rows), Vec::from_iter(plan.shares(&data.encoders)));
            let width: usize = shares.iter().sum();
            for (at, means) in means.iter_mut().enumerate() {
                let mut shuffled = x.clone();
                if let Some(&column) = columns.get(at) {
                    // The rows are in a random order, so each can take the next one's cell.
                    let (start, len) = (shares[..column].iter().sum(), shares[column]);
                    for (to, from) in
                        shuffled.chunks_mut(width).zip(x.chunks(width).cycle().skip(1))
                    {
                        to[start..][..len].copy_from_slice(&from[start..][..len]);
                    }
                }
                let mut answers = weights.outputs(&shuffled)?;
                plan.finish(&mut answers, &data.outputs, data.probabilities);
                means.iter_mut().zip(answers).for_each(|(mean, answer)| *mean += share * answer);
            }
        }
        losses
            .iter_mut()
            .zip(means)
            .for_each(|(loss, means)| *loss += data.total_loss(&means, &rows));
        count += rows.len() as f64;
    }
    let in_units = |total: f64| match data.outputs {
        Outputs::Number { deviation, .. } => deviation * (total / count).sqrt(),
        Outputs::Classes(_) => total / count,
    };
    let unshuffled = in_units(losses[columns.len()]);
    let mut rises: Vec<_> = columns
        .into_iter()
        .zip(losses)
        .map(|(column, loss)| (column, in_units(loss) - unshuffled))
        .collect();
    rises.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(rises)
}
