//! Activation functions.

use crate::internal::as_layer;
use crate::{Forward, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};
use tealight_kernels::Activation;

/// ReLU, tanh and σ are primitives, whose slopes follow from their outputs. The others are composed.
pub struct Activate(pub Activation);

impl Operation for Activate {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let x = x[0];
        Ok(match self.0 {
            Activation::Relu => x.masked_fill(&x.le(0.)?, 0.)?,
            Activation::Tanh => x.data.tanh()?.into(),
            Activation::Sigmoid => (x.neg()?.exp()? + 1.)?.recip()?,
            Activation::LeakyRelu(slope) => x.gt(0.)?.where_cond(x, &(x * slope)?)?,
            // The branch that is not taken must not overflow, since zero times infinity is NaN.
            Activation::Elu(alpha) => {
                let curve = x.masked_fill(&x.gt(0.)?, 0.)?.exp()?.affine(alpha, -alpha)?;
                x.lt(0.)?.where_cond(&curve, &x.apply(&Activation::LeakyRelu(alpha))?)?
            }
            Activation::Softplus => {
                let large = x.gt(20.)?;
                large.where_cond(x, &x.masked_fill(&large, 0.)?.exp()?.log1p()?)?
            }
            Activation::Silu => (x * x.sigmoid())?,
            Activation::Gelu => (x * (x * FRAC_1_SQRT_2)?.erf()?.affine(0.5, 0.5))?,
            other => crate::internal::bail!("{other:?} has no plain form"),
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, y) = (pass.grad(), || pass.output(0));
        match self.0 {
            Activation::Relu => pass.each(|_| grad.masked_fill(&y()?.le(0.)?, 0.)),
            Activation::Tanh => pass.each(|_| grad * (1. - y()?.sqr()?)),
            Activation::Sigmoid => pass.each(|_| grad * (y()? * (1. - y()?))),
            _ => crate::engine::replay(pass, &|x| self.forward(x)),
        }
    }

    fn keeps(&self) -> Keeps {
        if self.0.reads_output() { Keeps::Outputs } else { Keeps::Inputs }
    }
}

impl Forward for Activation {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || match (self, x.dtype().is_int()) {
            (Self::Relu, true) => x.maximum(0),
            (_, true) => Activate(*self).call(&[&x.to_float()?]),
            (_, false) => Activate(*self).call(&[x]),
        })
    }
}

impl Tensor {
    /// max(x, 0), with a slope of 0 at 0.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// assert_eq!(Tensor::new(&[-1f32, 2.], &Device::Cpu)?.relu()?.to_vec1::<f32>()?, [0., 2.]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn relu(&self) -> Result<Self> {
        self.apply(&Activation::Relu)
    }

    /// tanh x
    #[track_caller]
    pub fn tanh(&self) -> Result<Self> {
        self.apply(&Activation::Tanh)
    }

    /// σ(x) = 1 / (1 + e⁻ˣ)
    #[track_caller]
    pub fn sigmoid(&self) -> Result<Self> {
        self.apply(&Activation::Sigmoid)
    }

    /// x σ(x)
    #[track_caller]
    pub fn silu(&self) -> Result<Self> {
        self.apply(&Activation::Silu)
    }

    /// x, or `alpha` times eˣ - 1 below zero.
    #[track_caller]
    pub fn elu(&self, alpha: f64) -> Result<Self> {
        self.apply(&Activation::Elu(alpha))
    }

    /// x Φ(x), which is PyTorch's `gelu`.
    #[track_caller]
    pub fn gelu_erf(&self) -> Result<Self> {
        self.apply(&Activation::Gelu)
    }

    /// The tanh approximation to [`gelu_erf`](Self::gelu_erf), as in GPT-2.
    #[track_caller]
    pub fn gelu_tanh(&self) -> Result<Self> {
        // (1 + tanh u) / 2 is σ(2u).
        let scale = SQRT_2 * FRAC_2_SQRT_PI;
        super::convert::in_f32(&self.to_float()?, |x| {
            x * (x * x.sqr()?.affine(0.044715 * scale, scale))?.sigmoid()
        })
    }
}
