//! Each element's loss, for binary cross-entropy on probabilities, smooth L1 and KL divergence.

use crate::autograd::{Operation, Outputs, Parts, Pass};
use crate::internal::check;
use crate::{Result, Tensor};

#[track_caller]
pub(super) fn binary_cross_entropy(p: &Tensor, y: &Tensor) -> Result<Tensor> {
    let remedy = "apply sigmoid first, or use binary_cross_entropy_with_logits";
    check::unit_interval("the input", p, &format!("which is not a probability; {remedy}"))?;
    check::probabilities("the target", y)?;
    BinaryCrossEntropy.call(&[p, y])
}

/// It has a backward rule of its own so that a sure wrong answer, whose loss is capped, still learns.
struct BinaryCrossEntropy;

/// ln p and ln(1 - p), each at least -100.
fn capped_logs(p: &Tensor) -> Result<(Tensor, Tensor)> {
    Ok((p.log()?.maximum(-100.)?, p.neg()?.log1p()?.maximum(-100.)?))
}

impl Operation for BinaryCrossEntropy {
    fn name(&self) -> &'static str {
        "binary_cross_entropy"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let ((yes, no), y) = (capped_logs(inputs[0])?, inputs[1]);
        Ok((((y - 1.)? * no)? - (y * yes)?)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (p, y) = (pass.input(0)?, pass.input(1)?);
        pass.each(|input| {
            let slope = match input {
                0 => (&p - &y)? / (&p * p.affine(-1., 1.)?)?.maximum(1e-12)?,
                _ => capped_logs(&p).and_then(|(yes, no)| no - yes),
            };
            slope? * pass.grad()
        })
    }
}

#[track_caller]
pub(super) fn smooth_l1(error: &Tensor, beta: f64) -> Result<Tensor> {
    check::non_negative("beta", beta)?;
    let size = error.abs()?;
    if beta == 0. {
        return Ok(size);
    }
    size.lt(beta)?.where_cond(&(error.sqr()? * (0.5 / beta))?, &(&size - 0.5 * beta)?)
}

/// `p (ln p - ln q)`, which is 0 wherever p is.
#[track_caller]
pub(super) fn kl_div(log_q: &Tensor, target: &Tensor, log_target: bool) -> Result<Tensor> {
    let (p, log_p) = if log_target {
        (target.exp()?, target.clone())
    } else {
        let fault = "which is not a probability; apply softmax, or set log_target for logarithms";
        check::unit_interval("the target", target, fault)?;
        (target.clone(), target.masked_fill(&target.eq(0.)?, 1.)?.log()?)
    };
    (log_p - log_q)?.masked_fill(&p.eq(0.)?, 0.)? * p
}
