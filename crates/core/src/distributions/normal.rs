use super::{check_each, common_shape};
use crate::internal::check;
use crate::{Result, Tensor, no_grad};

/// ln √(2π)
const LOG_ROOT_TAU: f64 = 0.918_938_533_204_672_7;

/// A normal distribution for each element of a tensor.
///
/// ```
/// # use tealight_core::{distributions::Normal, randn};
/// let (mean, log_deviation) = (randn((8, 2))?.with_grad()?, randn(2)?);
/// let code = Normal::new(&mean, &log_deviation.exp()?)?;
/// assert!(code.rsample()?.requires_grad());
/// assert_eq!(code.log_prob(&code.sample()?)?.dims(), [8, 2]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normal {
    loc: Tensor,
    scale: Tensor,
}

impl Normal {
    /// With the means `loc` and the standard deviations `scale`, which broadcast to one shape.
    #[track_caller]
    pub fn new(loc: &Tensor, scale: &Tensor) -> Result<Self> {
        let (mean, deviation) = ("Normal's mean", "Normal's standard deviation");
        check::floating("Normal", loc)?;
        check::alike((mean, loc), (deviation, scale))?;
        let shape = common_shape((mean, loc.dims()), (deviation, scale.dims()))?;
        check_each(mean, loc, f64::is_finite, "it must be finite")?;
        let rule = "it must be finite and positive, as exp or softplus would make it";
        check_each(deviation, scale, |scale| scale.is_finite() && scale > 0., rule)?;
        Ok(Self { loc: loc.broadcast_as(&shape)?, scale: scale.broadcast_as(&shape)? })
    }

    /// The means.
    pub fn mean(&self) -> &Tensor {
        &self.loc
    }

    /// The standard deviations.
    pub fn stddev(&self) -> &Tensor {
        &self.scale
    }

    /// A draw from each, off the tape.
    pub fn sample(&self) -> Result<Tensor> {
        no_grad(|| self.rsample())
    }

    /// `count` draws from each, along a new first dimension.
    pub fn sample_n(&self, count: usize) -> Result<Tensor> {
        let (loc, scale) = (self.loc.broadcast_left(count)?, self.scale.broadcast_left(count)?);
        Self { loc, scale }.sample()
    }

    /// A draw from each as `mean + deviation × noise`, so that gradients reach both.
    #[track_caller]
    pub fn rsample(&self) -> Result<Tensor> {
        &self.loc + &self.scale * self.loc.randn_like(0., 1.)?
    }

    /// The logarithm of the density at `value`, which broadcasts with the means.
    #[track_caller]
    pub fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        common_shape(("the value", value.dims()), ("Normal", self.loc.dims()))?;
        let z = value.broadcast_sub(&self.loc)?.broadcast_div(&self.scale)?;
        z.sqr()?.affine(-0.5, -LOG_ROOT_TAU)?.broadcast_sub(&self.scale.log()?)
    }

    /// The entropy of each, in nats.
    #[track_caller]
    pub fn entropy(&self) -> Result<Tensor> {
        self.scale.log()? + (0.5 + LOG_ROOT_TAU)
    }

    /// KL(self ‖ other) for each, in nats. The two broadcast.
    #[track_caller]
    pub fn kl_divergence(&self, other: &Self) -> Result<Tensor> {
        common_shape(("one Normal", self.loc.dims()), ("the other", other.loc.dims()))?;
        let ratio = self.scale.broadcast_div(&other.scale)?;
        let gap = self.loc.broadcast_sub(&other.loc)?.broadcast_div(&other.scale)?;
        (ratio.sqr()? + gap.sqr()?)?.affine(0.5, -0.5)? - ratio.log()?
    }
}
