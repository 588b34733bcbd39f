//! The scores of a blend: on its own folds, on later rows, and on new groups.

use super::blend::{self, pool};
use super::dataset::Dataset;
use super::folds::Folds;
use super::model::validation::{Measure, Shift};
use super::pool::Pool;
use super::search::Family;
use tealight_core::Result;

/// With fewer rows, no difference between two scores would be clear.
const LEAST_ROWS: usize = 30;
/// A loss is clearly worse from this many times the other: a tenth more RMSE.
const WORSE: f64 = 1.21;

/// The model's answers for held-out rows, beside those of the baseline and of the linear model.
pub(crate) struct Scores<'a> {
    pub own: Pool<'a>,
    pub trivial: Pool<'a>,
    linear: Option<Pool<'a>>,
}

/// The trained families, the second of which is the linear model, and each one's share.
#[derive(Clone, Copy)]
pub(crate) struct Mix<'a> {
    pub families: &'a [Family],
    pub shares: &'a [f32],
}

impl<'a> Scores<'a> {
    pub fn new(data: &'a Dataset, folds: &'a Folds, mix: Mix, trivial: Pool<'a>) -> Self {
        let own = pool(data, folds, &blend::of(mix.shares, mix.families));
        Self {
            own,
            trivial,
            linear: mix.families.get(1).map(|linear| pool(data, folds, &[(1., linear)])),
        }
    }

    /// Trains the `mix` again on `folds` that hold out rows of another kind.
    pub fn shifted(data: &'a Dataset, folds: &'a Folds, mix: Mix) -> Result<Self> {
        let families = mix.families.iter().map(|family| family.again(data, &folds.folds));
        let families = families.collect::<Result<Vec<_>>>()?;
        let trivial = Pool::new(data, folds, |at| {
            data.trivial_answer(&folds.folds[at].training).repeat(folds.folds[at].held.len())
        });
        Ok(Self::new(data, folds, Mix { families: &families, ..mix }, trivial))
    }

    pub fn measures(&self) -> Vec<Measure> {
        let (trivial, linear) = (self.trivial.measures(), self.linear.as_ref().map(Pool::measures));
        let measures =
            self.own.measures().into_iter().enumerate().filter_map(|(at, (name, estimate))| {
                let (value, standard_error) = estimate?;
                let baseline =
                    if name == "AUC" { Some(0.5) } else { trivial[at].1.map(|(value, _)| value) };
                let linear =
                    linear.as_ref().and_then(|linear| linear[at].1).map(|(value, _)| value);
                Some(Measure { name: name.into(), value, standard_error, baseline, linear })
            });
        measures.collect()
    }

    /// Of the columns that look like times, and of those that look like groups, the one that gives
    /// the worst score, if that is clearly worse than these.
    pub fn shifts(&self, data: &Dataset, folds: &Folds, mix: Mix) -> Result<Vec<Shift>> {
        let Some((usual, usual_error)) = self.own.loss().filter(|_| data.rows.len() >= LEAST_ROWS)
        else {
            return Ok(Vec::new());
        };
        let (splits, mut worst) = (&data.table.splits, [const { None::<(f64, Shift)> }; 2]);
        let times = splits.likely_times.iter().map(|times| (&times.0, Some(times), None));
        let groups = splits.likely_groups.iter().map(|groups| (&groups.0, None, Some(groups)));
        for (column, times, groups) in times.chain(groups) {
            let Some(folds) = folds.shifted(data.table, times, groups, 2) else { continue };
            let (scores, worst) =
                (Scores::shifted(data, &folds, mix)?, &mut worst[usize::from(times.is_none())]);
            let Some((loss, error)) = scores.own.loss() else { continue };
            let is_clear = loss > WORSE * usual && loss - usual > 2. * error.hypot(usual_error);
            // Between two losses that are both next to nothing, there is nothing to tell.
            let matters =
                scores.trivial.loss().is_some_and(|(trivial, _)| loss - usual > 1e-3 * trivial);
            if is_clear && matters && worst.as_ref().is_none_or(|(other, _)| loss > *other) {
                let (rows, measures) = (scores.own.rows.len(), scores.measures());
                *worst = Some((
                    loss,
                    Shift { column: column.clone(), is_later: times.is_some(), rows, measures },
                ));
            }
        }
        Ok(worst.into_iter().flatten().map(|(_, shift)| shift).collect())
    }
}
