use crate::internal::check;
use crate::{Forward, Module, Parameter, Result, Tensor, randn};

/// A table of vectors, looked up by `u32` or `i64` indices of any shape.
#[derive(Debug, Module)]
#[non_exhaustive]
pub struct Embedding {
    /// `[count, dim]`, starting from N(0, 1).
    pub weight: Parameter,
}

impl Embedding {
    /// `count` vectors of `dim` numbers.
    pub fn new(count: usize, dim: usize) -> Result<Self> {
        check::layer_size("Embedding", &[count, dim])?;
        Ok(Self { weight: Parameter::new(randn((count, dim))?)? })
    }
}

impl Forward for Embedding {
    #[track_caller]
    fn forward(&self, indices: &Tensor) -> Result<Tensor> {
        let (count, dim) = self.weight.dims2()?;
        let mut rows = Vec::new();
        check::indices("embedding index", indices, count, &mut rows)?;
        let rows = Tensor::from_vec(rows, indices.elem_count(), self.weight.device())?;
        self.weight.index_select(&rows, 0)?.reshape([indices.dims(), &[dim]].concat())
    }
}
