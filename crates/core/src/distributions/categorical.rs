use super::{check_each, common_shape, log_safe};
use crate::internal::{check, ensure};
use crate::{D, Result, Tensor};

/// A choice among the classes along the last dimension, for each position in the others.
///
/// ```
/// # use tealight_core::{Device, Tensor, distributions::Categorical};
/// let weights = Tensor::new(&[[0f32, 3., 0.], [0., 0., 1.]], &Device::Cpu)?;
/// assert_eq!(Categorical::from_probs(&weights)?.sample()?.to_vec1::<u32>()?, [1, 2]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Categorical {
    probs: Tensor,
    logits: Tensor,
}

impl Categorical {
    /// From scores that have not been through a softmax. A class at minus infinity is never drawn.
    #[track_caller]
    pub fn from_logits(logits: &Tensor) -> Result<Self> {
        check_classes(logits)?;
        let rule = "logits must be finite, or minus infinity to rule a class out";
        check_each("Categorical's logit", logits, |logit| logit < f64::INFINITY, rule)?;
        let best = logits.detach().max(D::Minus1)?;
        check_each("a row's highest logit", &best, f64::is_finite, "leave a class to draw")?;
        let logits = logits.log_softmax(D::Minus1)?;
        Ok(Self { probs: logits.exp()?, logits })
    }

    /// From weights, which are divided by their sum.
    #[track_caller]
    pub fn from_probs(probs: &Tensor) -> Result<Self> {
        check_classes(probs)?;
        let rule = "it must be finite and not negative. For scores, use from_logits";
        check_each("Categorical's probability", probs, |p| p.is_finite() && p >= 0., rule)?;
        let sums = probs.sum_keepdim(D::Minus1)?;
        let positive = |sum: f64| sum.is_finite() && sum > 0.;
        check_each("a row's total probability", &sums, positive, "it must be finite and positive")?;
        let probs = probs.broadcast_div(&sums)?;
        Ok(Self { logits: log_safe(&probs)?.log()?, probs })
    }

    /// Each class's probability.
    pub fn probs(&self) -> &Tensor {
        &self.probs
    }

    /// The logarithms of [`probs`](Self::probs).
    pub fn logits(&self) -> &Tensor {
        &self.logits
    }

    /// A class (`u32`) for each position.
    pub fn sample(&self) -> Result<Tensor> {
        self.sample_n(1)?.squeeze(0)
    }

    /// `count` classes for each position, along a new first dimension.
    pub fn sample_n(&self, count: usize) -> Result<Tensor> {
        let draws = self.probs.multinomial(count, true)?;
        let last = draws.rank() - 1;
        draws.permute(Vec::from_iter([last].into_iter().chain(0..last)))?.contiguous()
    }

    /// The logarithm of the probability of each of `classes`, which are integers and broadcast with
    /// the positions.
    #[track_caller]
    pub fn log_prob(&self, classes: &Tensor) -> Result<Tensor> {
        let (count, last) = (self.logits.dim(D::Minus1)?, self.logits.rank() - 1);
        let positions = ("Categorical, without its classes,", &self.logits.dims()[..last]);
        let shape = common_shape(("the value", classes.dims()), positions)?;
        let mut checked = Vec::new();
        check::indices("class", classes, count, &mut checked)?;
        let classes = Tensor::from_vec(checked, classes.shape(), self.logits.device())?;
        let classes = classes.broadcast_as(&shape)?.unsqueeze(shape.rank())?;
        let logits = self.logits.broadcast_as([shape.dims(), &[count]].concat())?;
        logits.gather(&classes, D::Minus1)?.squeeze(D::Minus1)
    }

    /// The entropy at each position, in nats.
    #[track_caller]
    pub fn entropy(&self) -> Result<Tensor> {
        let ruled_out = self.logits.eq(f64::NEG_INFINITY)?;
        (self.logits.masked_fill(&ruled_out, 0.)? * &self.probs)?.sum(D::Minus1)?.neg()
    }
}

fn check_classes(scores: &Tensor) -> Result<()> {
    check::floating("Categorical", scores)?;
    ensure!(
        scores.dims().last().is_some_and(|&classes| classes > 0),
        "Categorical got the shape {:?}; put at least one class along the last dimension",
        scores.dims()
    );
    Ok(())
}
