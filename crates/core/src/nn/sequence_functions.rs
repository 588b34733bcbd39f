//! The functions that models of sequences use. [`functional`](super::functional) re-exports them.

use super::{Dropout, Mask};
use crate::autograd::Operation;
use crate::internal::{
    Attention, as_one_call, check, class_labels, ensure, in_f32, look_up, normalise_rows,
};
use crate::{DType, Forward, Result, Shape, Tensor};

/// `softmax(q kᵀ / √width) v`, over the keys that `mask` lets each query see.
///
/// Each input is `[batch, heads, time, width]`, with any strides; all may lack the heads, or those and
/// the batch, and those two broadcast. Keys and values may also have fewer heads, each of which serves a
/// run of the queries' heads, as with PyTorch's `enable_gqa=True`. For `f32` on the CPU the weights are
/// never stored, so memory grows with the length and not with its square.
///
/// ```
/// # use tealight_core::{nn::{Mask, functional as F}, randn};
/// let parts = randn((2, 10, 3 * 32))?.chunk(3, 2)?;
/// let heads = |part: usize| parts[part].reshape((2, 10, 4, 8))?.transpose(1, 2);
/// let y = F::scaled_dot_product_attention(&heads(0)?, &heads(1)?, &heads(2)?, Mask::Causal)?;
/// assert_eq!(y.transpose(1, 2)?.flatten_from(2)?.dims(), [2, 10, 32]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn scaled_dot_product_attention(
    q: &Tensor,
    k: &Tensor,
    v: &Tensor,
    mask: Mask,
) -> Result<Tensor> {
    attention_with_dropout(q, k, v, mask, 0.)
}

/// [`scaled_dot_product_attention`] with PyTorch's `dropout_p`. Outside training, pass 0.
#[track_caller]
pub fn attention_with_dropout(
    q: &Tensor,
    k: &Tensor,
    v: &Tensor,
    mask: Mask,
    p: f64,
) -> Result<Tensor> {
    as_one_call(|| {
        let y = Heads::new(q, k, v, mask, Dropout::new(p)?.next_mask())?.attend()?;
        let given = q.rank().max(k.rank()).max(v.rank());
        (given..4).try_fold(y, |y, rank| y.squeeze(usize::from(rank == given)))
    })
}

/// The checked operands of an attention, in four dimensions.
pub(super) struct Heads {
    pub q: Tensor,
    pub k: Tensor,
    pub v: Tensor,
    /// What the mask adds to the scores.
    pub terms: Option<Tensor>,
    pub operation: Attention,
}

impl Heads {
    pub fn new(
        q: &Tensor,
        k: &Tensor,
        v: &Tensor,
        mask: Mask,
        dropout: Option<tealight_kernels::Dropout>,
    ) -> Result<Self> {
        check::floating("attention", q)?;
        check::alike(("the query", q), ("the key", k))?;
        check::alike(("the query", q), ("the value", v))?;
        let given = || {
            format!(
                "attention got queries of shape {:?}, keys of {:?} and values of {:?}",
                q.dims(),
                k.dims(),
                v.dims()
            )
        };
        ensure!(
            [q, k, v].iter().all(|x| (2..=4).contains(&x.rank())) && q.dims().last() != Some(&0),
            "{}; each must be [batch, heads, time, width], with a width of at least 1",
            given()
        );
        // Three dimensions are a batch, unless they broadcast against four.
        let has_heads = [q, k, v].iter().any(|x| x.rank() == 4);
        let whole = |x: &Tensor| {
            (x.rank()..4)
                .try_fold(x.clone(), |x, rank| x.unsqueeze(if has_heads { 0 } else { rank - 2 }))
        };
        let (q, k, v) = (whole(q)?, whole(k)?, whole(v)?);
        let [batch, heads] = [0, 1].map(|dim| {
            [&q, &k, &v].iter().map(|x| x.dims()[dim]).find(|&len| len != 1).unwrap_or(1)
        });
        let ((_, _, queries, width), keys) = (q.dims4()?, k.dim(2)?);
        ensure!(k.dim(3)? == width, "{}; the keys must be as wide as the queries", given());
        ensure!(v.dim(2)? == keys, "{}; there must be a value for each key", given());
        let repeated = |x: Tensor| {
            let (samples, groups, time, width) = x.dims4()?;
            ensure!(
                [1, batch].contains(&samples) && heads.is_multiple_of(groups),
                "{}; they need one batch size, or 1, and the heads of the keys and values must divide those of the queries",
                given()
            );
            let x = match groups == 1 || groups == heads {
                true => x,
                false => (x.unsqueeze(2)?)
                    .broadcast_as((samples, groups, heads / groups, time, width))?
                    .flatten(1, 2)?,
            };
            x.broadcast_as((batch, heads, time, width))
        };
        let (q, k, v) = (repeated(q)?, repeated(k)?, repeated(v)?);
        check::countable(&[batch, heads, queries, v.dim(3)?])?;
        let terms = mask.terms([batch, heads, queries, keys], &q)?;
        let causal = mask.is_causal(queries, keys);
        Ok(Self { q, k, v, terms, operation: Attention { causal, dropout } })
    }

    /// `[batch, heads, queries, keys]`
    pub fn weights(&self) -> Result<Tensor> {
        // With no keys there is no softmax to take.
        if self.k.dim(2)? == 0 {
            return self.q.matmul(&self.k.t()?);
        }
        in_f32(&self.q, |q| {
            self.operation.weights(q, &self.k.to_dtype(q.dtype())?, self.terms.as_ref())
        })
    }

    pub fn attend(self) -> Result<Tensor> {
        if self.k.dim(2)? == 0 {
            return self.weights()?.matmul(&self.v);
        }
        self.operation
            .call(&Vec::from_iter([&self.q, &self.k, &self.v].into_iter().chain(&self.terms)))
    }
}

/// Normalises the last dimensions, which are `shape`, to mean 0 and variance 1, then scales and shifts
/// them. PyTorch's default `eps` is 1e-5.
#[track_caller]
pub fn layer_norm(
    x: &Tensor,
    shape: impl Into<Shape>,
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
) -> Result<Tensor> {
    normalise("LayerNorm", x, shape.into().dims(), [weight, bias], eps, true)
}

/// Divides the last dimensions, which are `shape`, by their root mean square, then scales them. With no
/// `eps`, it is the precision of the arithmetic: that of `f64`, or else of `f32`.
#[track_caller]
pub fn rms_norm(
    x: &Tensor,
    shape: impl Into<Shape>,
    weight: Option<&Tensor>,
    eps: Option<f64>,
) -> Result<Tensor> {
    let eps =
        eps.unwrap_or(if x.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() });
    normalise("RmsNorm", x, shape.into().dims(), [weight, None], eps, false)
}

#[track_caller]
fn normalise(
    name: &str,
    x: &Tensor,
    shape: &[usize],
    [weight, bias]: [Option<&Tensor>; 2],
    eps: f64,
    centred: bool,
) -> Result<Tensor> {
    check::non_negative("eps", eps)?;
    if let (&[width], Some(weight)) = (shape, weight) {
        check::input(name, x, width, weight)?;
    }
    let dims = x.dims();
    ensure!(
        !shape.is_empty() && dims.ends_with(shape),
        "{name} normalises the shape {shape:?}, but the input has shape {dims:?}; it must end in those sizes"
    );
    check::floating(name, x)?;
    for (what, given) in [("weight", weight), ("bias", bias)] {
        let Some(given) = given else { continue };
        ensure!(
            given.dims() == shape,
            "{name} normalises the shape {shape:?}, but its {what} has shape {:?}; make them equal",
            given.dims()
        );
        check::alike((name, given), ("the input", x))?;
    }
    let weight = match weight {
        Some(weight) => weight.flatten_all()?,
        None => Tensor::ones(shape.iter().product::<usize>(), x.dtype(), x.device())?,
    };
    let (rows, bias) =
        (x.flatten_from(dims.len() - shape.len())?, bias.map(Tensor::flatten_all).transpose()?);
    normalise_rows(&rows, &weight, bias.as_ref(), eps, centred)?.reshape(dims)
}

/// If `training`, zeroes each element with probability `p` and scales the rest by `1 / (1 - p)`.
#[track_caller]
pub fn dropout(x: &Tensor, p: f64, training: bool) -> Result<Tensor> {
    check::fraction("the dropout rate", p)?;
    Dropout::new(if training { p } else { 0. })?.forward(x)
}

/// The row of `weight` for each of `indices`, which are integers of any shape. The row at `padding_idx`
/// gets no gradient.
#[track_caller]
pub fn embedding(indices: &Tensor, weight: &Tensor, padding_idx: Option<usize>) -> Result<Tensor> {
    ensure!(
        weight.rank() == 2,
        "embedding got a table of shape {:?}; it must be a matrix",
        weight.dims()
    );
    padding_idx.map_or(Ok(()), |row| check_padding(row, weight.dims()[0]))?;
    look_up(weight, indices, padding_idx)
}

pub(super) fn check_padding(row: usize, count: usize) -> Result<()> {
    ensure!(
        row < count,
        "padding_idx is {row}, but the table has {count} rows; it must be one of them, counted from 0"
    );
    Ok(())
}

/// A new last dimension of `classes`, with 1 at each label and 0 elsewhere. It is `I64`, as in PyTorch.
///
/// ```
/// # use tealight_core::{Device, Tensor, nn::functional as F};
/// let labels = Tensor::new(&[2u32, 0], &Device::Cpu)?;
/// assert_eq!(F::one_hot(&labels, 3)?.to_vec2::<i64>()?, [[0, 0, 1], [1, 0, 0]]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn one_hot(labels: &Tensor, classes: usize) -> Result<Tensor> {
    check::positive("the number of classes", classes)?;
    check::size(&[labels.dims(), &[classes]].concat())?;
    let all = Tensor::arange(0, classes as u32, labels.device())?;
    class_labels(labels, classes)?.unsqueeze(-1)?.broadcast_eq(&all)?.to_dtype(DType::I64)
}
