//! Training any model with one call.

mod checks;
mod classes;
mod epochs;
mod evaluate;
mod pairs;
mod settings;
mod step;

pub use checks::check_data;
pub use evaluate::{accuracy, predict};
pub use pairs::Pairs;
pub use settings::{Epoch, History, Training};
pub use step::diverged;

use crate::data::{Loader, Source};
use crate::internal::{as_one_call, check, ensure, error, numbers, with_rng};
use crate::module::{evaluating, saved_modes};
use crate::{Forward, Module, Result, Tensor, optim::Optimizer};
use epochs::{Validate, run_epochs};

/// Trains `net` on shuffled minibatches, and returns each epoch's mean loss. With the same seed it
/// gives the weights of the loop that you would write over a shuffled [`Loader`].
///
/// The data is checked before the first step. Each epoch runs in training mode, except for parts of
/// `net` that you have set to evaluate while the rest trains. Afterwards the modes are as they were.
/// A step that fails, or whose loss or gradient is not finite, is an error and changes nothing.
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
    loader: &mut Loader<impl Source<Batch = (Tensor, Tensor)> + ?Sized>,
    opt: &mut dyn Optimizer,
    training: &Training,
    mut on_epoch: impl FnMut(&mut Epoch) -> Result<()>,
) -> Result<Vec<f32>> {
    let (modes, pairs) = (saved_modes(net), Pairs::new(net, training));
    let step = |(x, y): &(Tensor, Tensor), opt: &mut dyn Optimizer| {
        modes.train();
        pairs.step(x, y, opt)
    };
    as_one_call(|| pairs.run(loader, opt, step, &mut on_epoch))
}

/// [`fit_loader`] for batches of any type, and a `loss` of your own that gives a batch's mean.
///
/// After each epoch, `loss` is also taken over all of `validation`, in evaluation mode and off the tape.
/// `net` holds everything that trains; a pair of modules is a module too.
///
/// ```
/// # use tealight_core::{Forward, Module, Training, data::Loader, fit_with, nn, optim, randn};
/// # use tealight_core::nn::functional as F;
/// # tealight_core::manual_seed(0);
/// let (net, a, b) = (nn::Linear::new(4, 2)?, randn((30, 4))?, randn((30, 4))?);
/// let mut loader = Loader::new(&a, &b, 10)?.shuffle();
/// let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
/// let losses = fit_with(
///     &net,
///     &mut loader,
///     None,
///     &mut opt,
///     &Training::default(),
///     |(a, b)| F::mse_loss(&net.forward(a)?, &net.forward(b)?),
///     |_| Ok(()),
/// )?;
/// assert!(losses[9] < losses[0]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn fit_with<S: Source + ?Sized>(
    net: &impl Module,
    loader: &mut Loader<S>,
    validation: Option<&mut Loader<dyn Source<Batch = S::Batch> + '_>>,
    opt: &mut dyn Optimizer,
    training: &Training,
    loss: impl FnMut(&S::Batch) -> Result<Tensor>,
    mut on_epoch: impl FnMut(&mut Epoch) -> Result<()>,
) -> Result<Vec<f32>> {
    ensure!(
        training.validation.is_none(),
        "fit_with does not read Training::validation; give it a second loader instead"
    );
    let (modes, loss) = (saved_modes(net), &std::cell::RefCell::new(loss));
    let loss = |batch: &S::Batch| loss.borrow_mut()(batch);
    let mut step = |batch: &S::Batch, opt: &mut dyn Optimizer| {
        modes.train();
        step::step(net, opt, training.clip_norm, || loss(batch), || Ok(()))
    };
    let mut validate = validation.map(|held| {
        move || {
            let mean = evaluating(net, || mean_loss(held, loss));
            mean.map_err(|cause| error!("in the validation data, {cause}"))
        }
    });
    let validate: Validate = validate.as_mut().map(|it| it as _);
    as_one_call(|| run_epochs(net, loader, opt, training, &mut step, validate, &mut on_epoch))
}

/// Over a whole epoch in the rows' own order, wherever the loader stands. Batches count by their rows.
fn mean_loss<S: Source + ?Sized>(
    loader: &mut Loader<S>,
    loss: impl Fn(&S::Batch) -> Result<Tensor>,
) -> Result<f32> {
    let (at, mut total, mut count) = (loader.order.at, 0., 0);
    for rows in (0..at.batches()).map(|batch| Vec::from_iter(at.places(batch))) {
        let loss = loss(&loader.source.read(&rows)?)?;
        step::check_is_one_number(&loss)?;
        (total, count) =
            (total + numbers::<f64>(&loss)?[0] * rows.len() as f64, count + rows.len());
    }
    Ok((total / count as f64) as f32)
}

impl Training {
    /// The batches that `fit` trains on.
    #[doc(hidden)]
    pub fn loader(&self, x: &Tensor, y: &Tensor) -> Result<Loader> {
        let loader = Loader::new(&x.detach(), &y.detach(), self.batch_size)?.shuffle();
        Ok(if self.drop_last { loader.drop_last() } else { loader })
    }
}
