use super::{Activation, functional as F, init};
use crate::internal::{Identity, as_layer, check, dense, note_output};
use crate::{Forward, Module, Parameter, Result, Tensor, Visitor};

/// A dense layer, `y = x Wᵀ + b`, over the last dimension of its input.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// let layer = nn::Linear::new(3, 2)?;
/// assert_eq!(layer.forward(&randn((5, 3))?)?.dims(), [5, 2]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Linear {
    /// `[outputs, inputs]`
    pub weight: Parameter,
    /// `[outputs]`
    pub bias: Option<Parameter>,
}

impl Linear {
    /// Weights and biases start uniform within ±1/√inputs.
    pub fn new(inputs: usize, outputs: usize) -> Result<Self> {
        let weight = Self::without_bias(inputs, outputs)?.weight;
        Ok(Self { weight, bias: Some(initial(&[outputs], inputs)?) })
    }

    /// PyTorch's `bias=False`.
    pub fn without_bias(inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self { weight: initial(&[outputs, inputs], inputs)?, bias: None })
    }

    /// This layer and an activation as one operation, which a summary shows as the two.
    #[doc(hidden)]
    pub fn activated(&self, x: &Tensor, activation: &Activation) -> Result<Tensor> {
        let y = as_layer(self, || dense(x, &self.weight, self.bias.as_deref(), Some(*activation)))?;
        note_output(Identity::of(activation), &y);
        Ok(y)
    }
}

fn initial(dims: &[usize], inputs: usize) -> Result<Parameter> {
    check::layer_size("Linear", dims)?;
    let bound = (inputs as f64).sqrt().recip();
    Parameter::new(init::between(dims, -bound, bound)?)
}

impl Module for Linear {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.layer(self, |visitor| {
            let sizes = self.weight.dims().iter().rev();
            ["in_features", "out_features"]
                .iter()
                .zip(sizes)
                .for_each(|(name, size)| visitor.child(name, size));
            visitor.child("weight", &self.weight);
            visitor.child("bias", &self.bias);
        })
    }
}

impl Forward for Linear {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || F::linear(x, &self.weight, self.bias.as_deref()))
    }
}
