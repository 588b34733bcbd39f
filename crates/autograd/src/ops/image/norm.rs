//! Batch and group norm of `[batch, channels, ..]`, as one operation.

use crate::internal::{check, ensure, snapshot};
use crate::{Operation, Outputs, Result, Tensor};

/// Normalises each channel by the batch. Its means and biased variances come second and third.
#[track_caller]
pub fn batch_norm(
    name: &'static str,
    x: &Tensor,
    weight: &Tensor,
    bias: &Tensor,
    eps: f64,
) -> Result<[Tensor; 3]> {
    check_channels(name, x, &[weight, bias], eps)?;
    let values = x.elem_count() / weight.elem_count();
    ensure!(
        values > 1,
        "{name} cannot train on a batch of {values}, which has no variance (shape {:?}); use more rows, or call eval()",
        x.dims()
    );
    let outputs =
        ChannelNorm { name, over: Statistics::Batch, eps }.call_all(&[x, weight, bias])?;
    Ok([outputs[0].clone(), outputs[1].detach(), outputs[2].detach()])
}

/// Normalises each channel by a given mean and variance, which get no gradient.
#[track_caller]
pub fn running_norm(
    name: &'static str,
    x: &Tensor,
    [weight, bias, mean, variance]: [&Tensor; 4],
    eps: f64,
) -> Result<Tensor> {
    check_channels(name, x, &[weight, bias, mean, variance], eps)?;
    // A later batch may move the averages before this one's backward pass.
    ChannelNorm { name, over: Statistics::Given, eps }.call(&[
        x,
        weight,
        bias,
        &snapshot(mean)?,
        &snapshot(variance)?,
    ])
}

/// Normalises each group of channels, in each sample by itself.
#[track_caller]
pub fn group_norm(
    name: &'static str,
    x: &Tensor,
    groups: usize,
    weight: &Tensor,
    bias: &Tensor,
    eps: f64,
) -> Result<Tensor> {
    check_channels(name, x, &[weight, bias], eps)?;
    ensure!(
        groups > 0 && x.dims()[1].is_multiple_of(groups),
        "{name} has {groups} groups for an input of shape {:?}; the groups must divide its channels",
        x.dims()
    );
    ChannelNorm { name, over: Statistics::Groups(groups), eps }.call(&[x, weight, bias])
}

/// Each of `per_channel` has a number for each channel of `x`.
pub fn check_channels(name: &str, x: &Tensor, per_channel: &[&Tensor], eps: f64) -> Result<()> {
    ensure!(eps >= 0., "the eps of {name} is {eps}; it must be at least 0");
    for numbers in per_channel {
        ensure!(
            x.dims().get(1..2) == Some(numbers.dims()) && numbers.elem_count() > 0,
            "{name} has a number for each of {:?} channels, but the input has shape {:?}; its second size must be the same",
            numbers.dims(),
            x.dims()
        );
        check::alike((name, numbers), ("the input", x))?;
    }
    check::floating(name, x)
}

/// Where the statistics come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Statistics {
    /// They are the second and third outputs.
    Batch,
    Groups(usize),
    /// They are the fourth and fifth inputs.
    Given,
}

/// It takes the input, the weight and the bias.
#[derive(Clone, Copy)]
pub struct ChannelNorm {
    pub name: &'static str,
    pub over: Statistics,
    pub eps: f64,
}

impl Operation for ChannelNorm {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let dims = inputs[0].dims();
        let (samples, channels, positions) =
            (dims[0], dims[1], dims[2..].iter().product::<usize>());
        let (x, column) = (inputs[0].reshape((samples, channels, positions))?, |at: usize| {
            inputs[at].unsqueeze(1)
        });
        let measure = |x: &Tensor, dims: &[usize]| {
            let centred = x.centred(dims)?;
            centred.sqr()?.mean_keepdim(dims).map(|variance| (centred, variance))
        };
        let (centred, variance) = match self.over {
            Statistics::Batch => measure(&x, &[0, 2])?,
            Statistics::Groups(groups) => {
                measure(&x.reshape((samples, groups, channels / groups * positions))?, &[2])?
            }
            Statistics::Given => ((&x - column(3)?)?, column(4)?),
        };
        let normal = (centred / (&variance + self.eps)?.sqrt())?.reshape(x.shape())?;
        let y = (normal * column(1)? + column(2)?)?.reshape(dims)?;
        match self.over {
            Statistics::Batch => {
                Ok([y, x.detach().mean((0, 2))?, variance.detach().flatten_all()?]
                    .into_iter()
                    .collect())
            }
            _ => Ok(y.into()),
        }
    }
}
