use super::{check_each, common_shape};
use crate::internal::check;
use crate::{Result, Tensor, no_grad};

/// An even spread from `low` up to `high`, for each element of a tensor.
///
/// ```
/// # use tealight_core::{Device, Tensor, distributions::Uniform};
/// let (low, high) = (Tensor::new(1f32, &Device::Cpu)?, Tensor::new(&[2f32, 5.], &Device::Cpu)?);
/// let spread = Uniform::new(&low, &high)?;
/// assert_eq!(spread.log_prob(&spread.sample()?)?.exp()?.to_vec1::<f32>()?, [1., 0.25]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Uniform {
    low: Tensor,
    high: Tensor,
}

impl Uniform {
    /// The two broadcast to one shape.
    #[track_caller]
    pub fn new(low: &Tensor, high: &Tensor) -> Result<Self> {
        let (start, end) = ("Uniform's low", "Uniform's high");
        check::floating("Uniform", low)?;
        check::alike((start, low), (end, high))?;
        let shape = common_shape((start, low.dims()), (end, high.dims()))?;
        let spread = Self { low: low.broadcast_as(&shape)?, high: high.broadcast_as(&shape)? };
        let (width, rule) =
            (no_grad(|| spread.width())?, "both must be finite, and low below high");
        check_each("Uniform's high minus its low", &width, |it| it.is_finite() && it > 0., rule)?;
        Ok(spread)
    }

    #[track_caller]
    fn width(&self) -> Result<Tensor> {
        &self.high - &self.low
    }

    /// The means.
    #[track_caller]
    pub fn mean(&self) -> Result<Tensor> {
        (&self.low + &self.high)? / 2.
    }

    /// The standard deviations.
    #[track_caller]
    pub fn stddev(&self) -> Result<Tensor> {
        self.width()? / 12f64.sqrt()
    }

    /// A draw from each, off the tape.
    pub fn sample(&self) -> Result<Tensor> {
        no_grad(|| self.rsample())
    }

    /// `count` draws from each, along a new first dimension.
    pub fn sample_n(&self, count: usize) -> Result<Tensor> {
        let (low, high) = (self.low.broadcast_left(count)?, self.high.broadcast_left(count)?);
        Self { low, high }.sample()
    }

    /// A draw from each as `low + width × noise`, so that gradients reach both ends.
    #[track_caller]
    pub fn rsample(&self) -> Result<Tensor> {
        let draw = (&self.low + (self.width()? * self.low.rand_like(0., 1.)?)?)?;
        // Rounding can reach `high`, which has no density.
        draw.lt(&self.high)?.where_cond(&draw, &self.low)
    }

    /// The logarithm of the density at `value`, which broadcasts with the ends. It is minus infinity
    /// below `low`, and from `high` on.
    #[track_caller]
    pub fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        common_shape(("the value", value.dims()), ("Uniform", self.low.dims()))?;
        let inside = (value.broadcast_ge(&self.low)? * value.broadcast_lt(&self.high)?)?;
        inside.to_dtype(self.low.dtype())?.log()? - self.entropy()?
    }

    /// The entropy of each, in nats.
    #[track_caller]
    pub fn entropy(&self) -> Result<Tensor> {
        self.width()?.log()
    }
}
