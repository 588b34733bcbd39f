use super::functional as F;
use super::sequence_functions::check_padding;
use crate::internal::{as_layer, check};
use crate::{Forward, Module, Parameter, Result, Tensor, no_grad, randn};

/// A table of vectors, looked up by `u32` or `i64` indices of any shape.
///
/// ```
/// # use tealight_core::{Device, Forward, Tensor, nn};
/// let table = nn::Embedding::new(100, 2)?.padding_idx(0)?;
/// let vectors = table.forward(&Tensor::new(&[7u32, 0], &Device::Cpu)?)?;
/// assert_eq!(vectors.to_vec2::<f32>()?[1], [0., 0.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct Embedding {
    /// `[count, dim]`, starting from N(0, 1).
    pub weight: Parameter,
    padding_idx: Option<usize>,
}

impl Embedding {
    /// `count` vectors of `dim` numbers.
    pub fn new(count: usize, dim: usize) -> Result<Self> {
        check::layer_size("Embedding", &[count, dim])?;
        Ok(Self { weight: Parameter::new(randn((count, dim))?)?, padding_idx: None })
    }

    /// The vector at `index` becomes zero, and gets no gradient.
    pub fn padding_idx(self, index: usize) -> Result<Self> {
        let count = self.weight.dim(0)?;
        check_padding(index, count)?;
        let is_padding = Tensor::arange(0, count as u32, self.weight.device())?
            .eq(index as u32)?
            .unsqueeze(1)?;
        self.weight.set(&no_grad(|| self.weight.masked_fill(&is_padding, 0.))?)?;
        Ok(Self { padding_idx: Some(index), ..self })
    }
}

impl Forward for Embedding {
    #[track_caller]
    fn forward(&self, indices: &Tensor) -> Result<Tensor> {
        as_layer(self, || F::embedding(indices, &self.weight, self.padding_idx))
    }
}
