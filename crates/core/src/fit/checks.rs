//! The data is checked whole, so that an error names the row as the caller knows it, and nothing has changed.

use super::Training;
use super::classes::{Classes, IGNORED};
use crate::internal::{check, ensure, error, numbers};
use crate::{Device, Result, Tensor, nn::Loss};

/// `x` and `y`, and the validation data, can train a model that gives each row outputs of this shape.
pub fn check_data(x: &Tensor, y: &Tensor, outputs: &[usize], training: &Training) -> Result<()> {
    check_pair(x, y, outputs, training.loss)?;
    let Some((held_x, held_y)) = &training.validation else { return Ok(()) };
    for (name, own, held) in [("x", x, held_x), ("y", y, held_y)] {
        ensure!(
            own.dims().get(1..) == held.dims().get(1..)
                && own.dtype().is_float() == held.dtype().is_float(),
            "the validation data's {name} is {:?} of shape {:?}, but the training data's is {:?} of shape {:?}; they may differ only in their number of rows",
            held.dtype(),
            held.dims(),
            own.dtype(),
            own.dims()
        );
    }
    check::alike(("x", x), ("the validation data's x", held_x))?;
    check_pair(held_x, held_y, outputs, training.loss)
        .map_err(|fault| error!("in the validation data, {fault}"))
}

fn check_pair(x: &Tensor, y: &Tensor, outputs: &[usize], loss: Loss) -> Result<()> {
    let outputs = [&[check::rows(x, y)?], outputs].concat();
    if x.dtype().is_float() {
        check::finite_tensor("x", x)?;
    }
    match loss {
        Loss::CrossEntropy if y.dtype().is_float() && y.rank() > 1 && y.dims() == outputs => {
            check::finite_tensor("y", y)?;
            // A sum of shares may round to just over 1, so only the lower bound is held to.
            let fault = "which is not a probability; apply softmax, or give class labels";
            check::unit_interval("y", &y.detach().minimum(1.)?, fault)
        }
        Loss::CrossEntropy | Loss::Nll => check_labels(&outputs, y),
        _ => {
            check::same_shape(&outputs, y.dims())?;
            if x.dtype().is_float() {
                check::alike(("x", x), ("y", y))?;
            }
            check::finite_tensor("y", y)?;
            if loss == Loss::BceWithLogits { check::probabilities("y", y) } else { Ok(()) }
        }
    }
}

fn check_labels(scores: &[usize], labels: &Tensor) -> Result<()> {
    // The loss explains a shape that fits in no way, at the first step.
    let Some(classes) = Classes::of(scores, labels.dims()) else { return Ok(()) };
    let mut labels = labels.clone();
    if labels.dtype().is_int() {
        let harmless = |label| if label == IGNORED { 0 } else { label };
        labels =
            Tensor::from_iter(numbers::<i64>(&labels)?.into_iter().map(harmless), &Device::Cpu)?;
    }
    check::indices("class label", &labels, scores[classes.dim(scores.len())], &mut Vec::new())
}
