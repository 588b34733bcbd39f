//! Scaled dot-product attention, as one operation.

use crate::internal::from_packed;
use crate::{D, DType, Form, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::{Dropout, attention, tensor::Strided};

/// Its inputs are `q`, `k` and `v`, of `[batch, heads, time, width]`, and perhaps terms for the scores,
/// in four dimensions that broadcast. The caller has checked the sizes.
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

    fn on_slices<T>(&self, inputs: &[Strided], run: impl FnOnce(attention::Attention) -> T) -> T {
        let (q, k, v) = (inputs[0], inputs[1], inputs[2]);
        let dims = [q.dims[0], q.dims[1], q.dims[2], k.dims[2]];
        let repeated = |mask: &Strided| {
            [0, 1, 2, 3].map(|dim| if mask.dims[dim] == 1 { 0 } else { mask.strides[dim] })
        };
        let mask = inputs.get(3).map(|mask| (mask.data, repeated(mask)));
        let mask = mask.as_ref().map(|(data, strides)| Strided { data, dims: &dims, strides });
        run(attention::Attention { q, k, v, mask, causal: self.causal, dropout: self.dropout })
    }
}

impl Operation for Attention {
    fn name(&self) -> &'static str {
        "attention"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        Ok(self.weights(inputs[0], inputs[1], inputs.get(3).copied())?.matmul(inputs[2])?.into())
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, inputs: &[Strided]) -> Result<Outputs> {
        let dims = [&inputs[0].dims[..3], &inputs[2].dims[3..]].concat();
        Ok(from_packed(self.on_slices(inputs, |attention| attention.forward()), &dims)?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        // A mask that learns has a gradient for each weight, and those the kernel never holds together.
        if pass.wants(3) {
            return self.backward(pass);
        }
        let (count, slices) = (pass.inputs()?.len(), pass.lock());
        let (inputs, grad) = (
            (0..count).map(|index| slices.input(index)).collect::<Result<Vec<_>>>()?,
            slices.grad(0)?,
        );
        let mut found = self.on_slices(&inputs, |attention| attention.backward(grad));
        pass.each(|input| from_packed(std::mem::take(&mut found[input]), pass.dims(input)))
    }
}
