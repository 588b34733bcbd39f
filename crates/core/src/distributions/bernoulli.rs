use super::{check_each, common_shape, log_safe};
use crate::internal::{check, in_f32};
use crate::nn::functional::logsigmoid;
use crate::{Result, Tensor};

/// A toss of a coin for each element of a tensor, which gives 1 or 0.
///
/// ```
/// # use tealight_core::{Device, Tensor, distributions::Bernoulli};
/// let coins = Bernoulli::from_probs(&Tensor::new(&[0f32, 1.], &Device::Cpu)?)?;
/// assert_eq!(coins.sample()?.to_vec1::<f32>()?, [0., 1.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bernoulli {
    probs: Tensor,
    logits: Tensor,
}

impl Bernoulli {
    /// From scores that have not been through a sigmoid.
    #[track_caller]
    pub fn from_logits(logits: &Tensor) -> Result<Self> {
        check::floating("Bernoulli", logits)?;
        check_each("Bernoulli's logit", logits, f64::is_finite, "it must be finite")?;
        Ok(Self { probs: logits.sigmoid()?, logits: logits.clone() })
    }

    /// From the probabilities of a 1.
    #[track_caller]
    pub fn from_probs(probs: &Tensor) -> Result<Self> {
        check::floating("Bernoulli", probs)?;
        let rule = "it must be from 0 to 1. For scores, use from_logits";
        check_each("Bernoulli's probability", probs, |p| (0.0..=1.0).contains(&p), rule)?;
        let logits = in_f32(probs, |p| log_safe(p).and_then(|p| p.log()? - p.neg()?.log1p()?))?;
        Ok(Self { probs: probs.clone(), logits })
    }

    /// The probabilities of a 1, which are also the means.
    pub fn probs(&self) -> &Tensor {
        &self.probs
    }

    /// The logarithms of the odds.
    pub fn logits(&self) -> &Tensor {
        &self.logits
    }

    /// A toss of each, in the dtype of the probabilities.
    pub fn sample(&self) -> Result<Tensor> {
        self.probs.detach().bernoulli()
    }

    /// `count` tosses of each, along a new first dimension.
    pub fn sample_n(&self, count: usize) -> Result<Tensor> {
        self.probs.detach().broadcast_left(count)?.bernoulli()
    }

    /// The logarithm of the probability of `value`, which holds 0 and 1 and broadcasts with the coins.
    #[track_caller]
    pub fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        common_shape(("the value", value.dims()), ("Bernoulli", self.probs.dims()))?;
        check_each("the value", value, |it| it == 0. || it == 1., "Bernoulli gives only 0 and 1")?;
        self.expected_log(&value.to_dtype(self.logits.dtype())?)
    }

    /// The entropy of each, in nats.
    #[track_caller]
    pub fn entropy(&self) -> Result<Tensor> {
        self.expected_log(&self.probs)?.neg()
    }

    /// The mean log-probability, if this `share` of the tosses is 1.
    #[track_caller]
    fn expected_log(&self, share: &Tensor) -> Result<Tensor> {
        let (one, zero) = (logsigmoid(&self.logits)?, logsigmoid(&self.logits.neg()?)?);
        share.broadcast_mul(&one)? + (1. - share)?.broadcast_mul(&zero)?
    }
}
