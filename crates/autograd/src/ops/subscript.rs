//! `x.i(..)`, which is PyTorch's `x[..]`, and `index_put`.

use super::Operand;
use super::index::{IndexSelect, Indices};
use super::operand::{Side, common_shape, promoted};
use super::scatter::Placing;
use super::view::Cut;
use crate::internal::{as_one_call, check, ensure, error};
use crate::{DType, Device, Operation, Position, Result, Tensor};
use std::ops::{self, Bound, RangeBounds};

/// What [`Tensor::i`] takes: a position, a range, a mask, a tensor or a list of positions, or a tuple
/// with one of those for each of the first dimensions. [`s!`](crate::s) writes the rest.
pub trait Index {
    /// Appends what it says of each dimension.
    #[doc(hidden)]
    fn spell(self, into: &mut Vec<Subscript>) -> Result<()>;
}

/// One part of an index.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Subscript {
    At(i128),
    Slice {
        start: Option<i128>,
        end: Option<i128>,
        step: i128,
    },
    /// Positions, or a mask of `u8`.
    Tensor(Tensor),
    NewAxis,
    Ellipsis,
}

impl Subscript {
    /// How many of the tensor's dimensions it stands for.
    fn reach(&self) -> usize {
        match self {
            Self::Tensor(mask) if mask.dtype() == DType::U8 => mask.rank(),
            Self::NewAxis | Self::Ellipsis => 0,
            _ => 1,
        }
    }

    fn between<P: Position>(range: impl RangeBounds<P>) -> Self {
        let start = if let Bound::Included(start) = range.start_bound() {
            Some(start.signed())
        } else {
            None
        };
        let end = match range.end_bound().map(|end| end.signed()) {
            Bound::Included(-1) | Bound::Unbounded => None,
            Bound::Included(last) => Some(last + 1),
            Bound::Excluded(end) => Some(end),
        };
        Self::Slice { start, end, step: 1 }
    }

    fn list<P: Position>(places: impl AsRef<[P]>) -> Result<Self> {
        let places =
            places.as_ref().iter().map(|at| i64::try_from(at.signed()).unwrap_or(i64::MAX));
        Tensor::from_iter(places, &Device::Cpu).map(Self::Tensor)
    }
}

macro_rules! subscripts {
    ($($([$($generics:tt)*] $kind:ty),* => |$it:pat_param| $subscript:expr;)*) => {$($(
        impl<$($generics)*> Index for $kind {
            fn spell(self, into: &mut Vec<Subscript>) -> Result<()> {
                let $it = self;
                into.push($subscript);
                Ok(())
            }
        }
    )*)*};
}

subscripts! {
    [] Subscript => |it| it;
    [P: Position] P => |at| Subscript::At(at.signed());
    [] &Tensor => |tensor| Subscript::Tensor(tensor.clone());
    [P: Position] &[P], [P: Position] Vec<P>, [P: Position, const N: usize] [P; N] => |list| Subscript::list(list)?;
    [] ops::RangeFull => |all| Subscript::between::<usize>(all);
    [P: Position] ops::Range<P>, [P: Position] ops::RangeFrom<P>, [P: Position] ops::RangeInclusive<P>,
    [P: Position] ops::RangeTo<P>, [P: Position] ops::RangeToInclusive<P> => |range| Subscript::between(range);
}

impl Index for Vec<Subscript> {
    fn spell(self, into: &mut Vec<Subscript>) -> Result<()> {
        into.extend(self);
        Ok(())
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Index, $($rest: Index),*> Index for ($first, $($rest),*) {
            #[allow(non_snake_case, reason = "each part is named after its type")]
            fn spell(self, into: &mut Vec<Subscript>) -> Result<()> {
                let ($first, $($rest),*) = self;
                $first.spell(into)?;
                $($rest.spell(into)?;)*
                Ok(())
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);

/// An [`Index`] with all that Python's can say.
///
/// | Python | In `s![..]` |
/// |---|---|
/// | `1:-1`, `n:-1` | `1..-1`, `n..-1` |
/// | `::2`, `1::2` | `..;2`, `1..;2` |
/// | `None`, `...` | the same |
///
/// ```
/// # use tealight_autograd::{Device, Tensor, s};
/// let x = Tensor::arange(0u8, 12, &Device::Cpu)?.reshape((2, 6))?;
/// assert_eq!(x.i(s![..., 1..-1;2])?.to_vec2::<u8>()?, [[1, 3], [7, 9]]);
/// assert_eq!(x.i(s![-1, None])?.dims(), [1, 6]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    // The parts so far, the tokens of this part, and the rest.
    (@parts [$($done:tt)*] []) => { ($($done,)*) };
    (@parts [$($done:tt)*] [$($part:tt)+] $(, $($rest:tt)*)?) => {
        $crate::s!(@parts [$($done)* ($crate::s!(@part [] $($part)+))] [] $($($rest)*)?)
    };
    (@parts $done:tt [$($part:tt)*] $next:tt $($rest:tt)*) => {
        $crate::s!(@parts $done [$($part)* $next] $($rest)*)
    };
    // What comes before any `..`, and the rest of the part.
    (@part [] ...) => { $crate::Subscript::Ellipsis };
    (@part [] None) => { $crate::Subscript::NewAxis };
    (@part [$($whole:tt)+]) => { $($whole)+ };
    (@part [$($start:tt)*] .. $($end:expr)? $(; $step:expr)?) => {
        $crate::Subscript::Slice {
            start: $crate::s!(@bound $($start)*),
            end: $crate::s!(@bound $($end)?),
            step: $crate::s!(@bound $($step)?).unwrap_or(1),
        }
    };
    (@part [$($start:tt)*] $next:tt $($rest:tt)*) => { $crate::s!(@part [$($start)* $next] $($rest)*) };
    (@bound) => { ::core::option::Option::<i128>::None };
    (@bound $place:expr) => { ::core::option::Option::Some($crate::Position::signed($place)) };
    ($($all:tt)+) => { $crate::s!(@parts [] [] $($all)+) };
}

impl Tensor {
    /// PyTorch's `x[index]`. A position drops its dimension, and a range keeps it. A mask picks where it
    /// is set. Tensors of positions pair up, and broadcast. Negative positions count from the end.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[[0u8, 1, 2], [3, 4, 5]], &Device::Cpu)?;
    /// assert_eq!(x.i((1, ..-1))?.to_vec1::<u8>()?, [3, 4]);
    /// assert_eq!(x.i(&x.gt(3)?)?.to_vec1::<u8>()?, [4, 5]);
    /// assert_eq!(x.i(([0, 1], [2, 0]))?.to_vec1::<u8>()?, [2, 3]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn i(&self, index: impl Index) -> Result<Self> {
        let mut subscripts = Vec::new();
        index.spell(&mut subscripts)?;
        as_one_call(|| self.subscripted(subscripts))
    }

    /// A copy, as this tensor would be after PyTorch's `x[index] = values`. The values are a number, or a
    /// tensor that broadcasts to [`x.i(index)`](Self::i). Of several for one place, the last stays.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[1f32, -2., 3.], &Device::Cpu)?;
    /// assert_eq!(x.index_put(&x.lt(0)?, 0)?.to_vec1::<f32>()?, [1., 0., 3.]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn index_put(&self, index: impl Index, values: impl Operand) -> Result<Self> {
        let all = self.flatten_all()?;
        let places = all.places(0)?.reshape(self.shape())?.i(index)?;
        let values = match values.side()? {
            Side::Tensor(values) => values,
            Side::Number(value) => {
                Self::spread(value, &[], value.dtype_with(self.dtype()), self.device())?
            }
        };
        let [all, mut values] = promoted("index_put", &all, &values)?;
        let (given, wanted) = (values.shape().clone(), places.dims());
        while values.rank() > wanted.len() && values.dims()[0] == 1 {
            values = values.squeeze(0)?;
        }
        let values = values.broadcast_as(wanted).map_err(|_| {
            error!("index_put got values of shape {given:?} for an index that picks {wanted:?}; they must broadcast to that")
        })?;
        let placing = Placing { dim: 0, how: None };
        placing.of(&all, &places.flatten_all()?, &values.flatten_all()?)?.reshape(self.shape())
    }

    fn subscripted(&self, subscripts: Vec<Subscript>) -> Result<Self> {
        let (given, dims) = (subscripts.iter().map(Subscript::reach).sum::<usize>(), self.dims());
        ensure!(
            given <= dims.len(),
            "i got {given} indices for the shape {dims:?}; give at most {}",
            dims.len()
        );
        let ellipses = subscripts.iter().filter(|it| matches!(it, Subscript::Ellipsis)).count();
        ensure!(
            ellipses <= 1,
            "i got {ellipses} ellipses for the shape {dims:?}; give at most one"
        );
        let reach = |it: &Subscript| {
            if let Subscript::Ellipsis = it { dims.len() - given } else { it.reach() }
        };

        // One cut for all dimensions, so that its gradient is only as large as the result.
        let (mut ranges, mut dim) = (Vec::new(), 0);
        for subscript in &subscripts {
            match *subscript {
                Subscript::At(at) => ranges.push((dim, self.range("i", dim, at, 1)?)),
                Subscript::Slice { start: None, end: None, .. } => {}
                Subscript::Slice { start, end, .. } => {
                    let len = dims[dim] as i128;
                    let within =
                        |at: i128| (if at < 0 { at + len } else { at }).clamp(0, len) as usize;
                    let start = start.map_or(0, within);
                    ranges.push((dim, start..end.map_or(dims[dim], within).max(start)))
                }
                _ => {}
            }
            dim += reach(subscript);
        }
        let mut x =
            if ranges.is_empty() { self.unchanged() } else { self.cut(Cut::Ranges(ranges))? };

        // `dim` now counts the dimensions of `x`, as those before it come and go.
        let (mut lists, mut dim) = (Vec::new(), 0);
        for subscript in subscripts {
            let mut passed = reach(&subscript);
            match subscript {
                Subscript::At(_) => (x, passed) = (x.squeeze(dim)?, 0),
                Subscript::Slice { step, .. } => x = x.stepped(dim, step)?,
                Subscript::NewAxis => (x, passed) = (x.unsqueeze(dim)?, 1),
                Subscript::Ellipsis => {}
                Subscript::Tensor(mask) if mask.dtype() == DType::U8 => {
                    let (given, own) = (mask.dims(), &x.dims()[dim..][..passed]);
                    ensure!(
                        given == own,
                        "i got a mask of shape {given:?} for the sizes {own:?} of the shape {dims:?}; they must be equal. For positions, convert the tensor to U32"
                    );
                    x = if passed == 0 {
                        x.unsqueeze(dim)?
                    } else {
                        x.flatten(dim, dim + passed - 1)?
                    };
                    lists.push((
                        dim,
                        mask.flatten_all()?.nonzero()?.squeeze(1)?.to_device(x.device())?,
                    ));
                    passed = 1;
                }
                Subscript::Tensor(list) => {
                    let places = Indices { wraps: true, ..Indices::below(x.dims()[dim]) }
                        .of("i", &list, &x)?;
                    match list.rank() {
                        0 => {
                            (x, passed) = (
                                IndexSelect(dim).call(&[&x, &places.reshape(1)?])?.squeeze(dim)?,
                                0,
                            )
                        }
                        _ => lists.push((dim, places)),
                    }
                }
            }
            dim += passed;
        }
        if lists.is_empty() { Ok(x) } else { x.picked(&lists) }
    }

    /// Every `step`th place of `dim`.
    pub(super) fn stepped(&self, dim: usize, step: i128) -> Result<Self> {
        ensure!(step > 0, "i got a step of {step}; it must be at least 1. To reverse, use flip");
        if step == 1 || self.dims()[dim] == 0 {
            return Ok(self.unchanged());
        }
        self.unfold(dim, 1, usize::try_from(step).unwrap_or(usize::MAX))?.squeeze(-1)
    }

    /// Pairs up lists of places, each for one dimension. Their common shape stands where those
    /// dimensions did if they are neighbours, and otherwise first.
    fn picked(&self, lists: &[(usize, Self)]) -> Result<Self> {
        let (first, last) = (lists[0].0, lists[lists.len() - 1].0);
        // Each pair of places as one place, in those dimensions joined.
        let mut joint = lists[0].1.clone();
        for (dim, list) in &lists[1..] {
            common_shape("i, pairing its tensors of positions,", joint.dims(), list.dims())?;
            joint = (joint * self.dims()[*dim])?.broadcast_add(list)?;
        }
        let start = if last - first < lists.len() { first } else { 0 };
        let mut order =
            Vec::from_iter((0..self.rank()).filter(|dim| lists.iter().all(|it| it.0 != *dim)));
        let mut dims = Vec::from_iter(order.iter().map(|&dim| self.dims()[dim]));
        order.splice(start..start, lists.iter().map(|it| it.0));
        dims.splice(start..start, joint.dims().iter().copied());
        check::countable(&dims)?;
        let x = self.permute(order)?.flatten(start, start + lists.len() - 1)?;
        IndexSelect(start).call(&[&x, &joint.flatten_all()?.to_dtype(DType::U32)?])?.reshape(dims)
    }
}
