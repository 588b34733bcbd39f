use crate::internal::{bail, check, ensure};
use crate::{DType, Result, Tensor};

/// Which keys each query of an attention may see. A query that sees none gets zeros.
///
/// A tensor for pairs is `[queries, keys]`, or `[batch × heads, queries, keys]`, or broadcasts to
/// `[batch, heads, queries, keys]`. Truth is any integer but zero, as comparisons give it.
///
/// ```
/// # use tealight_core::{nn::{Mask, functional as F}, randn};
/// let x = randn((2, 4, 10, 8))?;
/// let mask = Mask::All(&[Mask::Causal, Mask::Lengths(&[10, 6])]);
/// assert_eq!(F::scaled_dot_product_attention(&x, &x, &x, mask)?.dims(), [2, 4, 10, 8]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Mask<'a> {
    /// Every key.
    #[default]
    None,
    /// The keys up to the query's own position, both counted from the start: `is_causal=True`.
    Causal,
    /// The same, counted from the end: the last query sees every key. It suits new tokens whose keys
    /// follow those of a cache. PyTorch calls it `causal_lower_right`.
    CausalFromEnd,
    /// The pairs that are true, like a boolean mask of PyTorch's `scaled_dot_product_attention`.
    Allow(&'a Tensor),
    /// The pairs that are not true, like a boolean mask of PyTorch's layers.
    Hide(&'a Tensor),
    /// Numbers for the pairs, added to their scores. Minus infinity hides a key. They may be learned.
    Add(&'a Tensor),
    /// `[batch, keys]`, true at the padding: `key_padding_mask`.
    Padding(&'a Tensor),
    /// For each sample, how many keys come before its padding.
    Lengths(&'a [usize]),
    /// What each of these allows.
    All(&'a [Mask<'a>]),
}

impl Mask<'_> {
    /// Whether it includes [`Causal`](Self::Causal), which needs no terms.
    pub(super) fn is_causal(self, queries: usize, keys: usize) -> bool {
        match self {
            Self::All(masks) => masks.iter().any(|mask| mask.is_causal(queries, keys)),
            Self::CausalFromEnd => queries == keys,
            mask => matches!(mask, Self::Causal),
        }
    }

    /// What to add to scores of shape `dims` and of the dtype of `q`, apart from a causal mask. It has
    /// four dimensions, and is no larger than the masks make it.
    pub(super) fn terms(self, dims: [usize; 4], q: &Tensor) -> Result<Option<Tensor>> {
        let [batch, _, queries, keys] = dims;
        let hidden = match self {
            Self::None | Self::Causal => return Ok(None),
            Self::CausalFromEnd if queries == 1 || queries == keys => return Ok(None),
            Self::CausalFromEnd => {
                let is_later = |query| (0..keys).map(move |key| key + queries > query + keys);
                Tensor::from_iter((0..queries).flat_map(is_later).map(u8::from), q.device())?
                    .reshape((1, 1, queries, keys))?
            }
            Self::All(masks) => {
                let terms = masks.iter().filter_map(|mask| mask.terms(dims, q).transpose());
                return terms.reduce(|sum, terms| sum?.broadcast_add(&terms?)).transpose();
            }
            Self::Add(terms) => {
                let dtype = terms.dtype();
                ensure!(
                    dtype.is_float(),
                    "Mask::Add takes floating-point numbers, but got {dtype:?}; use Mask::Allow or Mask::Hide"
                );
                return for_pairs(terms, dims)?
                    .to_device(q.device())?
                    .to_dtype(q.dtype())
                    .map(Some);
            }
            Self::Allow(pairs) => truth(&for_pairs(pairs, dims)?)?.eq(0u8)?,
            Self::Hide(pairs) => truth(&for_pairs(pairs, dims)?)?,
            Self::Padding(padding) => {
                let given = padding.dims();
                ensure!(
                    given == [batch, keys] || (batch == 1 && given == [keys]),
                    "the padding mask has shape {given:?}; it must be [batch, keys], which is [{batch}, {keys}]"
                );
                truth(padding)?.reshape((batch, 1, 1, keys))?
            }
            Self::Lengths(lengths) => {
                check::lengths("attention", lengths, keys, batch)?;
                let is_padding = lengths
                    .iter()
                    .flat_map(|&length| (0..keys).map(move |key| u8::from(key >= length)));
                Tensor::from_iter(is_padding, q.device())?.reshape((batch, 1, 1, keys))?
            }
        };
        let zeros = Tensor::zeros(hidden.shape(), q.dtype(), q.device())?;
        zeros.masked_fill(&hidden.to_device(q.device())?, f64::NEG_INFINITY).map(Some)
    }
}

fn truth(mask: &Tensor) -> Result<Tensor> {
    match mask.dtype() {
        DType::U8 => Ok(mask.clone()),
        dtype if dtype.is_int() => mask.ne(0u8),
        dtype => bail!(
            "a mask of true and false holds integers, but this one is {dtype:?}; compare it, as with ne(0.), or use Mask::Add"
        ),
    }
}

/// `mask` in four dimensions, each that of `dims` or 1.
fn for_pairs(mask: &Tensor, dims: [usize; 4]) -> Result<Tensor> {
    let [batch, heads, queries, keys] = dims;
    let full = match *mask.dims() {
        [all, rows, cols] if all == batch * heads => vec![batch, heads, rows, cols],
        ref given => [&[1; 4][given.len().min(4)..], given].concat(),
    };
    ensure!(
        full.len() == 4 && full.iter().zip(dims).all(|(&given, size)| given == size || given == 1),
        "the mask has shape {:?}; it must be [queries, keys], which is [{queries}, {keys}], or broadcast to [batch, heads, queries, keys], which is {dims:?}",
        mask.dims()
    );
    mask.reshape(full)
}
