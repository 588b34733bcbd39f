//! A classifier's weights as plain slices, which is how the learning rule sees them.

use crate::Perceptron;
use tealight_core::internal::{Floats, bail, check, contiguous_f32, ensure, fits_kernels};
use tealight_core::{Forward, Module, Parameter, Result, Tensor};
use tealight_kernels::{add_scaled, dot};

/// [`Perceptron`] or [`Multiclass`](crate::Multiclass): what [`Pocket`](crate::Pocket) and
/// [`Averaged`](crate::Averaged) can be made of. It cannot be implemented elsewhere.
pub trait Classifier: Sealed + Module + Forward + Clone {}

impl<C: Sealed + Module + Forward + Clone> Classifier for C {}

pub trait Sealed: Sized {
    /// `[inputs, units]` and `[units]`.
    fn weights_and_bias(&self) -> [&Parameter; 2];

    /// The label of each class.
    fn labels(&self) -> Result<Vec<f64>>;

    /// The same classifier with other parameters.
    fn with_parameters(&self, weights: Parameter, bias: Parameter) -> Self;

    /// A copy that shares no weights.
    fn twin(&self) -> Result<Self> {
        let [weights, bias] = self.weights_and_bias().map(|p| Parameter::new(p.detach()));
        Ok(self.with_parameters(weights?, bias?))
    }
}

impl Sealed for Perceptron {
    fn weights_and_bias(&self) -> [&Parameter; 2] {
        [&self.weights, &self.bias]
    }

    fn labels(&self) -> Result<Vec<f64>> {
        Ok(vec![self.off, 1.])
    }

    fn with_parameters(&self, weights: Parameter, bias: Parameter) -> Self {
        Self { weights, bias, off: self.off }
    }
}

/// One plane that parts classes 0 and 1, or one for each class, of which the highest wins.
#[derive(Clone)]
pub(crate) struct Planes {
    pub inputs: usize,
    /// One plane's after another's.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Planes {
    pub fn of(model: &impl Sealed) -> Result<Self> {
        let [weights, bias] = model.weights_and_bias();
        Self::new(weights, bias)
    }

    fn new(weights: &Tensor, bias: &Tensor) -> Result<Self> {
        let numbers = |tensor: &Tensor| contiguous_f32(tensor)?.flatten_all()?.to_vec1();
        let inputs = inputs(weights, bias)?;
        Ok(Self { inputs, weights: numbers(&weights.t()?)?, biases: numbers(bias)? })
    }

    /// Writes these numbers to `model`, which has the same shape.
    pub fn store(&self, model: &impl Sealed) -> Result<()> {
        let [weights, bias] = model.weights_and_bias();
        let shape = (self.biases.len(), self.inputs);
        let new = Tensor::from_slice(&self.weights, shape, weights.device())?.t()?;
        weights.set(&new.to_dtype(weights.dtype())?)?;
        bias.set(&Tensor::new(&*self.biases, bias.device())?.to_dtype(bias.dtype())?)
    }

    /// `z = w · x + b`
    #[inline]
    fn score(&self, plane: usize, x: &[f32]) -> f32 {
        dot(&self.weights[plane * self.inputs..][..self.inputs], x) + self.biases[plane]
    }

    /// The class of `x`, unless a score is not finite.
    #[inline]
    pub fn classify(&self, x: &[f32]) -> Option<usize> {
        let finite = |plane| Some(self.score(plane, x)).filter(|z| z.is_finite());
        let mut best = (0, finite(0)?);
        if self.biases.len() == 1 {
            return Some(usize::from(best.1 >= 0.));
        }
        for class in 1..self.biases.len() {
            let z = finite(class)?;
            best = if z > best.1 { (class, z) } else { best };
        }
        Some(best.0)
    }

    /// Moves `step` times `x` towards the `right` class and away from the `guess`.
    #[inline]
    pub fn correct(&mut self, x: &[f32], right: usize, guess: usize, step: f32) {
        if self.biases.len() == 1 {
            self.nudge(0, step * (right as f32 - guess as f32), x);
        } else {
            self.nudge(right, step, x);
            self.nudge(guess, -step, x);
        }
    }

    #[inline]
    fn nudge(&mut self, plane: usize, step: f32, x: &[f32]) {
        add_scaled(&mut self.weights[plane * self.inputs..][..self.inputs], step, x);
        self.biases[plane] += step;
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f32> {
        self.weights.iter_mut().chain(&mut self.biases)
    }
}

/// The fields are public, so they may have been replaced by tensors that do not fit each other.
fn inputs(weights: &Tensor, bias: &Tensor) -> Result<usize> {
    match (weights.dims(), bias.dims()) {
        (&[inputs @ (1..), units @ (1..)], &[biases]) if units == biases => Ok(inputs),
        (w, b) => {
            bail!("weights {w:?} and bias {b:?} do not fit; they must be [inputs, n] and [n]")
        }
    }
}

/// `x W + b`, off the tape. It adds in the order that the learning rule does, so that a sample on
/// the very edge falls on the same side for both.
pub(crate) fn scores(x: &Tensor, weights: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let (inputs, dims) = (inputs(weights, bias)?, x.dims());
    check::input("the perceptron", x, inputs, weights)?;
    ensure!(dims.len() == 2, "a batch has shape [rows, {inputs}], but x has shape {dims:?}");
    // An export follows tensor operations, and may not look at the numbers.
    let is_traced = tealight_core::internal::trace::is_on();
    if !is_traced {
        check::finite_tensor("x", x)?;
    }
    if is_traced || !fits_kernels(x) {
        return Ok(x.matmul(weights)?.broadcast_add(bias)?.detach());
    }
    let (planes, x) = (&Planes::new(weights, bias)?, contiguous_f32(x)?);
    let (rows, units) = (Floats::of(&x)?, planes.biases.len());
    let z = rows.chunks(inputs).flat_map(|x| (0..units).map(|plane| planes.score(plane, x)));
    Tensor::from_vec(z.collect(), (dims[0], units), x.device())
}
