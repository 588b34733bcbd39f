//! Activation functions and their derivatives.

use crate::isa::Isa;
use crate::vector::{Vector, for_spans};

/// A function of one number, as PyTorch defines it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// max(z, 0)
    Relu,
    /// z, or this slope times z below zero
    LeakyRelu(f32),
    /// z, or this α times eᶻ - 1 below zero
    Elu(f32),
    /// tanh z
    Tanh,
    /// σ(z) = 1 / (1 + e⁻ᶻ)
    Sigmoid,
    /// z σ(z)
    Silu,
    /// z Φ(z)
    Gelu,
    /// ln(1 + eᶻ)
    Softplus,
}

impl Activation {
    /// `y = f(z)`
    pub fn forward(self, z: &[f32], y: &mut [f32]) {
        assert_eq!(z.len(), y.len());
        dispatch!(simd => for_spans!(simd, at in z.len() => at.store(y, self.value(at.load(z)))))
    }

    /// `grad *= f'(z)`
    pub fn backward(self, z: &[f32], grad: &mut [f32]) {
        assert_eq!(z.len(), grad.len());
        dispatch!(simd => for_spans!(simd, at in z.len() => {
            at.store(grad, self.chain(at.load(z), at.load(grad)))
        }))
    }

    #[inline(always)]
    fn value<S: Isa>(self, z: Vector<S>) -> Vector<S> {
        match self {
            Self::Relu => z.relu(),
            Self::LeakyRelu(slope) => z.if_not_positive(z * slope, z),
            Self::Elu(alpha) => z.if_not_positive(z.exp_m1() * alpha, z),
            Self::Tanh => z.tanh(),
            Self::Sigmoid => z.sigmoid(),
            Self::Silu => z * z.sigmoid(),
            Self::Gelu => z * z.normal_cdf_and_pdf().0,
            Self::Softplus => z.softplus(),
        }
    }

    #[inline(always)]
    fn chain<S: Isa>(self, z: Vector<S>, grad: Vector<S>) -> Vector<S> {
        let slope = match self {
            Self::Relu => return grad.where_positive(z),
            Self::LeakyRelu(slope) => (-z).if_below(0., 1., slope),
            Self::Elu(alpha) => z.if_not_positive(z.exp() * alpha, 1.),
            Self::Tanh => (-z.tanh()).mul_add(z.tanh(), 1.),
            Self::Sigmoid => z.sigmoid() * (-z.sigmoid() + 1.),
            Self::Silu => z.sigmoid() * z.mul_add(-z.sigmoid() + 1., 1.),
            Self::Gelu => {
                let (cdf, pdf) = z.normal_cdf_and_pdf();
                z.mul_add(pdf, cdf)
            }
            Self::Softplus => z.sigmoid(),
        };
        (grad * slope).flushed()
    }
}
