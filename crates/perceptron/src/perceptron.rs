use crate::{Report, Training, planes, rule};
use tealight_core::internal::check;
use tealight_core::{DType, Device, Forward, Module, Parameter, Result, Tensor, randn};

/// Rosenblatt's perceptron: it fires where `x W + b ≥ 0`.
///
/// The step has no gradient, so it learns by [`fit`](Self::fit) and not by an optimizer.
///
/// ```
/// # use tealight_core::{Forward, data::toy};
/// # use tealight_perceptron::{Perceptron, Training};
/// let (x, and) = toy::gate(|a, b| a && b)?;
/// let perceptron = Perceptron::new(2)?;
/// assert!(perceptron.fit(&x, &and, &Training::default())?.converged);
/// assert_eq!(perceptron.forward(&x)?.to_vec2::<f32>()?, [[0.], [0.], [0.], [1.]]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, Module)]
pub struct Perceptron {
    /// `[input_dim, 1]`
    pub weights: Parameter,
    /// `[1]`
    pub bias: Parameter,
    /// The output where it does not fire.
    pub(crate) off: f64,
}

impl Perceptron {
    /// The weights start from N(0, 1) and the bias from zero.
    pub fn new(input_dim: usize) -> Result<Self> {
        check::layer_size("a Perceptron", &[input_dim, 1])?;
        Self::with_weights(randn((input_dim, 1))?)
    }

    /// Everything starts from zero, as in the convergence theorem.
    pub fn zeros(input_dim: usize) -> Result<Self> {
        check::layer_size("a Perceptron", &[input_dim, 1])?;
        Self::with_weights(Tensor::zeros((input_dim, 1), DType::F32, &Device::Cpu)?)
    }

    fn with_weights(weights: Tensor) -> Result<Self> {
        let bias = Parameter::new(Tensor::new(&[0f32], &Device::Cpu)?)?;
        Ok(Self { weights: Parameter::new(weights)?, bias, off: 0. })
    }

    /// Gives -1 in place of 0, and expects it in the labels.
    #[must_use]
    pub fn signed(self) -> Self {
        Self { off: -1., ..self }
    }

    /// Learns by Rosenblatt's rule, a sample at a time, until an epoch has no mistake:
    /// `w += lr (y - ŷ) x` and `b += lr (y - ŷ)`. The labels `y` are `[n]` or `[n, 1]`.
    pub fn fit(&self, x: &Tensor, y: &Tensor, training: &Training) -> Result<Report> {
        rule::fit(self, x, y, training, |_, _| {})
    }

    /// One pass over the next part of a stream, in its order and at a learning rate of 1.
    pub fn partial_fit(&self, x: &Tensor, y: &Tensor) -> Result<Report> {
        self.fit(x, y, &Training::one_pass())
    }
}

impl Forward for Perceptron {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let z = planes::scores(x, &self.weights, &self.bias)?;
        z.ge(0.)?.to_dtype(x.dtype())?.affine(1. - self.off, self.off)
    }
}
