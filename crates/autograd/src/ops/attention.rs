//! Scaled dot-product attention, as one operation.

use crate::{D, DType, Operation, Outputs, Result, Tensor};
use tealight_kernels::Dropout;

/// Its inputs are `q`, `k` and `v`, of `[batch, heads, time, width]`, and perhaps terms for the scores,
/// in four dimensions that broadcast. The caller has checked the sizes.
#[derive(Clone, Copy)]
pub struct Attention {
    /// Whether each query sees only the keys up to its own position.
    pub causal: bool,
    /// Applied to the weights.
    pub dropout: Option<Dropout>,
}

impl Attention {
    /// How much of each value each query takes: `[batch, heads, queries, keys]`.
    #[track_caller]
    pub fn weights(&self, q: &Tensor, k: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
        let mut scores = (q.matmul(&k.t()?)? / (q.dim(3)? as f64).sqrt())?;
        if let Some(mask) = mask {
            scores = (scores + mask.to_dtype(q.dtype()))?;
        }
        if self.causal {
            let places = |x: &Tensor| Tensor::arange(0, x.dim(2)? as u32, x.device());
            let later = places(k)?.unsqueeze(0)?.broadcast_gt(&places(q)?.unsqueeze(1)?)?;
            scores = scores.masked_fill(&later, f64::NEG_INFINITY)?;
        }
        // The softmax of a query that sees nothing would be 0 / 0.
        let blind = scores.eq(f64::NEG_INFINITY)?.min_keepdim(D::Minus1)?.to_dtype(DType::U8)?;
        let weights =
            scores.masked_fill(&blind, 0.)?.softmax(D::Minus1)?.masked_fill(&blind, 0.)?;
        self.dropout.map_or(Ok(weights.clone()), |dropout| dropout.call(&[&weights]))
    }
}

impl Operation for Attention {
    fn name(&self) -> &'static str {
        "attention"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        Ok(self.weights(inputs[0], inputs[1], inputs.get(3).copied())?.matmul(inputs[2])?.into())
    }
}
