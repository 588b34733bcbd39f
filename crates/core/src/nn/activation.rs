use crate::internal::{check, fits_kernels};
use crate::{Forward, Module, Result, Tensor, fused};
use tealight_kernels::Activation as Kernel;

/// An activation function as a value, which is also a layer.
#[derive(Clone, Copy, Debug, PartialEq, Module)]
#[non_exhaustive]
pub enum Activation {
    /// max(x, 0)
    Relu,
    /// x, or this slope times x below zero. PyTorch's default is 0.01.
    LeakyRelu(f64),
    /// x, or this α times eˣ - 1 below zero. PyTorch's default is 1.
    Elu(f64),
    /// tanh x
    Tanh,
    /// σ(x) = 1 / (1 + e⁻ˣ)
    Sigmoid,
    /// x σ(x)
    Silu,
    /// x Φ(x), with the normal distribution's own Φ and not the tanh approximation.
    Gelu,
    /// ln(1 + eˣ)
    Softplus,
}

impl Activation {
    #[doc(hidden)]
    pub fn kernel(self) -> Kernel {
        match self {
            Self::Relu => Kernel::Relu,
            Self::LeakyRelu(slope) => Kernel::LeakyRelu(slope as f32),
            Self::Elu(alpha) => Kernel::Elu(alpha as f32),
            Self::Tanh => Kernel::Tanh,
            Self::Sigmoid => Kernel::Sigmoid,
            Self::Silu => Kernel::Silu,
            Self::Gelu => Kernel::Gelu,
            Self::Softplus => Kernel::Softplus,
        }
    }

    /// On plain Candle operations. Candle's `relu` and `abs` are avoided, since their slope at zero
    /// and their treatment of NaN are not PyTorch's, and no exponent is positive, so none overflows.
    fn plain(self, x: &Tensor) -> Result<Tensor> {
        let zero = x.zeros_like()?;
        let (negative, positive) = (x.lt(&zero)?, x.gt(&zero)?);
        let decay = || negative.where_cond(x, &x.neg()?)?.exp();
        match self {
            Self::Relu => x.le(&zero)?.where_cond(&zero, x),
            Self::LeakyRelu(slope) => positive.where_cond(x, &(x * slope)?),
            Self::Elu(alpha) => positive
                .where_cond(x, &positive.where_cond(&zero, x)?.exp()?.affine(alpha, -alpha)?),
            Self::Tanh => x.tanh(),
            Self::Sigmoid => negative.where_cond(&decay()?, &x.ones_like()?)? / (decay()? + 1.)?,
            Self::Silu => x * Self::Sigmoid.plain(x)?,
            Self::Gelu => x * (x / std::f64::consts::SQRT_2)?.erf()?.affine(0.5, 0.5)?,
            Self::Softplus => negative.where_cond(&zero, x)? + ln_1p(&decay()?)?,
        }
    }
}

/// ln(1 + u) for u ≥ 0, by its series where adding 1 would lose u's digits.
fn ln_1p(u: &Tensor) -> Result<Tensor> {
    u.lt(1e-4)?.where_cond(&(u * u.affine(-0.5, 1.)?)?, &(u + 1.)?.log()?)
}

impl Forward for Activation {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        check::floating("an activation", x)?;
        if fits_kernels(x) { fused::activate(x, self.kernel()) } else { self.plain(x) }
    }
}
