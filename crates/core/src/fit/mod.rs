//! Training any model with one call.

mod checks;
mod epochs;
mod evaluate;
mod settings;

pub use checks::check_data;
pub use epochs::run_epochs;
pub use evaluate::{accuracy, predict};
pub use settings::{Epoch, History, Training};

use crate::internal::{as_one_call, check, ensure, numbers, with_rng};
use crate::module::{saved_modes, undo::Undo};
use crate::optim::{Optimizer, clip_grad_norm};
use crate::{Forward, Module, Result, Tensor, data::Loader};

/// Trains `net` on shuffled minibatches, and returns each epoch's mean loss. With the same seed it
/// gives the weights of the loop that you would write over a shuffled [`Loader`].
///
/// The data is checked before the first step. Each epoch runs in training mode, except for parts of
/// `net` that you have set to evaluate while the rest trains. Afterwards the modes are as they were.
///
/// ```
/// # use tealight_core::{History, Module, Training, accuracy, data::{self, toy}, fit, nn, optim};
/// # tealight_core::manual_seed(0);
/// let (x, y) = toy::moons(200, 0.05)?;
/// let data::Split { train, validation, .. } = data::split(&x, &y, 0.25)?;
/// let net = nn::Sequential::new()
///     .add(nn::Linear::new(2, 32)?)
///     .add(nn::Activation::Relu)
///     .add(nn::Linear::new(32, 1)?);
/// let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
/// let training = Training {
///     loss: nn::Loss::BceWithLogits,
///     epochs: 100,
///     validation: Some(validation.clone()),
///     patience: Some(20),
///     ..Default::default()
/// };
/// let mut history = History::default();
/// fit(&net, &train.0, &train.1, &mut opt, &training, |epoch| history.record(epoch))?;
/// assert!(accuracy(&net, &validation.0, &validation.1)? > 0.95);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn fit(
    net: &(impl Module + Forward),
    x: &Tensor,
    y: &Tensor,
    opt: &mut dyn Optimizer,
    training: &Training,
    mut on_epoch: impl FnMut(&mut Epoch) -> Result<()>,
) -> Result<Vec<f32>> {
    check::rows(x, y)?;
    // One row shows the outputs' shape. A model may draw random numbers even while it evaluates.
    let generator = with_rng(|rng| rng.clone());
    let outputs = predict(net, &x.narrow(0, 0, 1)?)?;
    with_rng(|rng| *rng = generator);
    check_data(x, y, outputs.dims().get(1..).unwrap_or_default(), training)?;
    fit_loader(net, &mut training.loader(x, y)?, opt, training, &mut on_epoch)
}

/// [`fit`] on the batches of your own loader, whose size and order count in place of `training`'s.
#[track_caller]
pub fn fit_loader(
    net: &(impl Module + Forward),
    loader: &mut Loader,
    opt: &mut dyn Optimizer,
    training: &Training,
    mut on_epoch: impl FnMut(&mut Epoch) -> Result<()>,
) -> Result<Vec<f32>> {
    let modes = saved_modes(net);
    let mut step = |x: &Tensor, y: &Tensor, opt: &mut dyn Optimizer| {
        modes.train();
        eager_step(net, (x, y), opt, training)
    };
    as_one_call(|| run_epochs(net, loader, opt, training, &mut step, &mut on_epoch))
}

/// One step on the tape, which gives the loss from before it. On an error no weight has changed.
pub fn eager_step(
    net: &(impl Module + Forward),
    (x, y): (&Tensor, &Tensor),
    opt: &mut dyn Optimizer,
    training: &Training,
) -> Result<f32> {
    let (loss, undo) = Undo::recording(|| training.loss.forward(&net.forward(x)?, y))?;
    let value = numbers::<f32>(&loss)?[0];
    if !value.is_finite() {
        check::finite_tensor("the batch", x)?;
        check::finite_tensor("the batch's y", y)?;
    }
    ensure!(
        value.is_finite(),
        "training diverged: the loss is {value}. The weights are as they were before this step; lower the learning rate, or scale the data"
    );
    ensure!(
        loss.requires_grad() || net.parameters().iter().any(|parameter| !parameter.is_frozen()),
        "every parameter of the model is frozen, so a step would learn nothing; call unfreeze() on what should train"
    );
    let mut grads = loss.backward()?;
    if let Some(most) = training.clip_norm {
        clip_grad_norm(&net.parameters(), &mut grads, most)?;
    }
    opt.step(&grads)?;
    undo.cancel();
    Ok(value)
}

impl Training {
    /// The batches that `fit` trains on.
    #[doc(hidden)]
    pub fn loader(&self, x: &Tensor, y: &Tensor) -> Result<Loader> {
        let loader = Loader::new(&x.detach(), &y.detach(), self.batch_size)?.shuffle();
        Ok(if self.drop_last { loader.drop_last() } else { loader })
    }
}
