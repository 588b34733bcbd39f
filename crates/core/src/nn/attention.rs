use super::sequence_functions::Heads;
use super::{Dropout, Linear, Mask, functional as F, init};
use crate::internal::{as_layer, as_one_call, check, ensure};
use crate::{Forward, Module, Parameter, Result, Tensor};

/// Attention with several heads, between projections of its inputs and one of its output.
///
/// Inputs are `[time, batch, width]`, or `[time, width]` for one sequence. `forward` is the attention
/// of a sequence to itself, with no mask.
///
/// ```
/// # use tealight_core::{nn, randn};
/// let attention = nn::MultiheadAttention::new(32, 4)?.batch_first();
/// let x = randn((2, 10, 32))?;
/// assert_eq!(attention.attend(&x, &x, &x, nn::Mask::Causal)?.dims(), [2, 10, 32]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct MultiheadAttention {
    /// `[3 × width, width]`: for the queries, the keys and the values. It starts Xavier-uniform.
    pub in_proj_weight: Parameter,
    /// `[3 × width]`, starting at 0.
    pub in_proj_bias: Option<Parameter>,
    /// Mixes the heads' outputs. Its bias starts at 0.
    pub out_proj: Linear,
    heads: usize,
    batch_first: bool,
    dropout: Dropout,
}

impl MultiheadAttention {
    /// Each of the `heads` gets an equal share of the `width`.
    pub fn new(width: usize, heads: usize) -> Result<Self> {
        check::layer_size("MultiheadAttention", &[3, width, width])?;
        ensure!(
            heads > 0 && width.is_multiple_of(heads),
            "{heads} heads cannot share a width of {width} equally; make the width a multiple of the heads"
        );
        let zeros = |len| Parameter::new(init::filled(len, 0.)?).map(Some);
        let bound = (6. / (4. * width as f64)).sqrt();
        Ok(Self {
            in_proj_weight: Parameter::new(init::between(&[3 * width, width], -bound, bound)?)?,
            in_proj_bias: zeros(3 * width)?,
            out_proj: Linear { bias: zeros(width)?, ..Linear::without_bias(width, width)? },
            heads,
            batch_first: false,
            dropout: Dropout::new(0.)?,
        })
    }

    /// Inputs and outputs are `[batch, time, width]`.
    #[must_use]
    pub fn batch_first(self) -> Self {
        Self { batch_first: true, ..self }
    }

    /// Dropout on the attention weights.
    pub fn dropout(self, p: f64) -> Result<Self> {
        Ok(Self { dropout: Dropout::new(p)?, ..self })
    }

    /// PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(mut self) -> Self {
        (self.in_proj_bias, self.out_proj.bias) = (None, None);
        self
    }

    /// What each query takes from the values, in the shape of `q`.
    #[track_caller]
    pub fn attend(&self, q: &Tensor, k: &Tensor, v: &Tensor, mask: Mask) -> Result<Tensor> {
        as_layer(self, || self.merge(&self.split(q, k, v, mask)?.attend()?, q))
    }

    /// [`attend`](Self::attend), and the weights as `[batch, heads, queries, keys]`. Their `mean(1)` is
    /// what PyTorch gives by default. Their memory grows with the square of the length.
    #[track_caller]
    pub fn attend_with_weights(
        &self,
        q: &Tensor,
        k: &Tensor,
        v: &Tensor,
        mask: Mask,
    ) -> Result<(Tensor, Tensor)> {
        as_one_call(|| {
            let heads = self.split(q, k, v, mask)?;
            let weights = heads.weights()?;
            let y = self.merge(&weights.matmul(&heads.v)?, q)?;
            Ok((y, if q.rank() == 2 { weights.squeeze(0)? } else { weights }))
        })
    }

    /// Projects the inputs, and cuts them into `[batch, heads, time, width of a head]`.
    fn split(&self, q: &Tensor, k: &Tensor, v: &Tensor, mask: Mask) -> Result<Heads> {
        let (width, batch) = (self.in_proj_weight.dim(1)?, usize::from(!self.batch_first));
        ensure!(
            matches!(q.rank(), 2 | 3)
                && k.rank() == q.rank()
                && k.dims() == v.dims()
                && (q.rank() == 2 || q.dims()[batch] == k.dims()[batch]),
            "MultiheadAttention got queries of shape {:?}, keys of {:?} and values of {:?}; each must be [{}, {width}], with one batch size, and as many values as keys",
            q.dims(),
            k.dims(),
            v.dims(),
            if self.batch_first { "batch, time" } else { "time, batch" }
        );
        check_mask(mask, if q.rank() == 2 { 1 } else { q.dims()[batch] }, self.heads)?;
        let mut parts = Vec::new();
        // An input that is given several times in a row takes one product.
        for same in [q, k, v].chunk_by(|&a, &b| std::ptr::eq(a, b)) {
            check::input("MultiheadAttention", same[0], width, &self.in_proj_weight)?;
            let rows = |all: &Tensor| all.narrow(0, parts.len() * width, same.len() * width);
            let (weight, bias) =
                (rows(&self.in_proj_weight)?, self.in_proj_bias.as_deref().map(rows).transpose()?);
            let projected = F::linear(same[0], &weight, bias.as_ref())?;
            let projected = if q.rank() == 2 { projected.unsqueeze(batch)? } else { projected };
            let (first, second, _) = projected.dims3()?;
            for part in projected.chunk(same.len(), 2)? {
                parts.push(
                    part.reshape((first, second, self.heads, width / self.heads))?.permute((
                        batch,
                        2,
                        1 - batch,
                        3,
                    ))?,
                );
            }
        }
        Heads::new(&parts[0], &parts[1], &parts[2], mask, self.dropout.next_mask())
    }

    fn merge(&self, heads: &Tensor, q: &Tensor) -> Result<Tensor> {
        let order = if self.batch_first { (0, 2, 1, 3) } else { (2, 0, 1, 3) };
        self.out_proj.forward(&heads.permute(order)?.reshape(q.shape())?)
    }
}

/// Broadcasting would read `[batch, queries, keys]` as a mask for each head, whenever the two are as many.
fn check_mask(mask: Mask, batch: usize, heads: usize) -> Result<()> {
    match mask {
        Mask::All(masks) => masks.iter().try_for_each(|&mask| check_mask(mask, batch, heads)),
        Mask::Allow(pairs) | Mask::Hide(pairs) | Mask::Add(pairs) => {
            let (dims, all) = (pairs.dims(), batch * heads);
            ensure!(
                dims.len() != 3 || dims[0] == all || dims[0] == 1,
                "the mask has shape {dims:?}, but with three dimensions it must be [batch × heads, queries, keys], starting with {all}; use unsqueeze(1) on a mask for each sample, or unsqueeze(0) on one for each head"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

impl Forward for MultiheadAttention {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.attend(x, x, x, Mask::None)
    }
}
