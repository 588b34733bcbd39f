//! Padding and cropping the last dimensions.

use crate::internal::{as_one_call, bail, check, ensure};
use crate::{Result, Tensor};
use std::fmt::Debug;

/// What [`pad_with`](super::functional::pad_with) puts beyond the edges. Each example pads
/// `1 2 3` by two at the start.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PadMode {
    /// This number: `0 0 1 2 3`.
    Constant(f64),
    /// A mirror image, without the edge itself: `3 2 1 2 3`.
    Reflect,
    /// The edge: `1 1 1 2 3`.
    Replicate,
    /// The other end: `2 3 1 2 3`.
    Circular,
}

/// Pads with zeros. `pads` has a pair for before and after the last dimension, then one for the
/// dimension before that, and so on. A negative number crops.
///
/// ```
/// # use tealight_core::{nn::functional as F, randn};
/// assert_eq!(F::pad(&randn((2, 5, 5))?, &[1, 2, 0, -1])?.dims(), [2, 4, 8]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn pad(x: &Tensor, pads: &[impl TryInto<i32> + Copy + Debug]) -> Result<Tensor> {
    pad_with(x, pads, PadMode::Constant(0.))
}

/// [`pad`] in any mode.
///
/// ```
/// # use tealight_core::{Device, Tensor, nn::{PadMode, functional as F}};
/// let x = Tensor::new(&[1f32, 2., 3.], &Device::Cpu)?;
/// assert_eq!(F::pad_with(&x, &[2, 0], PadMode::Reflect)?.to_vec1::<f32>()?, [3., 2., 1., 2., 3.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[track_caller]
pub fn pad_with(
    x: &Tensor,
    pads: &[impl TryInto<i32> + Copy + Debug],
    mode: PadMode,
) -> Result<Tensor> {
    let given = || format!("pad got {pads:?} for the shape {:?}", x.dims());
    ensure!(
        pads.len().is_multiple_of(2) && pads.len() <= 2 * x.rank(),
        "{}; give a pair for each dimension to pad, from the last one backwards",
        given()
    );
    let (mut sides, mut dims) = (Vec::new(), x.dims().to_vec());
    for (dim, pair) in (0..x.rank()).rev().zip(pads.chunks(2)) {
        let (Ok::<i32, _>(before), Ok::<i32, _>(after)) = (pair[0].try_into(), pair[1].try_into())
        else {
            bail!("{}; each must be within ±{}", given(), i32::MAX)
        };
        let side = Sides { dim, len: dims[dim] as i64, before: before.into(), after: after.into() };
        if let Some(rule) = side.broken_rule(mode) {
            bail!("{}; in dimension {dim}, {rule}", given())
        }
        dims[dim] = (side.len + side.before + side.after) as usize;
        sides.extend((before != 0 || after != 0).then_some(side));
    }
    check::countable(&dims)?;
    as_one_call(|| sides.iter().try_fold(x.reshape(x.shape())?, |x, side| side.pad(&x, mode)))
}

/// What one dimension gains at each end.
struct Sides {
    dim: usize,
    len: i64,
    before: i64,
    after: i64,
}

impl Sides {
    /// The first place that is not cropped, and how many there are.
    fn kept(&self) -> (i64, i64) {
        (-self.before.min(0), self.len + self.before.min(0) + self.after.min(0))
    }

    fn broken_rule(&self, mode: PadMode) -> Option<&'static str> {
        let (kept, most) = (self.kept().1, self.before.max(self.after));
        let is_left = self.len + self.before + self.after >= 0;
        match mode {
            PadMode::Constant(_) | PadMode::Circular if kept < 0 => Some("crop at most its size"),
            _ if !is_left => Some("crop at most its size"),
            _ if most <= 0 => None,
            PadMode::Reflect if most >= self.len => Some("a reflection must be less than its size"),
            PadMode::Circular if most > kept => Some("circular padding may go round only once"),
            PadMode::Replicate if self.len == 0 => Some("there is no edge to replicate"),
            _ => None,
        }
    }

    fn pad(&self, x: &Tensor, mode: PadMode) -> Result<Tensor> {
        let (&Self { dim, len, before, after }, (first, kept)) = (self, self.kept());
        let origin: &dyn Fn(i64) -> i64 = match mode {
            PadMode::Reflect => &|place| (len - 1) - (len - 1 - place.abs()).abs(),
            PadMode::Replicate => &|place| place.clamp(0, len - 1),
            PadMode::Circular => &|place| first + (place - first).rem_euclid(kept),
            PadMode::Constant(value) => {
                let one = Tensor::zeros((), x.dtype(), x.device())?;
                let one = one.masked_fill(&one.eq(0.)?, value)?;
                let border = |width: i64| {
                    let mut dims = x.dims().to_vec();
                    dims[dim] = width.max(0) as usize;
                    one.broadcast_as(dims)
                };
                let middle = x.narrow(dim, first as usize, kept as usize)?;
                return Tensor::cat(&[border(before)?, middle, border(after)?], dim);
            }
        };
        let origins = (-before..len + after).map(|place| origin(place) as u32);
        x.index_select(&Tensor::from_iter(origins, x.device())?, dim)
    }
}
