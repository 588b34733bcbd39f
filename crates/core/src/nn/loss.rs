#[cfg(doc)]
use super::functional as F;
use super::pointwise_loss;
use crate::internal::{Pointwise, check, ensure, error, in_f32};
use crate::{Module, Result, Tensor, autograd::Operation};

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
        self.with().forward(input, target)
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
            true => self.on_classes(input, target),
            false => self.on_targets(input, &target.to_dtype(input.dtype())?),
        })
    }

    /// The operation that gives this loss, if one does.
    fn pointwise(&self) -> Result<Option<Pointwise>> {
        Ok(Some(match self.loss {
            Loss::Mse => Pointwise::Mse,
            Loss::L1 => Pointwise::L1,
            Loss::BceWithLogits if self.pos_weight.is_none() => Pointwise::BceWithLogits,
            Loss::SmoothL1 if self.beta.is_none() => Pointwise::Huber(1.),
            Loss::Huber => {
                let delta = self.delta.unwrap_or(1.);
                ensure!(
                    delta.is_finite() && delta > 0.,
                    "delta is {delta}; it must be finite and positive"
                );
                Pointwise::Huber(delta)
            }
            _ => return Ok(None),
        }))
    }

    #[track_caller]
    fn on_targets(&self, z: &Tensor, y: &Tensor) -> Result<Tensor> {
        check::same_shape(z.dims(), y.dims())?;
        let losses = match (self.pointwise()?, self.loss) {
            (Some(loss), _) if self.reduction == Reduction::Mean && self.weight.is_none() => {
                return loss.call(&[z, y]);
            }
            (Some(loss), _) => loss.each(z, y),
            (None, Loss::BceWithLogits) => {
                let against = |target: Tensor| Pointwise::BceWithLogits.each(z, &target);
                let positive = (y * against(y.ones_like()?))?;
                let positive = weighted(positive, "pos_weight", self.pos_weight.as_ref())?;
                positive + (1. - y)? * against(y.zeros_like()?)
            }
            (None, Loss::Bce) => pointwise_loss::binary_cross_entropy(z, y),
            (None, Loss::KlDiv) => pointwise_loss::kl_div(z, y, self.log_target),
            (None, _) => pointwise_loss::smooth_l1(&(z - y)?, self.beta.unwrap_or(1.)),
        };
        self.reduction.of(&weighted(losses?, "the weight", self.weight.as_ref())?)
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
