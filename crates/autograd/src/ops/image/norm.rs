//! Batch and group norm of `[batch, channels, ..]`, as one operation.

use crate::internal::{check, ensure, from_floats, from_packed, snapshot};
use crate::{Form, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::image::{Cells, Moments, Norm};
use tealight_kernels::tensor::{Packed, Strided};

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
    let outputs = Normalise::new(name, Over::Batch, eps).call_all(&[x, weight, bias])?;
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
    Normalise::new(name, Over::Given, eps).call(&[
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
    Normalise::new(name, Over::Groups(groups), eps).call(&[x, weight, bias])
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
enum Over {
    /// They are the second and third outputs.
    Batch,
    Groups(usize),
    /// They are the fourth and fifth inputs.
    Given,
}

/// It takes the input, the weight and the bias.
struct Normalise {
    name: &'static str,
    over: Over,
    eps: f64,
    moments: Moments,
}

impl Normalise {
    fn new(name: &'static str, over: Over, eps: f64) -> Self {
        Self { name, over, eps, moments: Moments::default() }
    }

    /// How the kernels see `x`, and the order in memory that they take and give.
    fn plan(&self, x: Strided) -> (Norm, Vec<usize>) {
        let (samples, channels, positions) = (x.dims[0], x.dims[1], x.dims[2..].iter().product());
        let groups = if let Over::Groups(groups) = self.over { Some(groups) } else { None };
        let channels_last = positions == 1 || !x.is_contiguous();
        let cells = match channels_last && groups.is_none() {
            true => Cells { samples: 1, channels, positions: samples * positions, channels_last },
            false => Cells { samples, channels, positions, channels_last },
        };
        let order = [0]
            .into_iter()
            .chain(2..x.dims.len())
            .chain([1])
            .filter(|_| channels_last && positions > 1);
        (Norm { cells, groups, eps: self.eps }, order.collect())
    }
}

impl Operation for Normalise {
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
            Over::Batch => measure(&x, &[0, 2])?,
            Over::Groups(groups) => {
                measure(&x.reshape((samples, groups, channels / groups * positions))?, &[2])?
            }
            Over::Given => ((&x - column(3)?)?, column(4)?),
        };
        let normal = (centred / (&variance + self.eps)?.sqrt())?.reshape(x.shape())?;
        let y = (normal * column(1)? + column(2)?)?.reshape(dims)?;
        match self.over {
            Over::Batch => Ok([y, x.detach().mean((0, 2))?, variance.detach().flatten_all()?]
                .into_iter()
                .collect()),
            _ => Ok(y.into()),
        }
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, inputs: &[Strided]) -> Result<Outputs> {
        let (norm, order) = self.plan(inputs[0]);
        let (x, wide) = (inputs[0].in_order(&order), |at: usize| {
            inputs[at].contiguous().iter().map(|&it| it.into()).collect()
        });
        self.moments = match self.over {
            Over::Given => Moments { mean: wide(3), variance: wide(4) },
            _ => norm.moments(&x),
        };
        let values =
            norm.forward(&x, &self.moments, &inputs[1].contiguous(), &inputs[2].contiguous());
        let y = from_packed(Packed { values, order }, inputs[0].dims);
        let narrow = |numbers: &[f64]| {
            from_floats(numbers.iter().map(|&it| it as f32).collect(), &[numbers.len()])
        };
        match self.over {
            Over::Batch => [y, narrow(&self.moments.mean), narrow(&self.moments.variance)]
                .into_iter()
                .collect(),
            _ => Ok(y?.into()),
        }
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let slices = pass.lock();
        let (x, weight) = (slices.input(0)?, slices.input(1)?.contiguous());
        let (norm, order) = self.plan(x);
        let (numbers, grad) = (x.in_order(&order), slices.grad(0)?.in_order(&order));
        let all = norm.backward(&numbers, &self.moments, self.over != Over::Given, &weight, &grad);
        let mut all = [(all.input, order), (all.weight, Vec::new()), (all.bias, Vec::new())];
        pass.each(|input| {
            let (values, order) = std::mem::take(&mut all[input]);
            from_packed(Packed { values, order }, pass.dims(input))
        })
    }
}
