use super::{functional as F, pointwise_loss};
use crate::internal::{KernelLoss, check, ensure, error, fits_kernels, in_f32};
use crate::{DType, Module, Result, Tensor};

/// A loss function as a value.
///
/// ```
/// # use tealight_core::{Device, Tensor, nn::{Loss, Reduction}, randn};
/// let criterion = Loss::CrossEntropy.with().label_smoothing(0.1).reduction(Reduction::None);
/// let labels = Tensor::new(&[0u32, 2], &Device::Cpu)?;
/// assert_eq!(criterion.forward(&randn((2, 3))?, &labels)?.dims(), [2]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Module)]
#[non_exhaustive]
pub enum Loss {
    /// See [`F::cross_entropy`].
    CrossEntropy,
    /// See [`F::nll_loss`].
    Nll,
    /// See [`F::binary_cross_entropy_with_logits`].
    BceWithLogits,
    /// See [`F::mse_loss`].
    Mse,
    /// See [`F::l1_loss`].
    L1,
    /// See [`F::huber_loss`].
    Huber,
    /// See [`F::binary_cross_entropy`].
    Bce,
    /// See [`F::smooth_l1_loss`].
    SmoothL1,
    /// See [`F::kl_div`].
    KlDiv,
}

/// How the losses of a batch become one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// Their mean, weighted by the class weights if there are any.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// They stay apart.
    None,
    /// Their sum, divided by the number of rows. For [`Loss::KlDiv`] it is a row's mean divergence.
    BatchMean,
}

impl Reduction {
    pub(super) fn of(self, losses: &Tensor) -> Result<Tensor> {
        match self {
            Self::Mean => losses.mean_all(),
            Self::Sum => losses.sum_all(),
            Self::None => Ok(losses.clone()),
            Self::BatchMean => {
                losses.sum_all()? / losses.dims().first().map_or(1., |&rows| rows as f64)
            }
        }
    }
}

impl Loss {
    /// The mean loss of `input` against `target`.
    #[track_caller]
    pub fn forward(self, input: &Tensor, target: &Tensor) -> Result<Tensor> {
        // Any other labels may be probabilities, have more dimensions, or be meant to be ignored.
        let is_simple =
            self != Self::CrossEntropy || (input.rank() == 2 && target.dtype() == DType::U32);
        match KernelLoss::new(self) {
            Some(kernel) if is_simple && fits_kernels(input) && !target.requires_grad() => {
                kernel.apply(input, target)
            }
            _ => self.with().forward(input, target),
        }
    }

    /// This loss with PyTorch's default options, ready to have some of them changed.
    pub fn with(self) -> Criterion {
        Criterion {
            loss: self,
            reduction: Reduction::Mean,
            weight: None,
            label_smoothing: None,
            ignore_index: None,
            pos_weight: None,
            delta: None,
            beta: None,
            log_target: false,
        }
    }
}

/// A [`Loss`] with options. An option that the loss does not have is an error in `forward`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Criterion {
    pub(super) loss: Loss,
    pub(super) reduction: Reduction,
    pub(super) weight: Option<Tensor>,
    pub(super) label_smoothing: Option<f64>,
    pub(super) ignore_index: Option<i64>,
    pos_weight: Option<Tensor>,
    delta: Option<f64>,
    beta: Option<f64>,
    log_target: bool,
}

impl Criterion {
    /// For any loss.
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction, ..self }
    }

    /// For cross-entropy and NLL: a weight for each class. For binary cross-entropy: a factor on each
    /// element's loss, in any shape that broadcasts to the input's.
    pub fn weight(self, weight: Tensor) -> Self {
        Self { weight: Some(weight), ..self }
    }

    /// For cross-entropy: the share of each label that is spread over all classes.
    pub fn label_smoothing(self, share: f64) -> Self {
        Self { label_smoothing: Some(share), ..self }
    }

    /// For cross-entropy and NLL: rows with this label have no loss, and do not count in the mean.
    /// The default is -100.
    pub fn ignore_index(self, label: i64) -> Self {
        Self { ignore_index: Some(label), ..self }
    }

    /// For BCE with logits: the weight of positive targets, one for all or one for each column.
    pub fn pos_weight(self, weight: Tensor) -> Self {
        Self { pos_weight: Some(weight), ..self }
    }

    /// For Huber: the error at which the square turns into a line. The default is 1.
    pub fn delta(self, delta: f64) -> Self {
        Self { delta: Some(delta), ..self }
    }

    /// For smooth L1: the error at which the square turns into a line. The default is 1.
    pub fn beta(self, beta: f64) -> Self {
        Self { beta: Some(beta), ..self }
    }

    /// For KL divergence: the target, like the input, holds logarithms.
    pub fn log_target(self, log_target: bool) -> Self {
        Self { log_target, ..self }
    }

    /// The loss of `input` against `target`.
    #[track_caller]
    pub fn forward(&self, input: &Tensor, target: &Tensor) -> Result<Tensor> {
        self.compute(input, target, false)
    }

    /// If `plain`, it is composed of tensor operations, and takes no loss's kernel.
    #[track_caller]
    pub(super) fn compute(&self, input: &Tensor, target: &Tensor, plain: bool) -> Result<Tensor> {
        check::floating("a loss", input)?;
        let on_classes = matches!(self.loss, Loss::CrossEntropy | Loss::Nll);
        let is_binary = matches!(self.loss, Loss::Bce | Loss::BceWithLogits);
        for (option, given, applies) in [
            ("weight", self.weight.is_some(), on_classes || is_binary),
            ("label_smoothing", self.label_smoothing.is_some(), self.loss == Loss::CrossEntropy),
            ("ignore_index", self.ignore_index.is_some(), on_classes),
            ("pos_weight", self.pos_weight.is_some(), self.loss == Loss::BceWithLogits),
            ("delta", self.delta.is_some(), self.loss == Loss::Huber),
            ("beta", self.beta.is_some(), self.loss == Loss::SmoothL1),
            ("log_target", self.log_target, self.loss == Loss::KlDiv),
        ] {
            ensure!(applies || !given, "{:?} has no option {option}; leave it out", self.loss);
        }
        let options = [("the weight", &self.weight), ("pos_weight", &self.pos_weight)];
        let options = options.into_iter().filter_map(|(name, it)| Some((name, it.as_ref()?)));
        for other in options.chain((!on_classes).then_some(("the target", target))) {
            check::alike(("the input", input), other)?;
        }
        in_f32(input, |input| match on_classes {
            true => self.on_classes(input, target, plain),
            false => {
                let losses = self.on_targets(input, &target.to_dtype(input.dtype())?)?;
                self.reduction.of(&weighted(losses, "the weight", self.weight.as_ref())?)
            }
        })
    }

    /// Each element's loss.
    fn on_targets(&self, z: &Tensor, y: &Tensor) -> Result<Tensor> {
        check::same_shape(z.dims(), y.dims())?;
        let error = (z - y)?;
        match self.loss {
            Loss::BceWithLogits => {
                let positive = (y * F::softplus(&z.neg()?)?)?;
                let positive = weighted(positive, "pos_weight", self.pos_weight.as_ref())?;
                positive + (y.affine(-1., 1.)? * F::softplus(z)?)?
            }
            Loss::Huber => {
                let (delta, size) = (self.delta.unwrap_or(1.), error.abs()?);
                ensure!(
                    delta.is_finite() && delta > 0.,
                    "delta is {delta}; it must be finite and positive"
                );
                size.lt(delta)?
                    .where_cond(&(error.sqr()? * 0.5)?, &size.affine(delta, -0.5 * delta * delta)?)
            }
            Loss::Bce => pointwise_loss::binary_cross_entropy(z, y),
            Loss::SmoothL1 => pointwise_loss::smooth_l1(&error, self.beta.unwrap_or(1.)),
            Loss::KlDiv => pointwise_loss::kl_div(z, y, self.log_target),
            Loss::L1 => error.abs(),
            _ => error.sqr(),
        }
    }
}

fn weighted(losses: Tensor, name: &str, weight: Option<&Tensor>) -> Result<Tensor> {
    let Some(weight) = weight else { return Ok(losses) };
    let (given, shape) = (weight.dims(), losses.dims());
    let weight = weight.broadcast_as(shape).map_err(|_| {
        error!("{name} has shape {given:?}, which does not fit an input of shape {shape:?}")
    })?;
    &losses * weight.to_dtype(losses.dtype())?
}
