//! Connectionist temporal classification: a loss for labels whose places in a sequence are unknown.

use super::Reduction;
use super::activations::on_floats;
use super::pad::{PadMode, pad_with};
use crate::internal::{bail, check, ensure, numbers};
use crate::{DType, Result, Tensor};

/// Stands for ln 0, at which the slope of a sum of probabilities would be NaN.
const NEVER: f64 = -1e30;

/// Minus the log-probability of each target, over all ways to spread it through time with blanks
/// and repeats. Each is divided by its target's length, and the mean is taken.
///
/// `log_probs` is `[time, batch, classes]`, from a `log_softmax`, and class 0 is the blank. `targets` is
/// `[batch, longest]`, padded with anything, or a vector of one after another. [`CtcLoss`] has the options.
///
/// ```
/// # use tealight_core::{Device, Tensor, nn::functional as F, randn};
/// let log_probs = randn((20, 2, 5))?.log_softmax(2)?;
/// let targets = Tensor::new(&[[1u32, 1, 4], [3, 2, 0]], &Device::Cpu)?;
/// assert!(F::ctc_loss(&log_probs, &targets, &[20, 12], &[3, 2])?.to_scalar::<f32>()? > 0.);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn ctc_loss(
    log_probs: &Tensor,
    targets: &Tensor,
    input_lengths: &[usize],
    target_lengths: &[usize],
) -> Result<Tensor> {
    CtcLoss::default().forward(log_probs, targets, input_lengths, target_lengths)
}

/// [`ctc_loss`] with options, as in `CtcLoss { blank: 27, ..Default::default() }`.
#[derive(Clone, Copy, Debug, Default)]
pub struct CtcLoss {
    /// The class that stands for no label: 0.
    pub blank: usize,
    /// The mean, which first divides each loss by its target's length.
    pub reduction: Reduction,
    /// Whether a target that is too long for its input has a loss of 0, and not of infinity: false.
    pub zero_infinity: bool,
}

impl CtcLoss {
    /// See [`ctc_loss`]. For one sequence, `log_probs` may be `[time, classes]`.
    #[track_caller]
    pub fn forward(
        &self,
        log_probs: &Tensor,
        targets: &Tensor,
        input_lengths: &[usize],
        target_lengths: &[usize],
    ) -> Result<Tensor> {
        let dims = log_probs.dims();
        ensure!(
            matches!(dims.len(), 2 | 3),
            "ctc_loss got log-probabilities of shape {dims:?}; they must be [time, batch, classes]"
        );
        on_floats("ctc_loss", log_probs, |x| {
            let x = if dims.len() == 2 { x.unsqueeze(1)? } else { x.clone() };
            let (steps, batch, classes) = x.dims3()?;
            ensure!(
                [input_lengths.len(), target_lengths.len()] == [batch; 2],
                "ctc_loss got {} input lengths and {} target lengths for the shape {dims:?}, which is [time, batch, classes]; give {batch} of each",
                input_lengths.len(),
                target_lengths.len()
            );
            check_lengths("input", input_lengths, steps)?;
            let states = self.states(&targets.to_device(x.device())?, target_lengths, classes)?;
            let losses = log_likelihoods(&x, &states, input_lengths, target_lengths)?.neg()?;
            let impossible = if self.zero_infinity { 0. } else { f64::INFINITY };
            let mut losses = losses.masked_fill(&losses.gt(-NEVER / 2.)?, impossible)?;
            if self.reduction == Reduction::Mean {
                let lengths = target_lengths.iter().map(|&length| length.max(1) as f32);
                losses = (losses / Tensor::from_iter(lengths, x.device())?.to_dtype(x.dtype())?)?;
            }
            self.reduction.of(&losses.reshape(&dims[1..dims.len() - 1])?)
        })
    }

    /// Each target with a blank before and after every label, padded with blanks: `[batch, states]`.
    fn states(&self, targets: &Tensor, lengths: &[usize], classes: usize) -> Result<Tensor> {
        let (blank, dims, count) = (self.blank, targets.dims(), targets.elem_count());
        ensure!(
            blank < classes,
            "ctc_loss has the blank {blank}; it must be below {classes}, the number of classes"
        );
        check_lengths("target", lengths, dims.last().copied().unwrap_or(0))?;
        let total = lengths.iter().sum::<usize>();
        ensure!(
            targets.dtype().is_int()
                && (dims == [total] || (dims.len() == 2 && dims[0] == lengths.len())),
            "ctc_loss got targets of {:?} and shape {dims:?}; they must be integers, as [{}, longest] or as all {total} in a vector",
            targets.dtype(),
            lengths.len()
        );
        let (labels, mut start, mut origins) = (numbers::<i64>(targets)?, 0, Vec::new());
        let width = 2 * lengths.iter().max().unwrap_or(&0) + 1;
        for (sample, &length) in lengths.iter().enumerate() {
            for (at, &label) in labels[start..start + length].iter().enumerate() {
                ensure!(
                    (0..classes as i64).contains(&label) && label != blank as i64,
                    "target {sample} of ctc_loss has the label {label} at position {at}; it must be from 0 to {}, and not the blank, which is {blank}",
                    classes - 1
                );
            }
            let is_label = |state: usize| state % 2 == 1 && state / 2 < length;
            origins.extend(
                (0..width).map(|at| if is_label(at) { start + at / 2 } else { count } as u32),
            );
            start += dims.get(1).unwrap_or(&length);
        }
        let all = targets.flatten_all()?.to_dtype(DType::I64)?;
        pad_with(&all, &[0, 1], PadMode::Constant(blank as f64))?
            .index_select(&Tensor::from_iter(origins, targets.device())?, 0)?
            .reshape((lengths.len(), width))
    }
}

fn check_lengths(what: &str, lengths: &[usize], most: usize) -> Result<()> {
    let Some(at) = lengths.iter().position(|&length| length > most) else { return Ok(()) };
    bail!(
        "ctc_loss got the {what} length {} at position {at}; there is room for at most {most}",
        lengths[at]
    )
}

/// The forward algorithm. `alpha` is the log-probability of having reached each state. A step stays,
/// moves on by one, or skips the blank between two labels that differ.
fn log_likelihoods(
    log_probs: &Tensor,
    states: &Tensor,
    input_lengths: &[usize],
    target_lengths: &[usize],
) -> Result<Tensor> {
    let ((steps, batch, _), width, device) = (log_probs.dims3()?, states.dim(1)?, states.device());
    let column = |values: &[usize]| {
        Tensor::from_iter(values.iter().map(|&value| value as i64), device)?.unsqueeze(1)
    };
    let back = |x: &Tensor, by: usize, fill: f64| {
        pad_with(x, &[by, 0], PadMode::Constant(fill))?.narrow(1, 0, width)
    };
    check::countable(&[steps, batch, width])?;
    let emitted = log_probs.gather(&states.broadcast_as((steps, batch, width))?, 2)?;
    let times = Tensor::arange(0, steps as i64, device)?.reshape((steps, 1, 1))?;
    let ended = times.broadcast_ge(&column(input_lengths)?)?;
    let emitted = emitted.masked_fill(&emitted.lt(NEVER)?, NEVER)?.masked_fill(&ended, 0.)?;
    let cannot_skip = states.eq(&back(states, 2, -1.)?)?;
    let start = Tensor::zeros((batch, 1), log_probs.dtype(), device)?;
    let mut alpha = pad_with(&start, &[0, width - 1], PadMode::Constant(NEVER))?;
    for step in 0..steps {
        let skipped = back(&alpha, 2, NEVER)?.masked_fill(&cannot_skip, NEVER)?;
        let ways = Tensor::stack(&[&alpha, &back(&alpha, 1, NEVER)?, &skipped], 0)?;
        let next = (ways.log_sum_exp(0)? + emitted.get(step)?)?;
        alpha = ended.get(step)?.where_cond(&alpha, &next)?;
    }
    // A path ends on the last label, or on the blank after it.
    let last = column(&Vec::from_iter(target_lengths.iter().map(|length| 2 * length)))?;
    let both = [alpha.gather(&last, 1)?, back(&alpha, 1, NEVER)?.gather(&last, 1)?];
    Tensor::cat(&both, 1)?.log_sum_exp(1)
}
