//! Keeping a network's best weights, without flattering its score.

use super::dataset::Dataset;
use super::folds::Fold;
use super::model::network::Plan;
use tealight_core::{Module, Result, StateDict};
use tealight_kernels::softmax::softmax;
use tealight_mlp::Mlp;

/// A smaller share of the loss is kept, but does not buy more epochs.
const LEAST_GAIN: f64 = 1e-3;

/// The losses by epoch.
#[derive(Debug, Default)]
pub(crate) struct History {
    pub training: Vec<f32>,
    pub validation: Vec<f32>,
}

pub(crate) struct Stopping<'a> {
    data: &'a Dataset<'a>,
    fold: &'a Fold,
    /// The held-out rows' inputs, and the outputs that they should give.
    x: Vec<f32>,
    wanted: Vec<f64>,
    pub history: History,
    /// The least loss so far, and its weights.
    best: (f64, StateDict),
    pub best_epoch: usize,
    pub epochs_without_gain: usize,
    /// The raw outputs for the held-out rows. The best epoch for some rows flatters them, so each
    /// part has those of the epoch that was best for the other parts.
    pub outputs: Vec<f32>,
    best_elsewhere: Vec<f64>,
}

impl<'a> Stopping<'a> {
    pub fn new(data: &'a Dataset, fold: &'a Fold, plan: &Plan) -> Self {
        Self {
            data,
            fold,
            x: data.encode(plan, &fold.held),
            wanted: fold.held.iter().map(|&row| data.wanted(plan, row)).collect(),
            history: History::default(),
            best: (f64::INFINITY, StateDict::new()),
            best_epoch: 0,
            epochs_without_gain: 0,
            outputs: vec![0.; fold.held.len() * data.outputs.count()],
            best_elsewhere: vec![f64::INFINITY; fold.parts.iter().max().map_or(0, |last| last + 1)],
        }
    }

    /// Notes the end of an epoch, and gives the loss on the held-out rows.
    pub fn note(&mut self, net: &Mlp, training_loss: f32) -> Result<f32> {
        let (mut outputs, width) = (vec![0.; self.outputs.len()], self.data.outputs.count());
        net.predictor()?.predict(&self.x, &mut outputs)?;
        let (mut losses, mut answers) = (vec![0.; self.best_elsewhere.len()], outputs.clone());
        if self.data.probabilities {
            softmax(&outputs, width, &mut answers);
        }
        for ((answer, &wanted), &part) in
            answers.chunks(width).zip(&self.wanted).zip(&self.fold.parts)
        {
            losses[part] += self.data.loss(answer, wanted);
        }
        let total: f64 = losses.iter().sum();
        for (best, own) in self.best_elsewhere.iter_mut().zip(&losses) {
            *best = best.min(total - own);
        }
        for ((kept, new), &part) in
            self.outputs.chunks_mut(width).zip(outputs.chunks(width)).zip(&self.fold.parts)
        {
            if total - losses[part] <= self.best_elsewhere[part] {
                kept.copy_from_slice(new);
            }
        }
        let loss = total / self.wanted.len() as f64;
        self.history.training.push(training_loss);
        self.history.validation.push(loss as f32);
        // Classes that can be parted would gain a little for ever.
        let floor = if width > 1 { 1e-4 } else { 1e-7 };
        let gained = loss < self.best.0 * (1. - LEAST_GAIN) - floor;
        self.epochs_without_gain = if gained { 0 } else { self.epochs_without_gain + 1 };
        if loss <= self.best.0 {
            (self.best, self.best_epoch) = ((loss, net.state_dict()?), self.history.training.len());
        }
        Ok(loss as f32)
    }

    /// Gives `net` its best weights back.
    pub fn restore(&self, net: &Mlp) -> Result<()> {
        net.load_state_dict(&self.best.1)
    }
}
