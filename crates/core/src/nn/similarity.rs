//! Comparing vectors, as models that learn embeddings do.

use super::Reduction;
use super::activations::on_floats;
use crate::internal::{check, ensure, error};
use crate::{Dim, Dims, Result, Shape, Tensor};

/// Scales each vector along `dim` to a length of 1. One of zeros stays as it is.
#[track_caller]
pub fn normalize(x: &Tensor, dim: impl Dim) -> Result<Tensor> {
    normalize_with(x, 2., dim, 1e-12)
}

/// Divides each vector along `dim` by its `p`-norm, or by `eps` if that is larger.
#[track_caller]
pub fn normalize_with(x: &Tensor, p: f64, dim: impl Dim, eps: f64) -> Result<Tensor> {
    on_floats("normalize", x, |x| {
        let norm = x.vector_norm_keepdim(p, dim)?;
        x / norm.masked_fill(&norm.lt(eps)?, eps)?
    })
}

/// The cosine of the angle between the vectors along `dim`, or 0 if one is all zeros. Both sides may
/// broadcast.
///
/// ```
/// # use tealight_core::{nn::functional as F, randn};
/// let each_with_each = F::cosine_similarity(&randn((4, 1, 16))?, &randn((5, 16))?, 2)?;
/// assert_eq!(each_with_each.dims(), [4, 5]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn cosine_similarity(a: &Tensor, b: &Tensor, dim: impl Dim) -> Result<Tensor> {
    cosine_similarity_with(a, b, dim, 1e-8)
}

/// [`cosine_similarity`], in which a length below `eps` counts as `eps`.
#[track_caller]
pub fn cosine_similarity_with(a: &Tensor, b: &Tensor, dim: impl Dim, eps: f64) -> Result<Tensor> {
    const NAME: &str = "cosine_similarity";
    let shape = common_shape(NAME, a, b)?;
    let dim = dim.to_indexes(&shape, NAME)?.pop().unwrap_or(0);
    let unit = |x: &Tensor| {
        // Only `dim` is stretched, so a vector's length is found once, however many it is compared with.
        let mut dims = [&vec![1; shape.rank() - x.rank()], x.dims()].concat();
        dims.iter_mut().zip(shape.dims()).skip(dim).take(1).for_each(|(own, all)| *own = *all);
        let x = x.broadcast_as(dims)?;
        let norm = x.vector_norm_keepdim(2., dim)?;
        // As in PyTorch, a length that is raised to `eps` keeps its slope.
        x / (&norm + (eps - norm.detach())?.relu()?)?
    };
    on_floats(NAME, a, |a| unit(a)?.broadcast_mul(&unit(&b.to_dtype(a.dtype())?)?)?.sum(dim))
}

fn common_shape(name: &str, a: &Tensor, b: &Tensor) -> Result<Shape> {
    check::operands(name, a, b)?;
    a.shape().broadcast_shape_binary_op(b.shape(), "").map_err(|_| {
        error!("{name} got the shapes {:?} and {:?}; they must broadcast", a.dims(), b.dims())
    })
}

/// The mean of how far each `positive` falls short of being nearer to its `anchor` than the `negative`
/// is, by a margin of 1. The vectors lie along the last dimension. [`TripletMarginLoss`] has the options.
#[track_caller]
pub fn triplet_margin_loss(
    anchor: &Tensor,
    positive: &Tensor,
    negative: &Tensor,
) -> Result<Tensor> {
    TripletMarginLoss::default().forward(anchor, positive, negative)
}

/// [`triplet_margin_loss`] with options.
///
/// ```
/// # use tealight_core::{nn::TripletMarginLoss, randn};
/// let criterion = TripletMarginLoss { margin: 0.2, ..Default::default() };
/// let loss = criterion.forward(&randn((8, 16))?, &randn((8, 16))?, &randn((8, 16))?)?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TripletMarginLoss {
    /// How much nearer the positive is to be: 1.
    pub margin: f64,
    /// The norm that measures distances: 2.
    pub p: f64,
    /// Added to each difference: 1e-6.
    pub eps: f64,
    /// Whether the negative's distance is taken from the positive, where that is less: false.
    pub swap: bool,
    /// The mean.
    pub reduction: Reduction,
}

impl Default for TripletMarginLoss {
    fn default() -> Self {
        Self { margin: 1., p: 2., eps: 1e-6, swap: false, reduction: Reduction::Mean }
    }
}

impl TripletMarginLoss {
    /// The three have as many dimensions, and may broadcast.
    #[track_caller]
    pub fn forward(&self, anchor: &Tensor, positive: &Tensor, negative: &Tensor) -> Result<Tensor> {
        const NAME: &str = "triplet_margin_loss";
        let (margin, dims) = (self.margin, [anchor, positive, negative].map(Tensor::dims));
        ensure!(margin > 0., "the margin of {NAME} is {margin}; it must be positive");
        ensure!(
            dims.iter().all(|each| !each.is_empty() && each.len() == anchor.rank()),
            "{NAME} got the shapes {dims:?}; give each as many dimensions, with the vectors along the last"
        );
        common_shape(NAME, anchor, positive).and(common_shape(NAME, anchor, negative))?;
        on_floats(NAME, anchor, |anchor| {
            let distance = |a: &Tensor, b: &Tensor| {
                let gap =
                    a.to_dtype(anchor.dtype())?.broadcast_sub(&b.to_dtype(anchor.dtype())?)?;
                (gap + self.eps)?.vector_norm(self.p, -1)
            };
            let mut far = distance(anchor, negative)?;
            if self.swap {
                far = far.broadcast_minimum(&distance(positive, negative)?)?;
            }
            let short = (distance(anchor, positive)? + margin)?.broadcast_sub(&far)?;
            self.reduction.of(&short.masked_fill(&short.lt(0.)?, 0.)?)
        })
    }
}
