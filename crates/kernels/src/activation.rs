//! Activation functions and their derivatives.

use crate::fresh::{Filled, Stretch};
use crate::isa::Isa;
use crate::tensor::{Packed, Strided, each};
use crate::threads::{EXPONENTIAL, NUMBER};
use crate::vector::{Vector, for_spans};

/// An activation function as a value, which is also a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// `f(z)`
pub fn of(function: Activation, z: Strided) -> Packed {
    each([z], function.cost(), &|[z], y| fill(function, z, y))
}

/// `grad f'(z)`. `read` is `y` if the function [reads its output](Activation::reads_output), or else `z`.
pub fn back_through(function: Activation, read: Strided, grad: Strided) -> Packed {
    each([read, grad], function.cost(), &|[read, grad], below| {
        dispatch!(simd => below.vectors(
            simd,
            #[inline(always)]
            |at| function.chain(at.load(read), at.load(grad)),
        ))
    })
}

/// [`of`] on slices.
pub fn forward(function: Activation, z: &[f32], y: &mut [f32]) {
    fill(function, z, y.into());
}

pub(crate) fn fill(function: Activation, z: &[f32], y: Stretch) -> Filled {
    assert_eq!(z.len(), y.len());
    dispatch!(simd => y.vectors(
        simd,
        #[inline(always)]
        |at| function.value(at.load(z)),
    ))
}

/// [`back_through`] on slices, in place.
pub fn backward(function: Activation, read: &[f32], grad: &mut [f32]) {
    assert_eq!(read.len(), grad.len());
    dispatch!(simd => for_spans!(simd, at in read.len() => {
        at.store(grad, function.chain(at.load(read), at.load(grad)))
    }))
}

impl Activation {
    /// PyTorch's name for the function.
    pub fn name(self) -> &'static str {
        match self {
            Self::Relu => "relu",
            Self::LeakyRelu(_) => "leaky_relu",
            Self::Elu(_) => "elu",
            Self::Tanh => "tanh",
            Self::Sigmoid => "sigmoid",
            Self::Silu => "silu",
            Self::Gelu => "gelu",
            Self::Softplus => "softplus",
        }
    }

    /// Whether the slope follows from the output, so that the input need not be kept.
    #[doc(hidden)]
    #[inline]
    pub fn reads_output(self) -> bool {
        matches!(self, Self::Relu | Self::Tanh | Self::Sigmoid)
    }

    fn cost(self) -> usize {
        if matches!(self, Self::Relu | Self::LeakyRelu(_)) { NUMBER } else { EXPONENTIAL }
    }

    #[inline(always)]
    fn value<S: Isa>(self, z: Vector<S>) -> Vector<S> {
        match self {
            Self::Relu => z.relu(),
            Self::LeakyRelu(slope) => z.if_not_positive(z * slope as f32, z),
            Self::Elu(alpha) => z.if_not_positive(z.exp_m1() * alpha as f32, z),
            Self::Tanh => z.tanh(),
            Self::Sigmoid => z.sigmoid(),
            Self::Silu => z * z.sigmoid(),
            Self::Gelu => z * z.normal_cdf_and_pdf().0,
            Self::Softplus => z.softplus(),
        }
    }

    #[inline(always)]
    fn chain<S: Isa>(self, read: Vector<S>, grad: Vector<S>) -> Vector<S> {
        let (y, z) = (read, read);
        let slope = match self {
            Self::Relu => return grad.where_positive(y),
            Self::Tanh => (-y).mul_add(y, 1.),
            Self::Sigmoid => y * (-y + 1.),
            Self::LeakyRelu(slope) => (-z).if_below(0., 1., slope as f32),
            Self::Elu(alpha) => z.if_not_positive(z.exp() * alpha as f32, 1.),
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
