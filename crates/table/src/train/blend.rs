//! How much say the networks, the linear model and the baseline each get in the saved model.

use super::dataset::Dataset;
use super::folds::Folds;
use super::pool::Pool;
use super::search::Family;

/// The best of several settings can gain a few nats in all on pure chance, but not this many.
const SURE_GAIN: f64 = 12.;
/// Enough to keep the rows in their order.
const LEAST_TRUST: f64 = 0.05;

/// Families, each with its share in the mean.
pub(crate) type Blend<'a> = [(f32, &'a Family)];

/// The families that have a share.
pub(crate) fn of<'a>(shares: &[f32], families: &'a [Family]) -> Vec<(f32, &'a Family)> {
    shares.iter().copied().zip(families).filter(|(share, _)| *share > 0.).collect()
}

pub(crate) fn pool<'a>(data: &'a Dataset, folds: &'a Folds, blend: &Blend) -> Pool<'a> {
    Pool::new(data, folds, |fold| {
        let mut means = vec![0.; folds.folds[fold].held.len() * data.outputs.count()];
        for (share, family) in blend {
            let answers = means.iter_mut().zip(&family.fitted[fold].answers);
            answers.for_each(|(mean, answer)| *mean += share * answer);
        }
        means
    })
}

/// The shares of the networks and of the linear model, in tenths, that do best on the held-out rows.
pub(crate) fn shares(data: &Dataset, folds: &Folds, families: &[Family]) -> Vec<f32> {
    if families.len() == 1 {
        return vec![1.];
    }
    let shares = (0..=10u8).map(|tenths| [tenths, 10 - tenths].map(|own| f32::from(own) / 10.));
    let losses = shares.map(|own| (own, pool(data, folds, &of(&own, families)).total_loss()));
    losses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(vec![1.], |(shares, _)| shares.into())
}

/// The share of its say that a blend keeps. Probabilities that beat the `trivial` ones by no more
/// than luck could are drawn towards those.
pub(crate) fn trust(data: &Dataset, own: &Pool, trivial: &Pool) -> f32 {
    // A handful of rows has few nats to gain.
    let sure = SURE_GAIN.min(trivial.total_loss() / 3.);
    let evidence = ((trivial.total_loss() - own.total_loss()) / sure).clamp(0., 1.);
    if data.probabilities { evidence.powi(2).max(LEAST_TRUST) as f32 } else { 1. }
}

pub(crate) fn describe(blend: &Blend) -> String {
    let part = |&(share, family): &(f32, &Family)| match blend.len() {
        1 => family.describe(),
        _ => format!("{} at {:.0}%", family.describe(), (100. * share).max(1.)),
    };
    format!("the mean of {}", blend.iter().map(part).collect::<Vec<_>>().join(" and "))
}
