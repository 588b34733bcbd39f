//! Cross-entropy and the negative log-likelihood, with their options.

use super::{Criterion, Loss, Reduction};
use crate::internal::{at_labels, check, ensure, mean_cross_entropy, numbers};
use crate::{DType, Result, Tensor};

/// PyTorch's default `ignore_index`.
const IGNORED: i64 = -100;

impl Criterion {
    /// `scores` is `[rows, classes, ..]`.
    pub(super) fn on_classes(&self, scores: &Tensor, target: &Tensor) -> Result<Tensor> {
        self.label_smoothing.map_or(Ok(()), |share| check::fraction("label_smoothing", share))?;
        let (dims, given) = (scores.dims(), target.dims());
        let places = Vec::from_iter(dims.iter().take(1).chain(dims.iter().skip(2)).copied());
        if self.loss == Loss::CrossEntropy
            && dims.len() > 1
            && given == dims
            && target.dtype().is_float()
        {
            return self.on_probabilities(scores, target, &places);
        }
        ensure!(
            dims.len() <= 2 || given == places,
            "scores of shape {dims:?} are [rows, classes, ..] and need labels of {places:?}, but got {given:?}; if the classes come last, flatten the other dimensions of both"
        );
        let (mut rows, mut labels) = match dims.len() {
            ..=2 => (scores.clone(), target.clone()),
            _ => (as_rows(scores)?, target.flatten_all()?),
        };
        check::label_shapes(rows.dims(), &labels)?;
        // A GPU would have to be waited for to tell which rows to leave out, so there they are masked.
        let (kept, ignored) = match labels.device().is_cpu() || !self.may_ignore(&labels) {
            true => (self.kept_rows(rows.dims(), &mut labels)?, None),
            false => (None, Some(labels.eq(self.ignored())?)),
        };
        let blanked = |x: Tensor| match &ignored {
            Some(ignored) => x.masked_fill(&ignored.to_device(x.device())?, 0.),
            None => Ok(x),
        };
        if ignored.is_some() {
            (rows, labels) = (blanked(rows.t()?)?.t()?, blanked(labels)?);
        }
        if let Some(kept) = &kept {
            (rows, labels) = (rows.index_select(kept, 0)?, labels.index_select(kept, 0)?);
        }
        let is_usual =
            self.reduction == Reduction::Mean && self.weight.is_none() && self.smoothing() == 0.;
        if is_usual && ignored.is_none() && self.loss == Loss::CrossEntropy {
            return mean_cross_entropy(&rows, &labels);
        }

        let weight = self.class_weights(&rows)?;
        let log_p = if self.loss == Loss::Nll { rows } else { rows.log_softmax(1)? };
        let [picked, weights] = at_labels(&log_p, &weight, &labels)?;
        let mut losses = (picked.neg()? * &weights)?;
        if self.smoothing() > 0. {
            let spread = (log_p * weight)?.mean(1)?.neg()?;
            losses = ((losses * (1. - self.smoothing()))? + spread * self.smoothing())?;
        }
        let (losses, weights) = (blanked(losses)?, blanked(weights)?);
        match (self.reduction, kept) {
            (Reduction::Mean, _) => losses.sum_all()? / weights.sum_all()?,
            (Reduction::Sum, _) => losses.sum_all(),
            (Reduction::BatchMean, _) => losses.sum_all()? / dims[0] as f64,
            (Reduction::None, None) => losses.reshape(places),
            (Reduction::None, Some(kept)) => {
                let zeros = Tensor::zeros(target.elem_count(), losses.dtype(), losses.device())?;
                zeros.index_add(&kept, &losses, 0)?.reshape(places)
            }
        }
    }

    fn ignored(&self) -> i64 {
        self.ignore_index.unwrap_or(IGNORED)
    }

    /// Labels with no sign cannot be -100, and need not be read.
    fn may_ignore(&self, labels: &Tensor) -> bool {
        let is_signed = !matches!(labels.dtype(), DType::U8 | DType::U32);
        labels.dtype().is_int() && (is_signed || self.ignored() >= 0)
    }

    /// If some labels are to be ignored, it makes those 0 and returns where the others are.
    fn kept_rows(&self, scores: &[usize], labels: &mut Tensor) -> Result<Option<Tensor>> {
        let (ignored, mut kept) = (self.ignored(), None);
        let all = if self.may_ignore(labels) { numbers::<i64>(labels)? } else { Vec::new() };
        if all.contains(&ignored) {
            let places =
                (0u32..).zip(&all).filter(|&(_, &label)| label != ignored).map(|(place, _)| place);
            kept = Some(Tensor::from_iter(places, labels.device())?);
            let harmless = all.iter().map(|&label| if label == ignored { 0 } else { label });
            *labels = Tensor::from_iter(harmless, labels.device())?.reshape(labels.shape())?;
            check::labels(scores, labels, &mut Vec::new())?;
        }
        Ok(kept)
    }

    fn on_probabilities(
        &self,
        scores: &Tensor,
        target: &Tensor,
        places: &[usize],
    ) -> Result<Tensor> {
        check::same_shape(scores.dims(), target.dims())?;
        check::same_device(("the input", scores), ("the target", target))?;
        ensure!(
            self.ignore_index.is_none_or(|index| index < 0),
            "ignore_index applies to labels, but the targets are probabilities; give those rows zeros"
        );
        let (rows, share) = (as_rows(scores)?, self.smoothing());
        let wanted = as_rows(&target.to_dtype(rows.dtype())?)?
            .affine(1. - share, share / rows.dim(1)? as f64)?;
        let losses =
            (rows.log_softmax(1)? * wanted * &self.class_weights(&rows)?)?.sum(1)?.neg()?;
        self.reduction.of(&losses.reshape(places)?)
    }

    fn smoothing(&self) -> f64 {
        self.label_smoothing.unwrap_or(0.)
    }

    fn class_weights(&self, rows: &Tensor) -> Result<Tensor> {
        let classes = rows.dim(1)?;
        let Some(weight) = &self.weight else {
            return Tensor::ones(classes, rows.dtype(), rows.device());
        };
        ensure!(
            weight.dims() == [classes],
            "there are {classes} classes, but the weights have shape {:?}",
            weight.dims()
        );
        weight.to_dtype(rows.dtype())?.to_device(rows.device())
    }
}

/// From `[rows, classes, ..]` to a row of classes for each place.
fn as_rows(x: &Tensor) -> Result<Tensor> {
    let order = Vec::from_iter([0].into_iter().chain(2..x.rank()).chain([1]));
    x.permute(order)?.flatten_to(x.rank() - 2)
}
