//! The data is checked whole, so that an error names the row as the caller knows it, and nothing has changed.

use super::Training;
use crate::internal::{check, ensure, error};
use crate::{Result, Tensor, nn::Loss};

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
        Loss::CrossEntropy | Loss::Nll if y.rank() == 1 => {
            check::labels(&outputs, y, &mut Vec::new())
        }
        // Labels along further dimensions, and probabilities, are left to the loss.
        Loss::CrossEntropy | Loss::Nll => Ok(()),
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
