//! How one network, linear model or perceptron is trained on one fold.

use super::dataset::Dataset;
use super::folds::Fold;
use super::model::network::{Plan, Weights};
use super::stopping::{History, Stopping};
use std::f64::consts::PI;
use tealight_core::nn::{Activation, Loss};
use tealight_core::optim::{self, Optimizer};
use tealight_core::{Device, Module, Result, StateDict, Tensor};
use tealight_mlp::{Mlp, Training};
use tealight_perceptron::{Averaged, Multiclass};

const HIDDEN: [usize; 2] = [128, 128];
const DROPOUT: f64 = 0.35;
const LR: f64 = 8e-3;
const WEIGHT_DECAY: f64 = 0.01;
/// About the most rows that a network sees before it cools, so that time grows no faster than the table.
const ROWS_SEEN: usize = 300_000;
/// Counted in steps, because an epoch of a small table is too short to show a trend.
const PATIENCE: usize = 200;
const LINEAR_STEPS: usize = 400;

/// One way to learn from a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Setting {
    pub kind: Kind,
    /// Whether it learns the target's logarithm.
    pub logarithm: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Network {
        dropout: bool,
        thresholds: bool,
    },
    /// The penalty weighs the squared weights against the sum of the rows' losses.
    Linear {
        penalty: f64,
    },
    Perceptron,
    /// The classes' shares, whatever the row.
    Constant,
}

impl Kind {
    /// Whether it starts from weights of zero, and has no epochs to choose between.
    pub fn is_straight(self) -> bool {
        matches!(self, Self::Linear { .. } | Self::Constant)
    }
}

pub(crate) struct Fitted {
    pub setting: Setting,
    pub plan: Plan,
    pub weights: Weights,
    /// For the held-out rows, in the model's terms.
    pub answers: Vec<f32>,
    pub history: History,
    /// The learning rate of each epoch that led to these weights.
    pub rates: Vec<f64>,
}

/// A network in training, with its rows.
struct Trainee<'a> {
    data: &'a Dataset<'a>,
    fold: &'a Fold,
    plan: Plan,
    net: Mlp,
    x: Tensor,
    y: Tensor,
}

/// Is told each epoch's number and its loss on the held-out rows.
pub(crate) type Report<'a> = &'a mut dyn FnMut(usize, f32);

/// Trains on a fold. With the `rates` of an earlier run, it follows those and holds nothing out.
pub(crate) fn fit(
    data: &Dataset,
    setting: Setting,
    fold: &Fold,
    rates: Option<&[f64]>,
    report: Report,
) -> Result<Fitted> {
    let trainee = Trainee::new(data, setting, fold)?;
    let mut stopping = Stopping::new(data, fold, &trainee.plan);
    let rates = match setting.kind {
        Kind::Network { .. } => trainee.network(&mut stopping, rates, report)?,
        Kind::Perceptron => trainee.perceptron(&mut stopping, rates.map(<[f64]>::len), report)?,
        Kind::Linear { penalty } => trainee.linear(penalty).map(|()| Vec::new())?,
        Kind::Constant => Vec::new(),
    };
    if setting.kind.is_straight() {
        stopping.note(&trainee.net, 0.)?;
    }
    let Trainee { mut plan, net, x, .. } = trainee;
    // Dropout would shift the saved keys.
    let plain = Mlp::new(&plan.widths(&data.encoders, &data.outputs), Activation::Relu)?;
    plain
        .parameters()
        .iter()
        .zip(net.parameters())
        .try_for_each(|(to, from)| to.set(&from.detach()))?;
    let weights = Weights::new(plain)?;
    if let Some(logarithm) = &mut plan.logarithm {
        // The mean of logarithms is below the logarithm of the mean, so the total is put right.
        let outputs = weights.outputs(&x.flatten_all()?.to_vec1()?)?;
        let total: f64 = fold.training.iter().map(|&row| data.table.target.rows[row]).sum();
        logarithm.mean += (total / outputs.iter().map(|&y| logarithm.target(y)).sum::<f64>()).ln();
    }
    let Stopping { outputs: mut answers, history, .. } = stopping;
    plan.finish(&mut answers, &data.outputs, data.probabilities);
    Ok(Fitted { setting, plan, weights, answers, history, rates })
}

/// `epochs` rates that fall from `top` towards zero along a cosine.
fn cooling(top: f64, epochs: usize) -> impl Iterator<Item = f64> {
    (1..=epochs).map(move |epoch| top * (1. + (PI * epoch as f64 / (epochs + 1) as f64).cos()) / 2.)
}

impl<'a> Trainee<'a> {
    fn new(data: &'a Dataset, setting: Setting, fold: &'a Fold) -> Result<Self> {
        let (rows, kind) = (&fold.training, setting.kind);
        let mut plan = Plan {
            weight: 1.,
            hidden: if let Kind::Network { .. } = kind { HIDDEN.to_vec() } else { Vec::new() },
            straight: kind.is_straight(),
            thresholds: vec![Vec::new(); data.encoders.len()],
            logarithm: setting.logarithm.then(|| data.logarithm(rows)),
        };
        if let Kind::Network { thresholds: true, .. } = kind {
            plan.thresholds = data.thresholds(&plan, rows);
        }
        data.check_size(&plan)?;
        let widths = plan.widths(&data.encoders, &data.outputs);
        let mut net = Mlp::new(&widths, Activation::Relu)?;
        if let Kind::Network { dropout: true, .. } = kind {
            net = net.dropout(DROPOUT)?;
        }
        // It starts from the classes' shares, which a short run would otherwise spend itself on.
        let last = &net.layers()[plan.hidden.len()];
        if let Some(bias) = &last.bias {
            let start = |share: f32| if data.probabilities { share.ln() } else { 0. };
            bias.set(&Tensor::from_iter(
                data.trivial_answer(rows).into_iter().map(start),
                &Device::Cpu,
            )?)?;
        }
        if plan.straight {
            last.weight.set(&last.weight.zeros_like()?)?;
        }
        let x = Tensor::from_vec(data.encode(&plan, rows), (rows.len(), widths[0]), &Device::Cpu)?;
        let wanted = rows.iter().map(|&row| data.wanted(&plan, row));
        let y = match data.table.target.classes.len() {
            0 => Tensor::from_iter(wanted.map(|y| y as f32), &Device::Cpu)?.unsqueeze(1)?,
            _ => Tensor::from_iter(wanted.map(|class| class as u32), &Device::Cpu)?,
        };
        Ok(Self { data, fold, plan, net, x, y })
    }

    /// Trains for an epoch at each of the `rates`, or until `is_done` says so of an epoch's loss.
    fn run(
        &self,
        opt: &mut dyn Optimizer,
        batch_size: usize,
        rates: &[f64],
        mut is_done: impl FnMut(f32) -> Result<bool>,
    ) -> Result<()> {
        let loss = if self.data.probabilities { Loss::CrossEntropy } else { Loss::Mse };
        let training = Training { loss, epochs: rates.len(), batch_size, ..Training::default() };
        opt.set_lr(rates[0])?;
        self.net.fit(&self.x, &self.y, opt, &training, |epoch| {
            if is_done(epoch.loss)? {
                epoch.stop();
            }
            rates.get(epoch.number).map_or(Ok(()), |&rate| epoch.optimizer.set_lr(rate))
        })?;
        Ok(())
    }

    /// Steps at one rate while the held-out rows gain, and then cools from the best weights.
    fn network(
        &self,
        stopping: &mut Stopping,
        given: Option<&[f64]>,
        report: Report,
    ) -> Result<Vec<f64>> {
        let rows = self.fold.training.len();
        let batch_size = (rows / 16).clamp(16, 128);
        let lr = LR;
        let mut opt = optim::AdamW::new(self.net.parameters(), lr)?.weight_decay(WEIGHT_DECAY);
        if let Some(rates) = given {
            return self.run(&mut opt, batch_size, rates, |_| Ok(false)).map(|()| rates.into());
        }
        let patience = PATIENCE.div_ceil(rows.div_ceil(batch_size)).max(2);
        let mut note = |stopping: &mut Stopping, loss| {
            let held_out = stopping.note(&self.net, loss)?;
            report(stopping.history.training.len(), held_out);
            Result::<_>::Ok(stopping.epochs_without_gain >= patience.max(stopping.best_epoch / 3))
        };
        let mut rates = vec![lr; (ROWS_SEEN / rows).clamp(6, 200)];
        self.run(&mut opt, batch_size, &rates, |loss| note(stopping, loss))?;
        let (steady, best) = (stopping.history.training.len(), stopping.best_epoch);
        stopping.restore(&self.net)?;
        let cool: Vec<_> = cooling(lr, (best * 2 / 3).max(2)).collect();
        self.run(&mut opt, batch_size, &cool, |loss| note(stopping, loss).map(|_| false))?;
        rates.truncate(best);
        rates.extend(&cool[..stopping.best_epoch.saturating_sub(steady)]);
        stopping.restore(&self.net).map(|()| rates)
    }

    /// Ridge or logistic regression. The penalty keeps it from overfitting, so it runs to the end.
    fn linear(&self, penalty: f64) -> Result<()> {
        let (rows, layer) = (self.fold.training.len(), &self.net.layers()[0]);
        let batch_size = rows.div_ceil(rows.div_ceil(256).max(2));
        // Adam moves every weight at one pace, so a row with many inputs needs a slower one.
        let columns = self.data.encoders.len() as f64;
        let top = (0.2 / columns.sqrt()).min(0.1);
        let rates: Vec<_> =
            cooling(top, (LINEAR_STEPS / rows.div_ceil(batch_size)).max(5)).collect();
        let weights =
            optim::Adam::new([layer.weight.clone()], top)?.weight_decay(2. * penalty / rows as f64);
        let mut opt = weights.group(optim::Adam::new(layer.bias.clone(), top)?)?;
        self.run(&mut opt, batch_size, &rates, |_| Ok(false))
    }

    /// An averaged perceptron, stored as a network with no hidden layer.
    fn perceptron(
        &self,
        stopping: &mut Stopping,
        epochs: Option<usize>,
        report: Report,
    ) -> Result<Vec<f64>> {
        let classes: Vec<_> = (0..self.data.outputs.count() as i64).collect();
        let model = Averaged::new(Multiclass::new(self.x.dim(1)?, &classes)?)?;
        let one_epoch =
            tealight_perceptron::Training { epochs: 1, shuffle: true, ..Default::default() };
        for epoch in 1..=epochs.unwrap_or(500) {
            let mistakes = model.fit(&self.x, &self.y, &one_epoch)?.mistakes;
            let weights =
                [("0.weight", model.mean.weights.t()?), ("0.bias", model.mean.bias.detach())];
            self.net.load_state_dict(&StateDict::from(
                weights.map(|(key, tensor)| (key.to_owned(), tensor)),
            ))?;
            if epochs.is_none() {
                report(
                    epoch,
                    stopping.note(&self.net, mistakes as f32 / self.fold.training.len() as f32)?,
                );
                if stopping.epochs_without_gain >= 20 || epoch == 500 {
                    stopping.restore(&self.net)?;
                    break;
                }
            }
        }
        Ok(vec![1.; stopping.best_epoch])
    }
}
