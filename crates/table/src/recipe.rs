//! How one network or perceptron is trained. The same settings serve every table.

use crate::model::{Design, highest, softmax};
use crate::target::Outputs;
use tealight_core::internal::Floats;
use tealight_core::nn::{Activation, Loss};
use tealight_core::{DType, Module, Result, StateDict, Tensor, optim};
use tealight_mlp::{Mlp, Training};
use tealight_perceptron::{Averaged, Multiclass};

pub(crate) const HIDDEN: [usize; 2] = [128, 128];
const MOST_EPOCHS: usize = 500;
const DROPOUT: f64 = 0.35;
const LR: f64 = 2e-3;
/// Counted in steps, because an epoch of a small table is too short to show a trend.
const PATIENCE: usize = 600;
/// About how many rows a network sees after its score is taken. Many more would overfit unseen.
const FINISHING_ROWS: usize = 40_000;

/// How many networks to average. On few rows they differ more from each other, and cost little.
pub(crate) fn networks(rows: usize) -> usize {
    if rows < 5_000 { 6 } else { 3 }
}

/// Encoded rows and their targets.
pub(crate) struct Examples {
    pub x: Tensor,
    pub y: Tensor,
}

/// The losses by epoch.
#[derive(Debug, Default)]
pub(crate) struct History {
    pub training: Vec<f32>,
    pub validation: Vec<f32>,
}

/// Keeps the weights that did best on the validation rows.
struct EarlyStopping {
    history: History,
    /// The best epoch's loss and weights.
    best: (f32, StateDict),
    epochs_since: usize,
    patience: usize,
}

impl EarlyStopping {
    fn new(net: &Mlp, patience: usize) -> Result<Self> {
        Ok(Self {
            history: History::default(),
            best: (f32::INFINITY, net.state_dict()?),
            epochs_since: 0,
            patience,
        })
    }

    /// Notes an epoch's losses, and tells whether to stop.
    fn is_done(&mut self, net: &Mlp, training: f32, validation: f32) -> Result<bool> {
        self.history.training.push(training);
        self.history.validation.push(validation);
        // A gain that is too small to matter is kept, but does not buy more epochs.
        self.epochs_since = if validation < self.best.0 - 1e-4 { 0 } else { self.epochs_since + 1 };
        if validation <= self.best.0 {
            self.best = (validation, net.state_dict()?);
        }
        Ok(self.epochs_since >= self.patience)
    }

    fn restore(self, net: Mlp) -> Result<(Mlp, History)> {
        net.load_state_dict(&self.best.1).map(|()| (net, self.history))
    }
}

pub(crate) fn network(
    design: &Design,
    [training, validation]: &[Examples; 2],
    mut report: impl FnMut(usize, f32),
) -> Result<(Mlp, History)> {
    let rows = training.x.dim(0)?;
    let settings = settings(design, rows, MOST_EPOCHS);
    let net = Mlp::new(&design.widths(), Activation::Relu)?;
    let (learner, mut opt) = learner(&net)?;
    let patience = PATIENCE.div_ceil(rows.div_ceil(settings.batch_size)).max(3);
    let mut stopping = EarlyStopping::new(&net, patience)?;
    learner.fit(&training.x, &training.y, &mut opt, &settings, |epoch| {
        let held_out = validation.mean_of(&net, |outputs, target| match settings.loss {
            Loss::Mse => (outputs[0] - target).powi(2),
            _ => {
                softmax(outputs);
                -outputs[target as usize].max(f32::MIN_POSITIVE).ln()
            }
        })?;
        report(epoch.number, held_out);
        if stopping.is_done(&net, epoch.loss, held_out)? {
            epoch.stop();
        }
        Ok(())
    })?;
    stopping.restore(net)
}

/// A short run on `all` the rows with ever smaller steps, so that the held-out ones are not wasted.
pub(crate) fn finish(design: &Design, net: &Mlp, all: &Examples) -> Result<()> {
    let rows = all.x.dim(0)?;
    let settings = settings(design, rows, (FINISHING_ROWS / rows).clamp(2, 50));
    let (learner, mut opt) = learner(net)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, settings.epochs, 0.)?;
    learner.fit(&all.x, &all.y, &mut opt, &settings, |epoch| schedule.step(epoch.optimizer))?;
    Ok(())
}

fn settings(design: &Design, rows: usize, epochs: usize) -> Training {
    let loss =
        if let Outputs::Classes(_) = design.outputs { Loss::CrossEntropy } else { Loss::Mse };
    Training { loss, epochs, batch_size: (rows / 32).clamp(16, 128), ..Training::default() }
}

/// `net`'s own weights with dropout, which the saved network lacks since it would shift the keys.
fn learner(net: &Mlp) -> Result<(Mlp, optim::AdamW)> {
    Ok((net.tied().dropout(DROPOUT)?, optim::AdamW::new(net.parameters(), LR)?))
}

/// An averaged perceptron, stored as a network with no hidden layer.
pub(crate) fn perceptron(
    design: &Design,
    [training, validation]: &[Examples; 2],
    mut report: impl FnMut(usize, f32),
) -> Result<(Mlp, History)> {
    let classes: Vec<_> = (0..design.outputs.count() as i64).collect();
    let model = Averaged::new(Multiclass::new(design.width(), &classes)?)?;
    let one_epoch =
        tealight_perceptron::Training { epochs: 1, shuffle: true, ..Default::default() };
    let net = Mlp::new(&design.widths(), Activation::Relu)?;
    let mut stopping = EarlyStopping::new(&net, 20)?;
    for epoch in 1..=MOST_EPOCHS {
        let mistakes = model.fit(&training.x, &training.y, &one_epoch)?.mistakes;
        let weights = [("0.weight", model.mean.weights.t()?), ("0.bias", model.mean.bias.detach())];
        net.load_state_dict(&StateDict::from(
            weights.map(|(key, tensor)| (key.to_owned(), tensor)),
        ))?;
        let wrong =
            validation.mean_of(&net, |scores, class| (highest(scores) != class as usize).into())?;
        report(epoch, wrong);
        if stopping.is_done(&net, mistakes as f32 / training.x.dim(0)? as f32, wrong)? {
            break;
        }
    }
    stopping.restore(net)
}

impl Examples {
    /// The first `rows` and the rest, without a copy.
    pub fn split_at(&self, rows: usize) -> Result<[Self; 2]> {
        let part = |start, len| -> Result<Self> {
            Ok(Self { x: self.x.narrow(0, start, len)?, y: self.y.narrow(0, start, len)? })
        };
        Ok([part(0, rows)?, part(rows, self.x.dim(0)? - rows)?])
    }

    /// The mean over the rows of `loss(outputs, target)`.
    fn mean_of(&self, net: &Mlp, loss: impl Fn(&mut [f32], f32) -> f32) -> Result<f32> {
        let targets = self.y.to_dtype(DType::F32)?.flatten_all()?.to_vec1::<f32>()?;
        let width = net.layers()[net.layers().len() - 1].weight.dim(0)?;
        let mut outputs = vec![0.; targets.len() * width];
        net.predictor()?.predict(&Floats::of(&self.x)?, &mut outputs)?;
        let total: f64 =
            outputs.chunks_mut(width).zip(&targets).map(|(row, &y)| f64::from(loss(row, y))).sum();
        Ok((total / targets.len() as f64) as f32)
    }
}
